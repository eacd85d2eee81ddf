package cli

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/cli/internal/terminal"
)

func TestAnInterruptedStreamKeepsWhatArrived(t *testing.T) {
	chunk := func(sequence int64, mimeType, data string) action.Chunk {
		return action.Chunk{Sequence: sequence, MIMEType: mimeType, Data: []byte(data), Header: data == "H"}
	}
	audio := []action.Chunk{chunk(1, "audio/webm", "H"), chunk(2, "audio/webm", "a"), chunk(3, "audio/webm", "H"), chunk(4, "audio/webm", "b")}
	for path, test := range map[string]struct {
		chunks []action.Chunk
		want   map[string]string
	}{
		"talk.webm": {audio, map[string]string{"talk.webm": "Ha", "talk-2.webm": "Hb"}},
		".":         {audio, map[string]string{"audio.webm": "Ha", "audio-2.webm": "Hb"}},
		"new/frames": {
			[]action.Chunk{chunk(1, "image/jpeg", "x"), chunk(12, "image/jpeg", "y")},
			map[string]string{"new/frames/000001.jpg": "x", "new/frames/000012.jpg": "y"},
		},
	} {
		t.Chdir(t.TempDir())
		saver := &streamSaver{app: &app{out: terminal.New(io.Discard), err: terminal.New(io.Discard)}, path: path}
		err := saver.saveAll(func(yield func(action.Chunk, error) bool) {
			for _, chunk := range test.chunks {
				yield(chunk, nil)
			}
			yield(action.Chunk{}, context.Canceled)
		})
		if kept := saver.finish(true); !errors.Is(err, context.Canceled) || kept != nil {
			t.Fatal(path, err, kept)
		}
		got := map[string]string{}
		_ = filepath.WalkDir(".", func(name string, _ os.DirEntry, _ error) error {
			if data, err := os.ReadFile(name); err == nil {
				got[filepath.ToSlash(name)] = string(data)
			}
			return nil
		})
		if !maps.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", path, got, test.want)
		}
	}
}
