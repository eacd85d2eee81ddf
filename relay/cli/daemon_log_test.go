package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/internal/relaytest"
)

func TestTheLogKeepsItsNewestLines(t *testing.T) {
	home := t.TempDir()
	log := rotatingLog(daemonLogPath(home))
	defer log.Close()
	var all strings.Builder
	for i := 0; all.Len() < 7*maxLogMiB<<20/2; i++ {
		fmt.Fprintf(io.MultiWriter(log, &all), "%01023d\n", i)
	}
	// The older file's name has a date, and so sorts first.
	var files []string
	relaytest.Eventually(t, "only two log files are left", func() bool {
		files = relaytest.Must(filepath.Glob(filepath.Join(home, "*")))
		return len(files) == 2
	})
	kept := string(relaytest.Must(os.ReadFile(files[0]))) + string(relaytest.Must(os.ReadFile(files[1])))
	if kept != all.String()[2*maxLogMiB<<20:] {
		t.Errorf("%d bytes were kept, want the newest %d", len(kept), 3*maxLogMiB<<20/2)
	}
}

func TestTheDaemonsStderrIsEmptiedOnlyWhenFull(t *testing.T) {
	home := t.TempDir()
	for _, want := range []int64{0, maxLogMiB << 20, 0} {
		file, size, err := openDaemonStderr(home)
		relaytest.Check(t, err)
		if actual := relaytest.Must(file.Stat()).Size(); size != want || actual != want {
			t.Errorf("the file has %d bytes and is said to have %d, want %d", actual, size, want)
		}
		relaytest.Must(file.Write(make([]byte, maxLogMiB<<20)))
		relaytest.Check(t, file.Close())
	}
}
