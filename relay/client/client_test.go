package client_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/relayd/relayd/relay"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
)

// A house is a home folder whose daemon can be restarted, on a new port each time.
type house struct {
	t       *testing.T
	options relay.Options
	daemon  *relay.Daemon
	owner   *client.Owner
}

func newHouse(t *testing.T, maxTTL time.Duration) *house {
	h := &house{t: t, options: relay.Options{Home: t.TempDir(), Listen: "127.0.0.1:0", MaxTTL: maxTTL}}
	h.must(h.start(t.Context()))
	t.Cleanup(func() { h.daemon.Close() })
	return h
}

func (h *house) start(ctx context.Context) (err error) {
	if h.daemon, err = relay.Start(ctx, h.options); err == nil {
		h.owner, err = client.Find(ctx, h.options.Home)
	}
	return err
}

func (h *house) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *house) open(grant action.TokenRequest) *client.Client {
	h.t.Helper()
	c, err := client.Open(h.t.Context(), client.Local{Home: h.options.Home, Grant: grant, Start: h.start})
	h.must(err)
	h.t.Cleanup(func() { _ = c.Close(context.Background()) })
	return c
}

func (h *house) sessions() []action.Session {
	list, err := h.owner.Sessions(h.t.Context())
	h.must(err)
	return list.Sessions
}

// wantAnswer sends what the empty allowlist refuses, which shows without a browser that the token was taken.
func wantAnswer(t *testing.T, c *client.Client, want action.Code) {
	t.Helper()
	_, err := c.Do(t.Context(), action.Request{Action: "open_tab", Payload: action.OpenTab{URL: "https://example.com"}})
	if refusal, ok := errors.AsType[*action.Error](err); !ok || refusal.Code != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func until(t *testing.T, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting")
		}
	}
}

func TestCallsAtOnceShareOneRefresh(t *testing.T) {
	h := newHouse(t, time.Second)
	tokens, err := h.owner.Mint(t.Context(), action.TokenRequest{})
	h.must(err)
	until(t, func() bool { return time.Now().UnixMilli() > tokens.ExpiresAtUnixMS })
	wantAnswer(t, client.New(h.daemon.URL(), action.Tokens{RelayToken: tokens.RelayToken}), action.CodeTokenExpired)

	c := client.New(h.daemon.URL(), tokens)
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() { wantAnswer(t, c, action.CodeForbidden) })
	}
	calls.Wait()
}

func TestAnOpenClientOutlivesTheDaemonButNotARevocation(t *testing.T) {
	h := newHouse(t, 0)
	c := h.open(action.TokenRequest{})
	id := h.sessions()[0].SessionID
	h.daemon.Close()
	wantAnswer(t, c, action.CodeForbidden)
	if list := h.sessions(); len(list) != 1 || list[0].SessionID != id || list[0].Browser != "managed" {
		t.Fatalf("after the restart: %+v", list)
	}
	h.must(h.owner.Revoke(t.Context(), id))
	wantAnswer(t, c, action.CodeUnauthorized)
}

func TestOnlyAnUnnamedSessionEndsWithItsClient(t *testing.T) {
	h := newHouse(t, 0)
	for _, id := range []string{"", "kept"} {
		h.must(h.open(action.TokenRequest{SessionID: id}).Close(t.Context()))
	}
	if list := h.sessions(); len(list) != 1 || list[0].SessionID != "kept" {
		t.Errorf("left: %+v", list)
	}
}

func TestADroppedLeaseEndsItsSession(t *testing.T) {
	h := newHouse(t, 0)
	tokens, err := h.owner.Mint(t.Context(), action.TokenRequest{})
	h.must(err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, h.daemon.URL()+action.Route+"/lease", nil)
	request.Header.Set("Authorization", "Bearer "+tokens.RelayToken)
	if response, err := http.DefaultClient.Do(request); err == nil {
		_ = response.Body.Close()
		t.Fatalf("the lease was answered with %s", response.Status)
	}
	until(t, func() bool { return len(h.sessions()) == 0 })
}

func TestANamedSessionKeepsItsGrantAndStaysRevoked(t *testing.T) {
	h := newHouse(t, 0)
	narrow := action.TokenRequest{SessionID: "work", Scopes: []action.Scope{action.ScopeNavigate}, Allow: []string{"example.org"}, Strict: true, Writes: action.WritesDeny}
	_, err := h.owner.Mint(t.Context(), narrow)
	h.must(err)
	h.open(action.TokenRequest{SessionID: "work"})
	if got := h.sessions()[0]; len(got.Scopes) != 1 || len(got.Allow) != 1 || !got.Strict || got.Writes != action.WritesDeny {
		t.Errorf("the grant became %+v", got)
	}
	h.must(h.owner.Revoke(t.Context(), "work"))
	wantAnswer(t, h.open(action.TokenRequest{SessionID: "work"}), action.CodeUnauthorized)
	_, err = client.Open(t.Context(), client.Local{Home: h.options.Home, Grant: action.TokenRequest{SessionID: "work", Scopes: []action.Scope{action.ScopeAct}}})
	if err == nil || !strings.Contains(err.Error(), `"work" was revoked`) || len(h.sessions()) != 0 {
		t.Errorf("another grant gave %v, and the sessions %+v", err, h.sessions())
	}
	_, err = h.owner.Mint(t.Context(), narrow)
	h.must(err)
	wantAnswer(t, h.open(action.TokenRequest{SessionID: "work"}), action.CodeForbidden)
}

func TestANamedSessionIsToldOnceOfTheManagedBrowser(t *testing.T) {
	h, notices := newHouse(t, 0), 0
	for _, scopes := range [][]action.Scope{nil, nil, {action.ScopeRead}} {
		grant := action.TokenRequest{SessionID: "work", Scopes: scopes}
		_, err := client.Open(t.Context(), client.Local{Home: h.options.Home, Grant: grant, Notify: func(string) { notices++ }})
		h.must(err)
	}
	if notices != 1 {
		t.Errorf("it was told %d times", notices)
	}
}

func TestABrokenConnectionIsAnUnknownOutcome(t *testing.T) {
	received := make(chan struct{}, 10)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		received <- struct{}{}
		panic(http.ErrAbortHandler)
	}))
	defer server.Close()
	reply, err := client.New(server.URL, action.Tokens{RelayToken: "made-up"}).Do(t.Context(), action.Request{Action: "close_tab"})
	if err != nil || !strings.HasPrefix(reply.Text(), "outcome_unknown: ") || len(received) != 1 {
		t.Errorf("got %+v and %v, after %d requests", reply, err, len(received))
	}
}
