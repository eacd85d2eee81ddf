package main

import (
	"os"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	for path, render := range outputs {
		want, err := render()
		if err != nil {
			t.Fatal(err)
		}
		got, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		// Git on Windows may check text out with CRLF.
		if diff := udiff.Unified(path, "generated", strings.ReplaceAll(string(got), "\r\n", "\n"), string(want)); diff != "" {
			t.Errorf("stale; run `go generate ./relay/...`\n%s", diff)
		}
	}
}
