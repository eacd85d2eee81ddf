package trace

import (
	"crypto/rand"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/lifecycle"
	"github.com/relayd/relayd/relay/internal/relaytest"
)

func recordPicture(t *testing.T, size int, before func(*recording)) (*Recorder, *action.TraceResult, error) {
	recorder := &Recorder{Dir: t.TempDir(), Life: lifecycle.New(), Log: slog.New(slog.DiscardHandler)}
	relaytest.Must(recorder.startOrStop(pairing.Session{}, &action.Trace{Op: "start"}))
	picture := make([]byte, size)
	_, _ = rand.Read(picture)
	r := recorder.of(pairing.Session{})
	before(r)
	r.add(Step{Action: "click"}, picture)
	result, err := recorder.startOrStop(pairing.Session{}, &action.Trace{Op: "stop"})
	return recorder, result, err
}

func TestALargeTraceComesInParts(t *testing.T) {
	recorder, result, err := recordPicture(t, 4<<20, func(*recording) {})
	relaytest.Check(t, err)
	first := relaytest.Must(recorder.download(pairing.Session{}, &action.Download{ID: result.ID}))
	last := relaytest.Must(recorder.download(pairing.Session{}, &action.Download{ID: result.ID, Offset: first.NextOffset}))
	whole, err := read(slices.Concat(first.Data, last.Data))
	if err != nil || first.NextOffset == 0 || last.NextOffset != 0 || len(whole.Steps[0].Screenshot) != 4<<20 {
		t.Errorf("the parts end at %d and %d (%v)", first.NextOffset, last.NextOffset, err)
	}
}

func TestAFailedWriteLeavesNoFile(t *testing.T) {
	recorder, _, err := recordPicture(t, 1<<16, func(r *recording) { _ = r.file.Close() })
	if left := relaytest.Must(os.ReadDir(recorder.Dir)); err == nil || !strings.Contains(err.Error(), "could not be written") || len(left) > 0 {
		t.Errorf("got the error %v, and %v was left", err, left)
	}
}
