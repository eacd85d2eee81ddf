package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
)

const actionsPath = action.Route + "/actions"

// A described is a daemon with the OpenAPI document that it serves.
type described struct {
	t        *testing.T
	url      string
	document *openapi3.T
}

func describedBy(t *testing.T, r *rig) described {
	response, err := http.Get(r.daemon.URL() + "/openapi.json")
	check(t, err)
	defer response.Body.Close()
	return described{t, r.daemon.URL(), must(openapi3.NewLoader().LoadFromIoReader(response.Body))}
}

// judge gives the validator's verdicts on a request and on its reply.
func (d described) judge(method, target string, sent []byte, status int, header http.Header, got []byte) (ofRequest, ofReply error) {
	request := httptest.NewRequest(method, target, bytes.NewReader(sent))
	request.Header.Set("Content-Type", "application/json")
	item := d.document.Paths.Value(request.URL.Path)
	options := &openapi3filter.Options{
		IncludeResponseStatus: true, SkipSettingDefaults: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc,
	}
	input := &openapi3filter.RequestValidationInput{
		Request: request, Options: options,
		Route: &routers.Route{Spec: d.document, PathItem: item, Operation: item.GetOperation(method)},
	}
	output := &openapi3filter.ResponseValidationInput{RequestValidationInput: input, Status: status, Header: header, Options: options}
	return openapi3filter.ValidateRequest(d.t.Context(), input), openapi3filter.ValidateResponse(d.t.Context(), output.SetBodyBytes(got))
}

// exchange holds a real request and its reply to the document, which must reject what gets a 400.
func (d described) exchange(status int, method, target, token string, body any) reply {
	d.t.Helper()
	var sent []byte
	if body != nil {
		sent = must(json.Marshal(body))
	}
	request := must(http.NewRequest(method, d.url+target, bytes.NewReader(sent)))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	check(d.t, err)
	defer response.Body.Close()
	raw := must(io.ReadAll(response.Body))
	ofRequest, ofReply := d.judge(method, target, sent, response.StatusCode, response.Header, raw)
	if response.StatusCode != status || ofReply != nil || (ofRequest != nil) != (status == http.StatusBadRequest) {
		d.t.Fatalf("%s %.300s: want %d, got %d %.600s\nrequest: %.1500v\nreply: %.1500v", target, sent, status, response.StatusCode, raw, ofRequest, ofReply)
	}
	r := reply{status: status, raw: string(raw)}
	check(d.t, json.Unmarshal(raw, &r.body))
	return r
}

func TestEveryActionMatchesOpenAPI(t *testing.T) {
	r, s := managedRig(t), newSite(t)
	a := r.agent(t, action.TokenRequest{Scopes: []action.Scope{"read", "navigate", "act", "script", "state", "watch"}})
	d, succeeded := describedBy(t, r), map[string]bool{}
	ends := func(code action.Code, name string, payload obj) reply {
		t.Helper()
		body := obj{"action": name, "timeout_ms": patience.Milliseconds()}
		if payload != nil {
			body[name] = payload
		}
		got := d.exchange(code.Status(), http.MethodPost, actionsPath, a.RelayToken, body)
		if got.text("code") != string(code) {
			t.Fatalf("%s: want the code %q, got %.600s", name, code, got.raw)
		}
		succeeded[name] = succeeded[name] || code == ""
		return got
	}
	do := func(name string, payload obj) reply { t.Helper(); return ends("", name, payload) }
	at := func(selector string) obj { return obj{"selector": selector} }

	s.serveAttachments()
	url := s.page(`<title>All</title><h1>Heading</h1><input id=name aria-label=Name><input id=file type=file>
		<button onclick="confirm('Sure?')">Ask</button><a href=/files/a.txt>Get</a><p style="height:200vh">Tall</p>`)
	do("list_tabs", nil)
	ends(action.CodeNoTab, "snapshot", nil)
	do("open_tab", obj{"url": url})
	do("navigate", obj{"history": "reload"})
	for _, name := range []string{"list_tabs", "send_page_snapshot", "capture_selection", "screenshot", "snapshot", "read_page"} {
		do(name, nil)
	}
	do("select_tab", nil)
	do("snapshot", obj{"format": "json"})
	do("query_element", at("h1"))
	do("query_element", at("h2"))
	do("wait", obj{"text": "Heading"})
	do("fill", obj{"fields": []obj{{"selector": "#name", "value": "Ada"}}})
	do("type", obj{"selector": "#name", "text": "m"})
	do("press", obj{"key": "Backspace"})
	do("hover", at("h1"))
	do("mouse", obj{"phase": "move", "x": 5, "y": 5.5})
	do("drag", obj{"from": at("h1"), "to": obj{"x": 300, "y": 200}})
	do("upload", obj{"selector": "#file", "files": []obj{{"name": "a.txt", "data": []byte("a")}}})
	do("download", obj{"id": do("click", at("a")).text("result.download.id")})
	do("click", at("button"))
	wantEqual(t, ends(action.CodeDialogOpen, "hover", at("h1")).text("result.dialog.message"), "Sure?")
	do("dialog", obj{"accept": true})
	do("scroll", obj{"dy": 100})
	do("resize", obj{"width": 800, "height": 600})
	do("batch", obj{"steps": []obj{{"action": "list_tabs"}, {"action": "hover", "hover": at("h1")}}})
	ends(action.CodeNoMatch, "batch", obj{"steps": []obj{{"action": "list_tabs"}, {"action": "click", "click": at("h2")}}})
	do("pdf", nil)
	do("evaluate", obj{"expression": "console.log('Hi'), [1, null]"})
	do("console", nil)
	do("network", nil)
	do("set_headers", obj{"domain": url, "headers": obj{"X-Team": "blue"}})
	do("cookies", obj{"op": "set", "url": url, "cookies": []obj{{"name": "kind", "value": "oat"}}})
	do("storage", obj{"op": "set", "url": url, "entries": obj{"theme": "dark"}})
	do("load_state", obj{"state": do("save_state", obj{"origin": url}).get("result.state")})
	do("cookies", obj{"op": "clear", "url": url})
	for _, name := range []string{"screencast", "audio", "trace"} {
		do(name, obj{"op": "start"})
		do(name, obj{"op": "stop"})
	}

	ends(action.CodeForbidden, "open_tab", obj{"url": s.url("b.test/")})
	ends(action.CodeValidation, "open_tab", nil)
	ends(action.CodeValidation, "clack", nil)
	ends(action.CodeValidation, "click", obj{"selector": "h1", "count": 4})
	ends(action.CodeValidation, "batch", obj{"steps": []obj{{"action": "press", "press": obj{"keys": "a"}}}})
	d.exchange(http.StatusUnauthorized, http.MethodPost, actionsPath, "wrong", obj{"action": "list_tabs"})

	do("close_tab", nil)
	do("open_tab", obj{"url": s.page("Sign in")})
	do("ask_person", obj{"message": "Please sign in."})
	ends(action.CodePaused, "list_tabs", nil)
	for _, spec := range action.Catalogue() {
		if !succeeded[spec.Name] {
			t.Errorf("no success of %s was held to the document", spec.Name)
		}
	}
}

