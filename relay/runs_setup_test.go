package relay

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/goal"
	"github.com/relayd/relayd/relay/internal/relaytest"
)

const (
	startRun    = `{"type":"start_session","goal":"a private errand"}`
	runPatience = 45 * time.Second
	modelIsDone = `{"choices":[{"finish_reason":"tool_calls","message":{"role":"assistant","tool_calls":[
		{"id":"1","type":"function","function":{"name":"finish","arguments":"{\"answer\":\"42\"}"}}]}}]}`
)

// startWithModel has a model that says nothing until it is given a reply, and room for two runs.
func startWithModel(t *testing.T) (*rig, chan<- string) {
	replies := make(chan string, 1)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case reply := <-replies:
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, reply)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(model.Close)
	return start(t, Options{Model: func() (goal.Settings, error) {
		return goal.Settings{BaseURL: model.URL, Model: "test", MaxRuns: 2}, nil
	}}), replies
}

type runSocket struct {
	*websocket.Conn
	t *testing.T
}

func (r *rig) dialRuns(token string) runSocket {
	r.t.Helper()
	options := &websocket.DialOptions{HTTPClient: testClient, HTTPHeader: http.Header{"Authorization": {"Bearer " + token}}}
	conn, _, err := websocket.Dial(r.t.Context(), r.URL()+"/ws", options) //nolint:bodyclose // Dial owns the body.
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = conn.CloseNow() })
	conn.SetReadLimit(-1)
	s := runSocket{conn, r.t}
	s.gets("connected")
	return s
}

func (s runSocket) say(text string) runSocket {
	_ = s.Write(s.t.Context(), websocket.MessageText, []byte(text))
	return s
}

func (s runSocket) next() (message action.RunMessage, err error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), runPatience)
	defer cancel()
	err = wsjson.Read(ctx, s.Conn, &message)
	return message, err
}

// gets checks the next status or error.
func (s runSocket) gets(statusOrCode string, mentions ...string) action.RunMessage {
	s.t.Helper()
	for {
		m, err := s.next()
		if m.Type == "observation" || m.Type == "action" {
			continue
		}
		if m.Status+m.Code != statusOrCode || !strings.Contains(m.Message+m.Error, strings.Join(mentions, "")) {
			s.t.Fatalf("got %+v (%v), want %s %q", m, err, statusOrCode, mentions)
		}
		return m
	}
}

func (s runSocket) closesWith(status websocket.StatusCode) {
	s.t.Helper()
	var err error
	for err == nil {
		_, err = s.next()
	}
	if websocket.CloseStatus(err) != status {
		s.t.Errorf("the socket ended with %v, want %v", err, status)
	}
}

func (r *rig) awaitOldestRun(id string) {
	r.t.Helper()
	relaytest.Eventually(r.t, "health names the run "+id, func() bool {
		health := decoded[action.Health](r.exchange(r.request(http.MethodGet, "/health", "", "")))
		if id == "" {
			return !health.ExtensionBusy && health.ActiveSessionID == nil
		}
		return health.ExtensionBusy && health.ActiveSessionID != nil && *health.ActiveSessionID == id
	})
}
