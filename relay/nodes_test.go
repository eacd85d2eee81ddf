package relay

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
	"github.com/relayd/relayd/relay/internal/home"
	"github.com/relayd/relayd/relay/internal/nodes/remote"
	"github.com/relayd/relayd/relay/internal/refusal"
	"github.com/relayd/relayd/relay/internal/relaytest"
	"github.com/relayd/relayd/relay/internal/sessions"
)

const (
	onLaptop    = `{"session_id":"far","browser":"laptop/work","scopes":["read","navigate","watch"]}`
	tokensRoute = action.Route + "/tokens"
	// noTrace is answered by the node's daemon, without a browser.
	noTrace = `{"action":"trace","trace":{"op":"stop"}}`
)

func (r *rig) guestOf(caller *rig, id string) string {
	session, _ := caller.store.Session(id)
	guest, _ := r.store.Guest("server", session.Key)
	return guest.ID
}

func TestRemoteBrowserNames(t *testing.T) {
	alone := start(t, Options{})
	alone.post(tokensRoute, alone.owner, onLaptop).refused("validation_error", "node.url")
	_, err := relaytest.Must(client.Find(t.Context(), alone.options.Home)).Nodes(t.Context())
	wantError(t, err, "node.url")

	_, caller, _, fake := joinedPair(t)
	fake.obliging()
	caller.act(caller.session(`{"browser":" Laptop / Work "}`).RelayToken, listTabs).succeeded()
	for _, name := range []string{"/work", "laptop/", "a/b/c", "a.b/work", "*/work", "any/work"} {
		caller.post(tokensRoute, caller.owner, `{"browser":"`+name+`"}`).refused("validation_error")
	}
	nodes := relaytest.Must(relaytest.Must(client.Find(t.Context(), caller.options.Home)).Nodes(t.Context())).Nodes
	laptop := nodes[slices.IndexFunc(nodes, func(n action.Node) bool { return n.Name == "laptop" })]
	if len(laptop.Browsers) != 1 || !laptop.Browsers[0].Connected || laptop.Sessions != 1 || !slices.Equal(laptop.Capabilities, sessions.DefaultScopes) {
		t.Errorf("got %+v", laptop)
	}
}

func TestBothMachinesCheckAndAuditACall(t *testing.T) {
	_, caller, node, fake := joinedPair(t)
	fake.obliging()
	token := caller.session(`{"session_id":"far","name":"Shopper","browser":"laptop/work","scopes":["read","navigate","script"],"allow":["a.test","c.test"]}`).RelayToken
	caller.act(token, `{"action":"batch","session_id":"far","batch":{"steps":[{"action":"list_tabs","session_id":"far"},{"action":"open_tab","open_tab":{"url":"a.test"}}]}}`).succeeded()
	caller.open(token, "b.test").refused("forbidden", "the session's allowlist")
	caller.act(token, `{"action":"evaluate","evaluate":{"expression":"1"}}`).refused("forbidden", "node laptop", "node.scopes")
	guest, _ := node.store.Session(node.guestOf(caller, "far"))
	if !slices.Equal(guest.Allow, []string{"https://a.test"}) || !slices.Equal(guest.Scopes, []string{"read", "navigate"}) {
		t.Errorf("the node has %+v", guest)
	}
	for r, want := range map[*rig]string{caller: `"name":"Shopper","browser":"laptop/work"`, node: `"name":"server: Shopper","browser":"work"`} {
		if log := string(relaytest.Must(os.ReadFile(filepath.Join(home.AuditDir(r.options.Home), "000001.jsonl")))); !strings.Contains(log, want+`,"action":"open_tab","step":2`) {
			t.Errorf("%s is not in\n%s", want, log)
		}
	}
	node.post(tokensRoute, node.owner, `{"session_id":" `+guest.ID+`"}`).refused("validation_error", "other machines")

	caller.open(caller.session(onLaptop).RelayToken, "b.test").succeeded()
	relaytest.Must(caller.sessions.Revoke(action.RevokeRequest{SessionID: "far"}))
	relaytest.Eventually(node.t, "the node drops the session", func() bool { return len(node.host.Guests()) == 0 })
}

