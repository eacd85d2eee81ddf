package rig

import (
	"bytes"
	"context"
	"image/jpeg"
	"testing"
	"time"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
	"github.com/relayd/relayd/relay/internal/relaytest"
)

// Stream reads one of the agent's streams. The channel is closed at the stream's end.
func (a *Agent) Stream(id string) <-chan action.Chunk {
	ctx, cancel := context.WithCancel(context.Background())
	chunks := make(chan action.Chunk, 4096)
	go func() {
		defer close(chunks)
		for chunk, err := range client.New(a.URL, action.Tokens{RelayToken: a.RelayToken}).Stream(ctx, id) {
			if err == nil {
				chunks <- chunk
			} else if ctx.Err() == nil {
				a.T.Logf("the stream %s broke: %v", id, err)
			}
		}
	}()
	a.T.Cleanup(func() {
		cancel()
		for range chunks { //nolint:revive // the reader must not log after the test
		}
	})
	return chunks
}

// A ScreencastViewer checks the numbering and the masking of every frame that it takes.
type ScreencastViewer struct {
	t      testing.TB
	ID     string
	chunks <-chan action.Chunk
	last   int64
}

func (a *Agent) StartScreencast() *ScreencastViewer {
	a.T.Helper()
	id := a.Do("screencast", Obj{"op": "start"}).Text("result.id")
	return &ScreencastViewer{t: a.T, ID: id, chunks: a.Stream(id)}
}

func (v *ScreencastViewer) next() (frame Picture, open bool) {
	v.t.Helper()
	select {
	case chunk, open := <-v.chunks:
		if !open {
			return frame, false
		}
		if chunk.Sequence <= v.last || chunk.MIMEType != "image/jpeg" {
			v.t.Errorf("frame %d of type %s follows %d", chunk.Sequence, chunk.MIMEType, v.last)
		}
		v.last, frame = chunk.Sequence, Picture{Image: relaytest.Must(jpeg.Decode(bytes.NewReader(chunk.Data))), Scale: 1}
		for x := 10.0; x < 400; x += 10 {
			if frame.ColourAt(x, 20) == "#f00" || frame.ColourAt(x, 210) == "#f00" {
				v.t.Fatalf("frame %d shows a secret at x=%v", v.last, x)
			}
		}
		return frame, true
	case <-time.After(relaytest.Timeout):
		v.t.Fatalf("nothing came after frame %d", v.last)
		return frame, false
	}
}

func (v *ScreencastViewer) AwaitBackground(colour string) Picture {
	v.t.Helper()
	for {
		frame, open := v.next()
		if !open {
			v.t.Fatalf("the stream ended before the page was %s", colour)
		}
		if frame.ColourAt(600, 150) == colour {
			return frame
		}
	}
}

func (v *ScreencastViewer) AwaitEnd() {
	v.t.Helper()
	for open := true; open; {
		_, open = v.next()
	}
}
