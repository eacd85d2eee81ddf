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
)

// dribble sends the start of a request, and then nothing.
func (r *rig) dribble(text string) net.Conn {
	conn := must(net.Dial("tcp", r.address.String()))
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
	return response{r.t, got.StatusCode, got.Header, must(io.ReadAll(got.Body))}
}

func (r *rig) await(what string, condition func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestHeldConnectionsShutNobodyOut(t *testing.T) {
	const upgrade = " HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n" +
		"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
	r := start(t, withEveryRoute)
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
		t.Error("the oldest stranger's connection did not make room")
	}
}

func TestAClientThatDoesNotReadIsDropped(t *testing.T) {
	door := newDoorway(must(listen("127.0.0.1:0")))
	defer door.Close()
	door.writeTimeout = time.Millisecond
	client := must(net.Dial("tcp", door.Addr().String()))
	defer client.Close()
	conn := must(door.Accept())
	defer conn.Close()
	if _, err := conn.Write(make([]byte, 32<<20)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v, want a timeout", err)
	}
}

func TestLargeBodiesShareBoundedRoom(t *testing.T) {
	r := start(t, withEveryRoute)
	r.pair().obliging()
	padding := strings.Repeat(" ", maxOtherBodyBytes+1)
	var held []net.Conn
	hold := func(route, token string) {
		held = append(held, r.dribble(headOf(route, token, maxActionBodyBytes)+padding))
		r.await("the body has its room", func() bool { return r.bodyBytes.Load() == int64(len(held))*maxActionBodyBytes })
	}
	greedy, second, calm := r.session(`{}`).RelayToken, r.session(`{}`).RelayToken, r.session(`{}`).RelayToken
	hold(actionsRoute, greedy)
	hold("/mcp", greedy)
	r.act(greedy, padding+listTabs).refused("rate_limited", "large")
	r.act(calm, padding+listTabs).succeeded()
	hold("/act", second)
	hold(actionsRoute, second)
	r.post("/mcp", calm, padding+listTabs).refused("rate_limited", "large")
	r.act(calm, listTabs).succeeded()
	for _, conn := range held {
		_ = conn.Close()
	}
	r.await("the room is free", func() bool { return r.bodyBytes.Load() == 0 })
	r.act(greedy, padding+listTabs).succeeded()
}

func TestUnreadResultsHoldTheirSessionBack(t *testing.T) {
	// The reply must be larger than what a socket takes by itself.
	const size = 4 << 20
	r := start(t, Options{})
	fake, greedy := r.pair(), r.session(`{"session_id":"greedy"}`).RelayToken
	session, _ := r.store.Session("greedy")
	held, earlier := &r.budgetOf(session).replyBytes, int64(maxHeldReplyBytes-2*size)
	held.Add(earlier)
	path, _ := savedFile(t, size)

	body := batchOf("", slices.Repeat([]string{ask("download", `{"id":"d1"}`)}, 3)...)
	unread := bufio.NewReader(r.dribble(headOf(actionsRoute, greedy, len(body)) + body))
	for range 2 {
		fake.answer(<-fake.calls, savedAnswer(path, size))
	}
	must(unread.Peek(1))
	r.act(greedy, listTabs).refused("rate_limited", "has not read")
	fake.gotNothingMore()

	r.replyOn(unread).endedWith("", "", "rate_limited")
	r.await("the room is free", func() bool { return held.Load() == earlier })
	_, got := fake.roundTrip(greedy, listTabs, emptyResult)
	got.succeeded()
}

func TestOneSessionsSlowRequestsAreBounded(t *testing.T) {
	r := start(t, withEveryRoute)
	r.pair().obliging()
	slow, calm := r.session(`{"session_id":"slow"}`).RelayToken, r.session(`{}`).RelayToken
	for range maxOpenRequests {
		r.dribble(headOf("/mcp", slow, 100))
	}
	session, _ := r.store.Session("slow")
	r.await("all are open", func() bool { return r.budgetOf(session).requests.Load() == maxOpenRequests })
	r.post("/act", slow, "{}").refused("rate_limited", "requests open")
	r.act(calm, listTabs).succeeded()
}

func TestEveryRouteWithABodyRefusesMonstrousOnes(t *testing.T) {
	r := start(t, withEveryRoute)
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
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	r := start(t, Options{Logger: slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	r.refusalLogs.SetLimit(0) // so that the count does not depend on the time that the flood takes
	token := r.session(`{}`).RelayToken
	for i := range flood {
		r.open(token, fmt.Sprintf("https://%d.test/", i)).refused("forbidden")
	}
	r.Close()
	if lines, records := strings.Count(string(must(os.ReadFile(log.Name()))), "\n"), len(r.records()); lines > refusalLogBurst+5 || records > 70 {
		t.Errorf("%d refusals left %d lines and %d records", flood, lines, records)
	}
}
