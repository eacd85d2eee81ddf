package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyTheHomeFoldersLogIsBounded(t *testing.T) {
	home := t.TempDir()
	own, _, err := openDaemonLog(home)
	if err != nil {
		t.Fatal(err)
	}
	defer own.Close()
	users, err := os.Create(filepath.Join(home, "mine.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer users.Close()

	var all strings.Builder
	toOwn, toUsers := logOutput(own, home), logOutput(users, home)
	for i := 0; all.Len() < 7*maxDaemonLogBytes/2; i++ {
		line := fmt.Sprintf("%01023d\n", i)
		all.WriteString(line)
		fmt.Fprint(toOwn, line)
		fmt.Fprint(toUsers, line)
	}
	read := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(home, name))
		return string(content)
	}
	if kept := read("daemon.log.1") + read("daemon.log"); kept != all.String()[2*maxDaemonLogBytes:] {
		t.Errorf("%d bytes were kept, want the newest %d", len(kept), 3*maxDaemonLogBytes/2)
	}
	if read("mine.log") != all.String() {
		t.Error("the user's own log lost lines")
	}
}
