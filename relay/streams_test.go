package relay

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
	"github.com/relayd/relayd/relay/internal/relaytest"
)

const watcherGrant = `{"session_id":"watcher","scopes":["read","watch"]}`

// A fakeStream is the stream s1 of the session "watcher".
type fakeStream struct {
	*fakeExtension
	tokens action.Tokens
}

func openFakeStream(t *testing.T, kind string) fakeStream {
	r := start(t, Options{})
	s := fakeStream{r.pair().obliging(), r.session(watcherGrant)}
	s.tell("stream_open", "what", kind)
	return s
}

// tell returns once the daemon has dealt with the notice, since an action's answer follows it on the link.
func (s fakeStream) tell(kind, key string, value any) {
	session, _ := s.rig.store.Session("watcher")
	s.say(map[string]any{"type": "notice", "notice": map[string]any{"kind": kind, "session": session.Key, "stream": "s1", key: value}})
	s.rig.act(s.tokens.RelayToken, listTabs).succeeded()
}

func (s fakeStream) send(sequence int64, size int) {
	s.tell("stream_chunk", "chunk", action.Chunk{Sequence: sequence, MIMEType: "x/y", Data: make([]byte, size), Header: sequence == 1})
}

func (s fakeStream) get(token, lastID string) *http.Request {
	request := s.rig.request(http.MethodGet, action.Route+"/streams/s1", token, "")
	request.Header.Set("Last-Event-ID", lastID)
	return request
}

func (s fakeStream) connect() io.Reader {
	response := relaytest.Must(testClient.Do(s.get(s.tokens.RelayToken, ""))) //nolint:bodyclose // closed with the test
	s.rig.t.Cleanup(func() { _ = response.Body.Close() })
	if response.Header.Get("Content-Type") != "text/event-stream" {
		s.rig.t.Fatalf("got %s", relaytest.Must(io.ReadAll(response.Body)))
	}
	return response.Body
}

func TestALateReaderGetsTheLatestFrame(t *testing.T) {
	s := openFakeStream(t, "screencast")
	s.send(1, 1)
	s.tell("stream_chunk", "chunk", action.Chunk{Sequence: 2, MIMEType: "image/jpeg", Data: []byte("abc")})
	s.tell("stream_end", "what", "")
	got := string(s.rig.exchange(s.get(s.tokens.RelayToken, "1")).body)
	if want := ": open\n\nid: 2\ndata: {\"sequence\":2,\"mime_type\":\"image/jpeg\",\"data\":\"YWJj\"}\n\nevent: end\n\n"; got != want {
		t.Errorf("got %q", got)
	}
	if got := s.rig.exchange(s.get(s.tokens.RelayToken, "2")).body; strings.Contains(string(got), "data:") {
		t.Errorf("a chunk came twice: %s", got)
	}
}

func TestAudioKeepsItsHeaderAndABoundedBacklog(t *testing.T) {
	s := openFakeStream(t, "audio")
	for sequence := range int64(7) {
		s.send(sequence+1, maxBacklogBytes/3)
	}
	s.tell("stream_end", "what", "")
	var got []int64
	for chunk, err := range client.New(s.rig.URL(), s.tokens).Stream(t.Context(), "s1") {
		got = append(got, relaytest.Must(chunk, err).Sequence)
	}
	if fmt.Sprint(got) != "[1 5 6 7]" {
		t.Errorf("got %v", got)
	}
}

func TestAStreamIsForItsOwnSession(t *testing.T) {
	s := openFakeStream(t, "screencast")
	r := s.rig
	r.exchange(s.get(r.session(`{"scopes":["watch"]}`).RelayToken, "")).refused("not_found")
	r.exchange(s.get(r.session(`{}`).RelayToken, "")).refused("forbidden", "watch")
	r.exchange(s.get(s.tokens.RelayToken, "first")).refused("validation_error", "Last-Event-ID")
	for range maxReadersAtATime {
		s.connect()
	}
	r.exchange(s.get(s.tokens.RelayToken, "")).refused("rate_limited")
}

func TestAStalledReaderBlocksNoAction(t *testing.T) {
	const frames = 24
	s := openFakeStream(t, "screencast")
	stalled := s.connect()
	for sequence := range int64(frames) {
		s.send(sequence+1, 1<<20)
	}
	s.tell("stream_end", "what", "")
	got := string(relaytest.Must(io.ReadAll(stalled)))
	if count := strings.Count(got, "\nid: "); count >= frames || !strings.Contains(got, fmt.Sprintf("\nid: %d\n", frames)) {
		t.Errorf("got %d frames, want fewer than %d and the last among them", count, frames)
	}
}

func TestAStreamEndsWithWhatItDependsOn(t *testing.T) {
	for name, end := range map[string]func(s fakeStream){
		"session":  func(s fakeStream) { relaytest.Must(s.rig.sessions.Revoke(action.RevokeRequest{SessionID: "watcher"})) },
		"scope":    func(s fakeStream) { s.rig.session(`{"session_id":"watcher","scopes":["read"]}`) },
		"link":     func(s fakeStream) { _ = s.socket.CloseNow() },
		"shutdown": func(s fakeStream) { s.rig.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			s := openFakeStream(t, "audio")
			reader := s.connect()
			end(s)
			if got := string(relaytest.Must(io.ReadAll(reader))); got != ": open\n\nevent: end\n\n" {
				t.Errorf("got %q", got)
			}
		})
	}
}
