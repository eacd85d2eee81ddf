package relay

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
	"github.com/relayd/relayd/relay/internal/goal"
	"github.com/relayd/relayd/relay/internal/relaytest"
)

func TestRunSocketAnswersBadMessagesAndStaysOpen(t *testing.T) {
	r, _ := startWithModel(t)
	s := r.dialRuns(r.session(`{}`).RelayToken)
	const begin = `{"type":"start_session","goal":`
	for _, row := range [][3]string{
		{`{`, "PARSE_ERROR", "JSON"},
		{`null`, "PARSE_ERROR", "JSON"},
		{`{"type":"dance"}`, "UNKNOWN_TYPE", "dance"},
		{begin + `" "}`, "MISSING_GOAL", "goal"},
		{begin + `"g","max_steps":-1}`, "PARSE_ERROR", "max_steps"},
		{begin + `"g","max_steps":"3"}`, "PARSE_ERROR", "max_steps"},
		{begin + `"g","url":"file:///notes"}`, "PARSE_ERROR", "url"},
		{begin + `"` + strings.Repeat("g", 20000) + `"}`, "PARSE_ERROR", "shorten"},
		{startRun, "NO_EXTENSION", "relayd pair"},
		{`{"type":"stop_session"}`, "NO_SESSION", "no run"},
		{`{"type":"cancel_session","session_id":"x"}`, "NO_SESSION", `"x"`},
		{`{"type":"register","client":"extension"}`, "INVALID_ROLE", "cli"},
		{`{"type":"register"}`, "INVALID_ROLE", "cli"},
	} {
		s.say(row[0]).gets(row[1], row[2])
	}
	if role := s.say(`{"type":"register","client":"cli"}`).gets("registered").Role; role != "cli" {
		t.Errorf("the role is %q", role)
	}
	fake := r.pair()
	l := r.browsers.Link("work")
	_ = fake.socket.CloseNow()
	<-l.Done()
	s.say(startRun).gets("NO_EXTENSION", "not connected")
}

func TestRunWithoutAModelMakesNoSession(t *testing.T) {
	r := start(t, Options{Model: func() (goal.Settings, error) { return goal.Settings{}, nil }})
	if last := r.dialRuns(r.session(`{}`).RelayToken).say(startRun).gets("failed"); last.Reason != "model" || last.SessionID != "" {
		t.Errorf("got %+v", last)
	}
}

func TestRunCompletesInASessionOfItsOwn(t *testing.T) {
	r, replies := startWithModel(t)
	r.pair().obliging()
	caller := r.session(`{}`)
	replies <- modelIsDone
	var got []string
	var last action.RunMessage
	for m, err := range client.New(r.URL(), caller).Run(t.Context(), action.RunMessage{Goal: "a private errand", URL: "a.test", DeepProfile: true, TimeoutMS: runPatience.Milliseconds()}) {
		if err != nil || !strings.HasPrefix(m.SessionID, "run-") {
			t.Fatalf("got %+v, %v", m, err)
		}
		got, last = append(got, m.Type+m.Status), m
	}
	if got[0] != "statusrunning" || !slices.Contains(got, "observation") || !slices.Contains(got, "action") || last.Status != "completed" || last.Message != "42" {
		t.Errorf("got %v, and last %q", got, last.Message)
	}
	if !bytes.HasPrefix(last.Profile, []byte("\x1f\x8b")) {
		t.Error("the last status has no profile")
	}
	if _, live := r.store.Session(last.SessionID); live {
		t.Error("the session outlived its run")
	}
	if log := string(relaytest.Must(json.Marshal(r.records()))); !strings.Contains(log, last.SessionID) || strings.Contains(log, "errand") {
		t.Errorf("the audit log is %s", log)
	}
}