func TestTheNodeDecides(t *testing.T) {
	_, _, node, fake := joinedPair(t)
	fake.obliging()
	refuses := func(grant remote.Grant, body string, code action.Code, mention string) {
		t.Helper()
		_, err := node.host.Do(t.Context(), "server", grant, []byte(body))
		if wantError(t, err, mention); err != nil && refusal.From(err).Code != code {
			t.Errorf("%v has the code %s, want %s", err, refusal.From(err).Code, code)
		}
	}
	grant := func(session string, allow ...string) remote.Grant {
		return remote.Grant{Session: session, Browser: "work", Scopes: []string{"read", "navigate"}, Allow: allow}
	}
	refuses(remote.Grant{Session: "1", Browser: "managed"}, listTabs, action.CodeForbidden, "not shared")
	refuses(remote.Grant{Session: "1", Browser: "far/work"}, listTabs, action.CodeForbidden, "pass calls on")
	refuses(grant(""), listTabs, action.CodeValidation, "session")
	refuses(grant("1"), "{", action.CodeValidation, "JSON")
	refuses(grant("1"), ask("open_tab", `{"url":"a.test"}`), action.CodeForbidden, "the session's allowlist")
	refuses(grant("2", "https://"), ask("open_tab", `{"url":"c.test"}`), action.CodeForbidden, "the daemon's allowlist")

	run := grant("run")
	run.Parent = "1"
	relaytest.Must(node.host.Do(t.Context(), "other", run, []byte(listTabs)))
	parent, _ := node.store.Guest("server", "1")
	if child, _ := node.store.Guest("other", "run"); child.ParentKey == parent.Key {
		t.Error("a run has another caller's session for its parent")
	}
	refuses(grant("3"), listTabs, action.CodeUnavailable, "no room")
	node.host.End("other", "2")
	refuses(grant("3"), listTabs, action.CodeUnavailable, "no room")
	node.host.End("server", "2")
	relaytest.Must(node.host.Do(t.Context(), "server", grant("2"), []byte(listTabs)))
}

func TestARevokedGuestStaysOut(t *testing.T) {
	_, caller, node, fake := joinedPair(t, action.ScopeRead, action.ScopeWatch)
	fake.obliging()
	revoked, kept := caller.session(onLaptop).RelayToken, caller.session(`{"browser":"laptop/work","scopes":["read","watch"]}`).RelayToken
	caller.act(revoked, listTabs).succeeded()
	caller.act(kept, listTabs).succeeded()
	ctx, run, err := caller.runs.Start(t.Context(), revoked, 1)
	if err != nil {
		t.Fatal(err)
	}
	defer run.End()
	relaytest.Must(run.Doer.Do(ctx, action.Request{Action: "list_tabs"}))
	parent, _ := node.store.Session(node.guestOf(caller, "far"))
	if child, _ := node.store.Session(node.guestOf(caller, run.ID)); child.ParentKey != parent.Key {
		t.Errorf("the run %+v is not bound to %+v", child, parent)
	}

	fake.say(map[string]any{"type": "notice", "notice": map[string]any{"kind": "revoke", "session": parent.Key}})
	relaytest.Eventually(node.t, "the run ends with its parent", func() bool { return node.guestOf(caller, run.ID) == "" })
	caller.act(revoked, listTabs).refused("forbidden", "revoked")
	if _, err := run.Doer.Do(ctx, action.Request{Action: "list_tabs"}); err == nil || ctx.Err() == nil {
		t.Errorf("the run goes on: %v", err)
	}
	node.restart()
	caller.act(revoked, noTrace).refused("forbidden", "revoked")
	caller.act(kept, noTrace).succeeded()
}

func TestAnyManagedIsPlacedOnceAndStays(t *testing.T) {
	const pooled = `{"session_id":"far","browser":"any/managed","scopes":["watch"]}`
	board := &switchboard{}
	startNode := func(name string) *rig {
		return board.start(t, NodeOptions{Name: name, Share: []string{"managed"}, Scopes: []action.Scope{action.ScopeWatch}})
	}
	caller, first := board.start(t, NodeOptions{Name: "server"}), startNode("b")
	token := caller.session(pooled).RelayToken
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() { caller.act(token, noTrace).succeeded() })
	}
	calls.Wait()
	second := startNode("a")
	caller = caller.restart()
	caller.session(pooled)
	caller.act(token, noTrace).succeeded()
	ctx, run, err := caller.runs.Start(t.Context(), token, 1)
	if err != nil {
		t.Fatal(err)
	}
	relaytest.Must(run.Doer.Do(ctx, action.Request{Action: "trace", Payload: action.Trace{Op: "stop"}}))
	if kept := caller.host.Placed(); len(kept["b"]) != 2 || len(first.host.Guests()["server"]) != 2 {
		t.Errorf("the caller keeps %v alive, and the node has %v", kept, first.host.Guests())
	}
	run.End()
	first.Close()
	caller.act(token, noTrace).refused("service_unavailable")
	_, _, err = caller.runs.Start(t.Context(), token, 1)
	wantError(t, err, "b/managed")
	if board.placements.Load() != 1 || len(second.host.Guests()) != 0 {
		t.Errorf("%d placements, and the other node has %v", board.placements.Load(), second.host.Guests())
	}
}

