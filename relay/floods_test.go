package relay

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/relaytest"
)

// dribble sends the start of a request, and then nothing.
func (r *rig) dribble(text string) net.Conn {
	conn := relaytest.Must(net.Dial("tcp", r.address.String()))
	r.t.Cleanup(func() { _ = conn.Close() })
	_, _ = io.WriteString(conn, text)
	return conn
}

func headOf(route, token string, length int) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", route, token, length)
}

func (r *rig) replyOn(conn *bufio.Reader) response {
	r.t.Helper()
	got, err := http.ReadResponse(conn, nil)
	if err != nil {
		r.t.Fatal(err)
	}
	defer got.Body.Close()
	return response{r.t, got.StatusCode, got.Header, relaytest.Must(io.ReadAll(got.Body))}
}

func TestIdleConnectionsShutNobodyOut(t *testing.T) {
	const upgrade = " HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n" +
		"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
	r := start(t, Options{})
	fake, token := r.pair(), r.session(`{}`).RelayToken
	call, reply := fake.begin(token, `{"action":"list_tabs","timeout_ms":300000}`)
	// The first is the one that would otherwise stay longest: idle, for a minute.
	first := r.dribble("GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
	starts := []string{
		"", "GET /hea", headOf(refreshRoute, "", 100), headOf(actionsRoute, "", 100), headOf("/mcp", "", 100),
		"GET " + action.Route + "/link" + upgrade, "GET /watch/socket" + upgrade, "GET /ws" + upgrade,
	}
	for i := range 2 * maxConnections {
		r.dribble(starts[i%len(starts)])
	}
	_, got := fake.roundTrip(token, listTabs, `{"result":{}}`)
	got.succeeded()
	fake.answer(call, `{"result":{}}`)
	(<-reply).succeeded()
	_ = first.SetReadDeadline(time.Now().Add(20 * time.Second))
	if _, err := io.ReadAll(first); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the oldest unproven connection did not make room")
	}
}

func TestLargeBodiesShareBoundedRoom(t *testing.T) {
	r := start(t, Options{})
	r.pair().obliging()
	padding := strings.Repeat(" ", maxOtherBodyBytes+1)
	var pending []net.Conn
	begin := func(route, token string) {
		pending = append(pending, r.dribble(headOf(route, token, maxActionBodyBytes)+padding))
		relaytest.Eventually(r.t, "the body has its room", func() bool { return r.server.BodyBytes.Load() == int64(len(pending))*maxActionBodyBytes })
	}
	greedy, second, calm := r.session(`{}`).RelayToken, r.session(`{}`).RelayToken, r.session(`{}`).RelayToken
	begin(actionsRoute, greedy)
	begin("/mcp", greedy)
	r.act(greedy, padding+listTabs).refused("rate_limited", "large")
	r.act(calm, padding+listTabs).succeeded()
	begin("/act", second)
	begin(actionsRoute, second)
	r.post("/mcp", calm, padding+listTabs).refused("rate_limited", "large")
	r.act(calm, listTabs).succeeded()
	for _, conn := range pending {
		_ = conn.Close()
	}
	relaytest.Eventually(r.t, "the room is free", func() bool { return r.server.BodyBytes.Load() == 0 })
	r.act(greedy, padding+listTabs).succeeded()
}

func TestUnreadResultsStallTheirSession(t *testing.T) {
	// The reply must be larger than what a socket takes by itself.
	const size = 4 << 20
	r := start(t, Options{})
	fake, greedy := r.pair(), r.session(`{"session_id":"greedy"}`).RelayToken
	session, _ := r.store.Session("greedy")
	pending, earlier := &r.quotas.Of(session).ReplyBytes, int64(maxUnreadReplyBytes-2*size)
	pending.Add(earlier)
	path, _ := savedFile(t, size)

	body := batchOf("", slices.Repeat([]string{ask("download", `{"id":"d1"}`)}, 3)...)
	unread := bufio.NewReader(r.dribble(headOf(actionsRoute, greedy, len(body)) + body))
	for range 2 {
		fake.answer(<-fake.calls, savedAnswer(path, size))
	}
	relaytest.Must(unread.Peek(1))
	r.act(greedy, listTabs).refused("rate_limited", "has not read")
	fake.gotNothingMore()

	r.replyOn(unread).endedWith("", "", "rate_limited")
	relaytest.Eventually(r.t, "the room is free", func() bool { return pending.Load() == earlier })
	_, got := fake.roundTrip(greedy, listTabs, emptyResult)
	got.succeeded()
}

func TestOneSessionsSlowRequestsAreBounded(t *testing.T) {
	r := start(t, Options{})
	r.pair().obliging()
	slow, calm := r.session(`{"session_id":"slow"}`).RelayToken, r.session(`{}`).RelayToken
	for range maxOpenRequests {
		r.dribble(headOf("/mcp", slow, 100))
	}
	session, _ := r.store.Session("slow")
	relaytest.Eventually(r.t, "all are open", func() bool { return r.quotas.Of(session).Requests.Load() == maxOpenRequests })
	r.post("/act", slow, "{}").refused("rate_limited", "requests open")
	r.act(calm, listTabs).succeeded()
}

func TestEveryRouteWithABodyRefusesMonstrousOnes(t *testing.T) {
	r := start(t, Options{})
	token := r.session(`{}`).RelayToken
	for _, route := range []string{actionsRoute, "/mcp", "/act", refreshRoute, action.Route + "/lease"} {
		r.post(route, token, strings.Repeat("[", 10_000)).refused("validation_error", "nested")
		r.replyOn(bufio.NewReader(r.dribble(headOf(route, token, maxActionBodyBytes+1)))).refused("too_large")
	}
	for _, route := range []string{actionsRoute, "/mcp", "/act"} {
		r.post(route, token, `{"a":[`+strings.Repeat("{},", 200_000)+`{}]}`).refused("validation_error", "values")
	}
	r.post("/mcp", token, "["+strings.Repeat("{},", maxCallsInFlight)+"{}]").refused("validation_error", "messages")
}

func TestAFloodOfRefusalsFillsNoLog(t *testing.T) {
	const flood = 500
	log := relaytest.Must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	r := start(t, Options{Logger: slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	r.server.Refusals.Rate.SetLimit(0) // so that the count does not depend on the time that the flood takes
	token := r.session(`{}`).RelayToken
	for i := range flood {
		r.open(token, fmt.Sprintf("https://%d.test/", i)).refused("forbidden")
	}
	r.Close()
	if lines, records := strings.Count(string(relaytest.Must(os.ReadFile(log.Name()))), "\n"), len(r.records()); lines > refusalLogBurst+5 || records > 70 {
		t.Errorf("%d refusals left %d lines and %d records", flood, lines, records)
	}
}
