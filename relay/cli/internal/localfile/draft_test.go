package localfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func save(t *testing.T, path, suggested, content string, keep bool) string {
	t.Helper()
	draft, err := Begin(path)
	if err != nil {
		t.Fatal(err)
	}
	defer draft.Discard()
	if _, err = draft.File().WriteString(content); err == nil && keep {
		path, err = draft.Keep(suggested)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s contains %q (%v), want %q", path, got, err, want)
	}
}

func TestSuggestedNamesStayInTheFolderAndReplaceNothing(t *testing.T) {
	folder := t.TempDir()
	cases := [][2]string{
		{"résumé 1.tar.gz", "résumé 1.tar.gz"}, {"résumé 1.tar.gz", "résumé 1 (1).tar.gz"},
		{"../../up.txt", "up.txt"}, {`..\..\up.txt`, "up (1).txt"}, {"/root/up.txt", "up (2).txt"},
		{"v1.2.pdf", "v1.2.pdf"}, {"v1.2.pdf", "v1.2 (1).pdf"},
		{"..", "download"}, {"", "download (1)"}, {".envrc", "envrc"}, {"-rf", "rf"},
		{"a\x1b[2J\n\u202e:b", "a_[2J___b"},
		{strings.Repeat("é", 300) + ".md", strings.Repeat("é", 50) + "_" + strings.Repeat("é", 48) + ".md"},
	}
	for _, c := range cases {
		if got := save(t, folder, c[0], "of "+c[1], true); got != filepath.Join(folder, c[1]) {
			t.Errorf("%q became %q, want %q", c[0], got, c[1])
		}
	}
	for _, c := range cases {
		wantContent(t, filepath.Join(folder, c[1]), "of "+c[1])
	}
}

func TestANamedFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	folder := t.TempDir()
	path := save(t, filepath.Join(folder, "out"), "ignored", "first", true)
	save(t, path, "", "half", false)
	wantContent(t, path, "first")
	save(t, path, "", "second", true)
	wantContent(t, path, "second")
	if entries, _ := os.ReadDir(folder); len(entries) != 1 {
		t.Errorf("the folder contains %v", entries)
	}
}