func TestOpenAPIRejectsWrongReplies(t *testing.T) {
	t.Parallel()
	const wait = `{"success":true,"action":"wait","error":"","elapsed_ms":1,"result":{"waited_ms":1},"events":[{"tab_id":"t1","type":"closed"}]}`
	const batch = `{"success":true,"action":"batch","error":"","elapsed_ms":1,"result":{"steps":[` + wait + `]}}`
	d := describedBy(t, newRig(t))
	for change, valid := range map[[2]string]bool{
		{"waited_ms", "waited_ms"}: true, {"waited_ms", "waited"}: false, {`"wait"`, `"click"`}: false,
		{"closed", "opened"}: false, {"true", "false"}: false,
	} {
		for _, body := range []string{wait, batch} {
			body = strings.Replace(body, change[0], change[1], 1)
			_, err := d.judge(http.MethodPost, actionsPath, nil, http.StatusOK, http.Header{"Content-Type": {"application/json"}}, []byte(body))
			if (err == nil) != valid {
				t.Errorf("%s: %.600v", body, err)
			}
		}
	}
}

func TestOtherRoutesMatchOpenAPI(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	d, owner := describedBy(t, r), must(r.owner.MintOwner(t.Context(), action.OwnerTokenRequest{})).Token
	post := func(status int, route string, body any) reply {
		t.Helper()
		return d.exchange(status, http.MethodPost, action.Route+route, owner, body)
	}
	tokens := post(http.StatusOK, "/tokens", obj{"browser": "managed", "scopes": []string{"read"}, "allow": []string{"a.test"}})
	post(http.StatusOK, "/tokens/refresh", obj{"refresh_token": tokens.text("refresh_token")})
	post(http.StatusOK, "/owner-tokens", nil)
	post(http.StatusOK, "/pairing-codes", nil)
	post(http.StatusOK, "/watch-links", nil)
	for _, path := range []string{"/health", action.Route + "/sessions", action.Route + "/browsers", action.Route + "/identity?nonce=0123456789abcdef"} {
		d.exchange(http.StatusOK, http.MethodGet, path, owner, nil)
	}
	post(http.StatusOK, "/sessions/revoke", obj{"session_id": tokens.text("session_id")})
	post(http.StatusBadRequest, "/tokens", obj{"scopes": []string{"everything"}})
	post(http.StatusUnauthorized, "/lease", nil)
	post(http.StatusNotFound, "/browsers/unpair", obj{"name": "nobody"})
	post(http.StatusRequestEntityTooLarge, "/tokens", obj{"allow": []string{strings.Repeat("a", 65<<10)}})
	post(http.StatusOK, "/stop", nil)
}

func TestTypedCallsDriveAPage(t *testing.T) {
	r, ctx := managedRig(t), t.Context()
	c := client.New(r.daemon.URL(), r.agent(t).Tokens)
	tab := must(c.OpenTab(ctx, action.OpenTab{URL: newSite(t).page(`<input aria-label=Name><button onclick="alert('Hi')">Go</button>`)}))
	outline := *must(c.Snapshot(ctx, action.Snapshot{}, action.Options{TabID: tab.OpenedTab.TabID})).Text
	field := action.FillField{Target: action.Target{Ref: refIn(t, outline, "Name")}, Value: new("Ada")}
	wantEqual(t, must(c.Fill(ctx, action.Fill{Fields: []action.FillField{field}, Submit: refIn(t, outline, "Go")})).Fields[0].Value, "Ada")
	receipt, err := c.Press(ctx, action.Press{Key: "a"})
	failure, ok := errors.AsType[*action.Error](err)
	if !ok || failure.Code != action.CodeDialogOpen || receipt.Dialog.Message != "Hi" {
		t.Errorf("got %+v, %v", receipt, err)
	}
}
