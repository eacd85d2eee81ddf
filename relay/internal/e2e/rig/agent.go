package rig

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/relaytest"
)

// An Agent posts plain JSON to the actions route, as curl would.
type Agent struct {
	action.Tokens
	T   testing.TB
	URL string
}

// Agent mints a session that ends with the test.
func (r *Rig) Agent(t testing.TB, grant ...action.TokenRequest) *Agent {
	t.Helper()
	tokens, err := r.Owner.Mint(context.Background(), append(grant, action.TokenRequest{})[0])
	relaytest.Check(t, err)
	a := &Agent{Tokens: tokens, T: t, URL: r.Daemon.URL()}
	t.Cleanup(func() {
		// Revoking would leave the tabs open in a person's browser.
		if health, err := r.Owner.Health(context.Background()); err == nil && health.ExtensionConnections > 0 {
			a.CloseTabs()
		}
		_ = r.Owner.Revoke(context.Background(), tokens.SessionID)
	})
	return a
}

func (a *Agent) CloseTabs() {
	for _, tab := range a.post(Obj{"action": "list_tabs", "timeout_ms": 2000}).List("result.tabs") {
		closing := Obj{"action": "close_tab", "tab_id": tab.(Obj)["tab_id"], "timeout_ms": 5000}
		if a.post(closing).Text("code") == string(action.CodeDialogOpen) {
			a.Try("dialog", Obj{"accept": true}, Obj{"tab_id": closing["tab_id"]})
		}
	}
}

func (a *Agent) post(body any) Reply {
	a.T.Helper()
	request := relaytest.Must(http.NewRequest(http.MethodPost, a.URL+action.Route+"/actions", strings.NewReader(string(relaytest.Must(json.Marshal(body))))))
	request.Header.Set("Authorization", "Bearer "+a.RelayToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return Reply{Raw: err.Error()}
	}
	defer response.Body.Close()
	raw, _ := io.ReadAll(response.Body)
	r := Reply{Status: response.StatusCode, Raw: string(raw)}
	_ = json.Unmarshal(raw, &r.Body)
	return r
}

// Try takes the payload, and then any fields that stand beside it.
func (a *Agent) Try(name string, parts ...Obj) Reply {
	a.T.Helper()
	body := Obj{"action": name}
	for i, part := range parts {
		if i == 0 {
			body[name] = part
			continue
		}
		for key, value := range part {
			body[key] = value
		}
	}
	return a.post(body)
}

// Do is Try for an action that must succeed.
func (a *Agent) Do(name string, parts ...Obj) Reply {
	a.T.Helper()
	r := a.Try(name, parts...)
	if r.Get("success") != true {
		a.T.Fatalf("%s %.300v: %d %.2000s", name, fmt.Sprint(parts), r.Status, r.Raw)
	}
	return r
}

var (
	// An action waits for these to clear for half of its timeout, up to two seconds.
	retriedCodes = []action.Code{action.CodeNoMatch, action.CodeCovered, action.CodeNotVisible, action.CodeDisabled}
	lateCodes    = []action.Code{action.CodeTimeout, action.CodeOutcomeUnknown}
)

// Fails is Try for an action that must end with the code.
func (a *Agent) Fails(code action.Code, name string, parts ...Obj) Reply {
	a.T.Helper()
	var r Reply
	if len(parts) == 1 && slices.Contains(retriedCodes, code) {
		r = a.Try(name, parts[0], Obj{"timeout_ms": 600})
	}
	// On a busy machine, the short timeout can run out before the first attempt ends.
	if r.Status == 0 || slices.Contains(lateCodes, action.Code(r.Text("code"))) {
		r = a.Try(name, parts...)
	}
	if r.Text("code") != string(code) || r.Status != code.Status() {
		a.T.Fatalf("%s %.300v: want %s, got %d %.2000s", name, fmt.Sprint(parts), code, r.Status, r.Raw)
	}
	return r
}

// Open returns the new tab's id.
func (a *Agent) Open(url string) string {
	a.T.Helper()
	return a.Do("open_tab", Obj{"url": url}).Text("result.opened_tab.tab_id")
}

func (a *Agent) VisibleText() string {
	a.T.Helper()
	return a.Do("send_page_snapshot").Text("result.snapshot.visible_text")
}

func (a *Agent) Snapshot(payload ...Obj) string {
	a.T.Helper()
	return a.Do("snapshot", payload...).Text("result.text")
}

// Target takes a snapshot, and gives the payload that names what RefIn finds there.
func (a *Agent) Target(text string) Obj {
	a.T.Helper()
	return Obj{"ref": RefIn(a.T, a.Snapshot(), text)}
}

func (a *Agent) TryAsync(name string, parts ...Obj) <-chan Reply {
	answer := make(chan Reply, 1)
	go func() { answer <- a.Try(name, parts...) }()
	return answer
}

// AwaitEvent asks until a reply carries an event of the type.
func (a *Agent) AwaitEvent(kind string) (found Reply) {
	a.T.Helper()
	relaytest.Eventually(a.T, "an event of type "+kind+" comes", func() bool {
		for _, event := range a.Do("list_tabs").List("events") {
			if event.(Obj)["type"] == kind {
				found = Reply{Body: event, Raw: fmt.Sprint(event)}
			}
		}
		return found.Body != nil
	})
	return found
}

func (a *Agent) Downloaded(id string) (data []byte) {
	a.T.Helper()
	for offset := any(0); offset != nil; {
		part := a.Do("download", Obj{"id": id, "offset": offset})
		WantEqual(a.T, part.Get("result.path"), nil)
		data = append(data, relaytest.Must(base64.StdEncoding.DecodeString(part.Text("result.data")))...)
		offset = part.Get("result.next_offset")
	}
	return data
}

func ScriptAndStateGrant() action.TokenRequest {
	return action.TokenRequest{Name: "research", Scopes: []action.Scope{"read", "navigate", "act", "script", "state"}}
}

var WatchGrant = action.TokenRequest{Scopes: []action.Scope{action.ScopeRead, action.ScopeNavigate, action.ScopeAct, action.ScopeWatch}}