func TestANodesReplyIsCheckedForTypesAndCaps(t *testing.T) {
	board, caller, _, _ := joinedPair(t)
	token, long := caller.session(onLaptop).RelayToken, strings.Repeat("x", 30_000)
	twoSteps := ask("batch", `{"steps":[`+listTabs+`,`+listTabs+`]}`)
	for _, c := range []struct {
		request, reply string
		want           action.Code
	}{
		{listTabs, `{"success":true,"result":{"tabs":[{"title":"LONG"}],"extra":"LONG"},"events":[{"type":"LONG"}]}`, ""},
		{listTabs, `{"success":true,"result":{"tabs":7}}`, action.CodeOutcomeUnknown},
		{listTabs, `{"success":false}`, action.CodeOutcomeUnknown},
		{listTabs, `null`, action.CodeOutcomeUnknown},
		{listTabs, `{"code":"no_tab","error":"LONG","result":"LONG"}`, action.CodeNoTab},
		{ask("snapshot", `{}`), `{"success":true,"result":{"text":"LONG"}}`, action.CodeOutcomeUnknown},
		{twoSteps, `{"success":true,"result":{"steps":[{"success":true}]}}`, action.CodeOutcomeUnknown},
		{twoSteps, `{"success":true,"result":{"steps":[{"success":true},{"code":"no_tab","error":"LONG"}]}}`, action.CodeNoTab},
	} {
		board.forged.Store(new(strings.ReplaceAll(c.reply, "LONG", long)))
		got := caller.act(token, c.request)
		if reply := decoded[action.Reply](got); reply.Code != c.want || reply.Success != (c.want == "") || len(got.body) > len(long)/2 {
			t.Errorf("%s gave %d bytes: %.200s", c.reply, len(got.body), got.body)
		}
	}
}

func TestAStreamReachesOnlyItsOwnCaller(t *testing.T) {
	_, caller, node, fake := joinedPair(t, action.ScopeRead, action.ScopeWatch)
	fake.obliging()
	const watching = `{"session_id":"%s","browser":"laptop/work","scopes":["read","watch"]}`
	token, other := caller.session(fmt.Sprintf(watching, "far")).RelayToken, caller.session(fmt.Sprintf(watching, "other")).RelayToken
	caller.act(token, listTabs).succeeded()
	guest, _ := node.store.Session(node.guestOf(caller, "far"))
	for _, kind := range []string{"stream_open", "stream_chunk", "stream_end"} {
		fake.say(map[string]any{"type": "notice", "notice": map[string]any{
			"kind": kind, "session": guest.Key, "stream": "s1", "chunk": action.Chunk{Sequence: 1, Data: []byte("abc")},
		}})
	}
	caller.act(other, listTabs).succeeded() // its answer follows the notices
	read := func(token string) response {
		return caller.exchange(caller.request(http.MethodGet, action.Route+"/streams/s1", token, ""))
	}
	if got := string(read(token).body); !strings.Contains(got, "YWJj") || !strings.Contains(got, "event: end") {
		t.Errorf("got %s", got)
	}
	read(other).refused("not_found")
	relaytest.Must(node.host.Do(t.Context(), "second", remote.Grant{Session: guest.Guest.Session, Browser: "work", Scopes: guest.Scopes}, []byte(listTabs)))
	_, err := node.host.Next(t.Context(), "second", guest.Guest.Session, "s1", 0)
	wantError(t, err, "no stream")
}

func TestAFullPageOfASnapshotCrossesUnchanged(t *testing.T) {
	_, caller, node, fake := joinedPair(t)
	far, near := caller.session(onLaptop).RelayToken, node.session(`{}`).RelayToken
	line := `{"ref":"e1","role":"button","name":"<é\u2028\"` + strings.Repeat("x", 300) + `>","depth":0}`
	walk := `{"result":{"url":"https://a.test/","walk":"w1","done":true,"nodes":[` + strings.Repeat(line+",", 99) + line + `]}}`
	for _, request := range []string{
		ask("snapshot", `{"max_bytes":256}`), ask("snapshot", `{"format":"json","max_bytes":256}`), ask("read_page", `{"max_bytes":256}`),
		`{"action":"snapshot","max_payload_bytes":200}`,
	} {
		fake.rig = caller
		_, there := fake.roundTrip(far, request, walk)
		fake.rig = node
		_, here := fake.roundTrip(near, request, walk)
		if there.succeeded(); string(decoded[action.Reply](there).Result) != string(decoded[action.Reply](here).Result) {
			t.Errorf("%s gave\n%s\nand on the node\n%s", request, there.body, here.body)
		}
	}
}
