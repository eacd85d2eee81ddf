// Dist builds what a release contains: an archive for each system, the extension's
// zip, the service files and their checksums. The same source and Go version
// give the same bytes. Run it from the top of the repository:
//
//	go run ./cmd/relayd/internal/dist FOLDER [OS/ARCH...]
package main

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/relayd/relayd/extension"
)

var allTargets = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

// The docs link to the changelog and the example settings, so those travel with them.
var manual = []string{"README.md", "CHANGELOG.md", "config.example.toml", "docs"}

var serviceNames = map[string]string{"linux": "relayd.service", "darwin": "local.relayd.plist"}

//go:embed relayd.service local.relayd.plist
var services embed.FS

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return errors.New("name the output folder, and then any targets, such as: dist linux/amd64")
	}
	folder, targets := args[0], args[1:]
	if len(targets) == 0 {
		targets = allTargets
	}
	for _, target := range targets {
		if !slices.Contains(allTargets, target) {
			return fmt.Errorf("unknown target %q; choose from %s", target, strings.Join(allTargets, ", "))
		}
	}
	scratch, err := os.MkdirTemp("", "relayd-dist-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	release, err := buildRelease(targets, scratch)
	if err != nil {
		return err
	}
	return writeRelease(folder, release)
}

// buildRelease returns the contents of the release's files by name.
func buildRelease(targets []string, scratch string) (map[string][]byte, error) {
	docs, err := readEntries(".", manual...)
	if err != nil {
		return nil, fmt.Errorf("%w; run this from the top of the repository", err)
	}
	release := map[string][]byte{}
	if release["relayd-extension_"+extension.Version+".zip"], err = packExtension(scratch); err != nil {
		return nil, err
	}
	for _, target := range targets {
		system, architecture, _ := strings.Cut(target, "/")
		program, err := compile(system, architecture, scratch)
		if err != nil {
			return nil, fmt.Errorf("compile for %s: %w", target, err)
		}
		entries := append([]entry{program}, docs...)
		if name, ok := serviceNames[system]; ok {
			if release[name], err = services.ReadFile(name); err != nil {
				return nil, err
			}
			entries = append(entries, entry{name, plainMode, release[name]})
		}
		top := fmt.Sprintf("relayd_%s_%s_%s", extension.Version, system, architecture)
		pack, suffix := packTar, ".tar.gz"
		if system == "windows" {
			pack, suffix = packZip, ".zip"
		}
		if release[top+suffix], err = pack(top, entries); err != nil {
			return nil, err
		}
	}
	return release, nil
}

func compile(system, architecture, scratch string) (entry, error) {
	name := "relayd"
	if system == "windows" {
		name += ".exe"
	}
	path := filepath.Join(scratch, name)
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./cmd/relayd")
	// Each of these replaces a setting of the builder's that would change the bytes.
	build.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+architecture,
		"CGO_ENABLED=0", "GOFLAGS=-trimpath", "GOAMD64=v1", "GOARM64=v8.0", "GOWORK=off")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return entry{}, err
	}
	data, err := os.ReadFile(path)
	return entry{name, programMode, data}, err
}

// packExtension puts the manifest at the top of the zip, where browsers look for it.
func packExtension(scratch string) ([]byte, error) {
	folder := filepath.Join(scratch, "extension")
	if err := extension.Write(folder); err != nil {
		return nil, err
	}
	entries, err := readEntries(folder, ".")
	if err != nil {
		return nil, err
	}
	return packZip("", entries)
}

func writeRelease(folder string, release map[string][]byte) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	var checksums []byte
	for _, name := range slices.Sorted(maps.Keys(release)) {
		if err := os.WriteFile(filepath.Join(folder, name), release[name], plainMode); err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(release[name]), name)
	}
	fmt.Printf("%s", checksums)
	return os.WriteFile(filepath.Join(folder, "checksums.txt"), checksums, plainMode)
}
