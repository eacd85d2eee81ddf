//go:build linux

package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/relayd/relayd/extension"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/chromium/chromiumtest"
)

// runTool builds as the release does, without cgo, so that the build cache is warm.
func runTool(t *testing.T, folder string, words ...string) string {
	t.Helper()
	command := exec.Command(words[0], words[1:]...)
	command.Dir = folder
	command.Env = append(command.Environ(), "CGO_ENABLED=0")
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", words, err, out)
	}
	return string(out)
}

// cloneCheckout gives the last commit, and so shows a file that was never added.
func cloneCheckout(t *testing.T) string {
	t.Helper()
	root := must(filepath.Abs("../../.."))
	prefix, err := exec.Command("git", "-C", root, "rev-parse", "--show-prefix").CombinedOutput()
	if err != nil || len(bytes.TrimSpace(prefix)) > 0 {
		t.Skipf("this test clones the source, and %s is not the top of a git checkout: %v %s", root, err, prefix)
	}
	clone := t.TempDir()
	runTool(t, clone, "git", "clone", "--quiet", "--depth=1", (&url.URL{Scheme: "file", Path: root}).String(), ".")
	return clone
}

func packRelease(t *testing.T, source string) string {
	t.Helper()
	release := t.TempDir()
	runTool(t, source, "go", "run", "-trimpath", "./cmd/relayd/internal/dist", release, "linux/"+runtime.GOARCH)
	return release
}

func TestAnInstalledProgramOutlivesItsSource(t *testing.T) {
	t.Parallel()
	chromiumtest.Path(t)
	clone, installed := cloneCheckout(t), filepath.Join(t.TempDir(), "My Программы")
	release := packRelease(t, clone)
	runTool(t, clone, "env", "GOBIN="+installed, "go", "install", "-trimpath", "./cmd/relayd")
	check(t, os.RemoveAll(clone))

	top := fmt.Sprintf("relayd_%s_linux_%s", extension.Version, runtime.GOARCH)
	runTool(t, installed, "tar", "-xzf", filepath.Join(release, top+".tar.gz"))
	unpacked := filepath.Join(installed, top)

	for name, folder := range map[string]string{"from the archive": unpacked, "from go install": installed} {
		t.Run("the demo runs "+name, func(t *testing.T) {
			demo := installRelayd(t, filepath.Join(folder, "relayd")).command(t, "demo")
			demo.Dir = t.TempDir()
			out, err := demo.Output()
			check(t, err)
			wantIn(t, string(out), "Order received: Tide Tables, by courier, gift-wrapped.", "Done.")
		})
	}

	t.Run("the archive holds a bare program, the manual and the unit", func(t *testing.T) {
		for _, name := range []string{"README.md", "CHANGELOG.md", "config.example.toml", "docs/deployment.md", "docs/images/popup.png", "relayd.service"} {
			must(os.Stat(filepath.Join(unpacked, name)))
		}
		program := filepath.Join(unpacked, "relayd")
		wantIn(t, must(buildinfo.ReadFile(program)).String(), "CGO_ENABLED=0", "-trimpath=true")
		binary := must(elf.Open(program))
		defer binary.Close()
		for _, section := range []string{".symtab", ".debug_info", ".interp"} {
			wantEqual(t, binary.Section(section), nil)
		}
	})

	t.Run("the checksums cover every file", func(t *testing.T) {
		checked := runTool(t, release, "sha256sum", "-c", "checksums.txt")
		wantEqual(t, strings.Count(checked, "\n"), len(must(os.ReadDir(release)))-1)
	})

	t.Run("the extension's zip holds what the program writes", func(t *testing.T) {
		written, unzipped := t.TempDir(), t.TempDir()
		installRelayd(t, filepath.Join(unpacked, "relayd")).run(t, "extension", "--dir", written)
		archive := must(zip.OpenReader(filepath.Join(release, "relayd-extension_"+extension.Version+".zip")))
		defer archive.Close()
		must(fs.Stat(archive, "manifest.json"))
		check(t, os.CopyFS(unzipped, archive))
		runTool(t, written, "diff", "-r", "--exclude", ".relayd-files.json", ".", unzipped)
	})
}

func TestAReleaseIsReproducible(t *testing.T) {
	t.Parallel()
	first, second := cloneCheckout(t), t.TempDir()
	// The copy has another path, no history, a stray file, and a file of another mode and age.
	check(t, os.CopyFS(second, os.DirFS(first)))
	check(t, os.RemoveAll(filepath.Join(second, ".git")))
	check(t, os.WriteFile(filepath.Join(second, "docs", ".DS_Store"), nil, 0o600))
	check(t, os.Chmod(filepath.Join(second, "README.md"), 0o600))
	check(t, os.Chtimes(filepath.Join(second, "README.md"), time.Time{}, time.Unix(1e9, 0)))
	runTool(t, packRelease(t, first), "diff", "-r", ".", packRelease(t, second))
}

// This stands in for a container: the client has a forwarded port and a key, and touches no file.
func TestAClientBehindAForwarderMovesFilesAsBytes(t *testing.T) {
	r, s := headlessRig(t), newSite(t)
	key := r.agent(t, action.TokenRequest{Key: true}).RelayToken
	a := &agent{t: t, url: newLinkForwarder(t, r.options.Listen).url(), Tokens: action.Tokens{RelayToken: key}}

	export := make([]byte, 100_000)
	_, _ = rand.Read(export)
	s.HandleFunc("/export.bin", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", "attachment")
		_, _ = w.Write(export)
	})
	// Pages can hash only on a secure origin.
	a.open(strings.Replace(s.page(uploadPage+`<a href=/export.bin>Export</a>`), "a.test", "localhost", 1))

	file, report := randomUpload("scan.png", 100_000)
	a.do("upload", obj{"ref": refIn(t, a.snapshot(), `button "Choose"`), "files": []obj{file}})
	a.do("wait", obj{"text": report})

	id := a.do("click", a.target(`link "Export"`)).text("result.download.id")
	if id == "" {
		id = a.awaitEvent("download").text("download.id")
	}
	wantEqual(t, sha256.Sum256(a.downloaded(id)), sha256.Sum256(export))

	(&agent{t: t, url: a.url}).fails(action.CodeUnauthorized, "snapshot")
	for host, status := range map[string]int{"localhost": http.StatusOK, "host.docker.internal:7142": http.StatusForbidden} {
		request := must(http.NewRequest(http.MethodPost, a.url+action.Route+"/actions", strings.NewReader(`{"action": "list_tabs"}`)))
		request.Host = host
		request.Header.Set("Authorization", "Bearer "+key)
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		check(t, response.Body.Close())
		wantEqual(t, response.StatusCode, status)
	}
}
