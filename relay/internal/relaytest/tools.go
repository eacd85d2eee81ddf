package relaytest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

// MissingTool skips a test that lacks a tool. With CI=true it fails the test instead.
func MissingTool(t testing.TB, tool string, cause error) {
	t.Helper()
	if ci, _ := strconv.ParseBool(os.Getenv("CI")); ci {
		t.Fatalf("this test needs %s, and CI=true forbids skipping it: %v", tool, cause)
	}
	t.Skipf("this test needs %s, which `make test` installs: %v", tool, cause)
}

// Program returns the path of a program on PATH or in .tools/bin, where `make test` unpacks some, or calls MissingTool.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err == nil {
		return path
	}
	path, unpackedErr := exec.LookPath(filepath.Join(Root(), ".tools", "bin", name))
	if unpackedErr != nil {
		MissingTool(t, name, err)
	}
	return path
}

// NodeModule calls MissingTool unless `npm ci` has installed the package.
func NodeModule(t testing.TB, name string) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(Root(), "node_modules", name)); err != nil {
		MissingTool(t, "the npm package "+name, err)
	}
}

// The folder is noted before any test can leave it.
var startFolder, _ = os.Getwd()

// Root returns the top folder of the repository.
func Root() string {
	folder := startFolder
	for folder != filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			break
		}
		folder = filepath.Dir(folder)
	}
	return folder
}
