package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/bearer"
)

const streamKeepAlive = 15 * time.Second

// A StreamOpener finds a session's stream. next gives io.EOF at its end.
type StreamOpener func(ctx context.Context, session pairing.Session, id string) (next func(ctx context.Context, after int64) (action.Chunk, error), release func(), err error)

// Events serves the stream that the route's id names.
func (s *Server) Events(open StreamOpener) http.HandlerFunc {
	return s.Handle(func(w http.ResponseWriter, r *http.Request) error { return s.serveStream(w, r, open) })
}

// serveStream sends a stream as server-sent events. The last event has no data, and says why it is the last.
func (s *Server) serveStream(w http.ResponseWriter, r *http.Request, open StreamOpener) error {
	session, err := s.Store.Authenticate(bearer.Token(r))
	if err != nil {
		return err
	}
	next, release, err := open(r.Context(), session, r.PathValue("id"))
	if err != nil {
		return err
	}
	defer release()
	keepOpen(r)
	after, err := strconv.ParseInt(cmp.Or(r.Header.Get("Last-Event-ID"), "0"), 10, 64)
	if err != nil || after < 0 {
		return action.Errorf(action.CodeValidation, "Last-Event-ID is not a sequence number").WithHint("Give that of the last chunk you got, or leave it out.")
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	control := http.NewResponseController(w)
	send := func(event string) bool {
		_, err := io.WriteString(w, event+"\n\n")
		return err == nil && control.Flush() == nil
	}
	for event := ": open"; send(event); {
		ctx, cancel := context.WithTimeout(r.Context(), streamKeepAlive)
		chunk, err := next(ctx, after)
		cancel()
		_, refused := s.Store.Authenticate(bearer.Token(r))
		switch {
		case r.Context().Err() != nil:
			return nil
		case errors.Is(err, io.EOF):
			send("event: end")
			return nil
		case refused != nil:
			send("event: renew")
			return nil
		case errors.Is(err, context.DeadlineExceeded):
			event = ": keep-alive"
		case err != nil:
			// The node is lost. A last event would claim that the stream is whole.
			return nil
		default:
			data, _ := json.Marshal(chunk) // it has no member that can fail
			event, after = fmt.Sprintf("id: %d\ndata: %s", chunk.Sequence, data), chunk.Sequence
		}
	}
	return nil
}