func TestRunsShareABrowserAndStopOnlyForTheirSocket(t *testing.T) {
	r, _ := startWithModel(t)
	r.pair().obliging()
	mine, theirs := r.dialRuns(r.session(`{}`).RelayToken), r.dialRuns(r.session(`{}`).RelayToken)
	first := mine.say(startRun).gets("running").SessionID
	second := mine.say(startRun).gets("running").SessionID
	theirs.say(startRun).gets("EXTENSION_IN_USE")
	theirs.say(`{"type":"stop_session","session_id":"` + first + `"}`).gets("NO_SESSION")
	r.awaitOldestRun(first)
	mine.say(`{"type":"cancel_session","session_id":"` + first + `"}`).gets("stopped")
	r.awaitOldestRun(second)
	third := theirs.say(startRun).gets("running").SessionID
	mine.say(`{"type":"stop_session"}`).gets("stopped")
	r.awaitOldestRun(third)
}

func TestRunEndsWithItsClientItsGrantAndTheDaemon(t *testing.T) {
	for _, cause := range []string{"disconnect", "revoke the caller", "revoke the run", "another grant", "shutdown"} {
		t.Run(cause, func(t *testing.T) {
			r, _ := startWithModel(t)
			fake := r.pair()
			s := r.dialRuns(r.session(`{"session_id":"caller"}`).RelayToken)
			id := s.say(`{"type":"start_session","goal":"g","url":"a.test"}`).gets("running").SessionID
			inFlight := <-fake.calls
			switch cause {
			case "disconnect":
				_ = s.CloseNow()
			case "revoke the caller":
				relaytest.Must(r.sessions.Revoke(action.RevokeRequest{SessionID: "caller"}))
				s.gets("stopped", "revoked")
				s.closesWith(websocket.StatusGoingAway)
			case "revoke the run":
				relaytest.Must(r.sessions.Revoke(action.RevokeRequest{SessionID: id}))
				s.gets("stopped", "revoked")
			case "another grant":
				r.session(`{"session_id":"caller","scopes":["read"]}`)
				s.gets("stopped", "grant changed")
			case "shutdown":
				go r.Close()
				s.gets("stopped", "shutting down")
				s.closesWith(websocket.StatusGoingAway)
				return
			}
			r.awaitOldestRun("")
			relaytest.Eventually(r.t, "the action is cancelled", func() bool { return fake.cancelled.Load() == inFlight.ID })
		})
	}
}

func TestRunOfACancelledClientSaysThatItStopped(t *testing.T) {
	r, _ := startWithModel(t)
	r.pair().obliging()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last action.RunMessage
	for message, err := range client.New(r.URL(), r.session(`{}`)).Run(ctx, action.RunMessage{Goal: "g"}) {
		last = relaytest.Must(message, err)
		cancel()
	}
	if last.Status != "stopped" {
		t.Errorf("the last message is %+v", last)
	}
}

func TestRunIsToldWhenTheProfilerIsTaken(t *testing.T) {
	r, _ := startWithModel(t)
	r.pair().obliging()
	if pprof.StartCPUProfile(io.Discard) == nil {
		defer pprof.StopCPUProfile()
	}
	s := r.dialRuns(r.session(`{}`).RelayToken)
	s.say(`{"type":"start_session","goal":"g","deep_profile":true}`).gets("running")
	s.gets("running", "no CPU profile")
	if last := s.say(`{"type":"stop_session"}`).gets("stopped"); last.Profile != nil {
		t.Error("the run has a profile")
	}
}

func TestRunSocketsAreBounded(t *testing.T) {
	r, _ := startWithModel(t)
	token := r.session(`{}`).RelayToken
	var sockets []runSocket
	for range maxRunSockets {
		sockets = append(sockets, r.dialRuns(token))
	}
	request := r.request(http.MethodGet, "/ws", token, "")
	request.Header.Set("Upgrade", "websocket")
	r.exchange(request).refused("rate_limited")

	sockets[0].say(strings.Repeat(" ", 256<<10+1)).closesWith(websocket.StatusMessageTooBig)
	for range 1000 {
		sockets[1].say(`{}`)
	}
	sockets[1].closesWith(websocket.StatusPolicyViolation)
	for _, s := range sockets {
		_ = s.CloseNow()
	}
}
