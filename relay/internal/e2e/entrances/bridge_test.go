package entrances

import (
	"bytes"
	"encoding/json"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

const bridgeForm = `<title>Order</title>
<form action="/done">
<input name="who" aria-label="Who" value="old"> <input name="count" type="number" aria-label="Count">
<input name="gift" type="checkbox" aria-label="Gift">
<select name="by" aria-label="By"><option value="p">Post<option value="c">Courier</select>
<select name="on" aria-label="On" multiple><option value="mo">Monday<option value="tu">Tuesday<option value="we">Wednesday</select>
<input name="note" aria-label="Note"> <button>Send</button>
</form>
<button onmouseenter="seen.add('hover')" ondblclick="seen.add('double ' + (event.ctrlKey || event.metaKey))">Twice</button>
<div role="button" draggable="true">Parcel</div>
<div role="button" ondragover="event.preventDefault()" ondrop="seen.add('drop')">Van</div>
<button style="margin-top: 3000px">Far</button>
<script>seen = new Set()</script>`

// viaBridge makes a request that must end with the status.
func viaBridge(a *Agent, status int, route string, body Obj) Reply {
	a.T.Helper()
	method, path, _ := strings.Cut(route, " ")
	request := Must(http.NewRequest(method, a.URL+path, bytes.NewReader(Must(json.Marshal(body)))))
	if a.RelayToken != "" {
		request.Header.Set("Authorization", "Bearer "+a.RelayToken)
	}
	response, err := http.DefaultClient.Do(request)
	Check(a.T, err)
	defer response.Body.Close()
	r := Reply{Status: response.StatusCode, Raw: string(Must(io.ReadAll(response.Body)))}
	Check(a.T, json.Unmarshal([]byte(r.Raw), &r.Body))
	if ok := status == http.StatusOK; r.Status != status || ok != (r.Get("ok") == true) || ok != (r.Text("error") == "") {
		a.T.Fatalf("%s %v: want %d, got %d %.2000s", route, body, status, r.Status, r.Raw)
	}
	return r
}

func TestBridgeDrivesAForm(t *testing.T) {
	t.Parallel()
	r := NewRig(t, WithManaged(t))
	s := NewSite(t)
	form, done := s.Page(bridgeForm), s.Serve("/done", "<h1>Thanks</h1>")
	a := r.Agent(t, action.TokenRequest{Scopes: []action.Scope{action.ScopeRead, action.ScopeNavigate, action.ScopeAct, action.ScopeScript}})

	viaBridge(a, 404, "GET /snapshot", nil)
	tab := viaBridge(a, 200, "POST /navigate", Obj{"url": done}).Text("targetId")
	spare := viaBridge(a, 200, "POST /tabs/open", Obj{"url": done}).Text("targetId")
	viaBridge(a, 200, "POST /tabs/focus", Obj{"targetId": tab})
	WantEqual(t, viaBridge(a, 200, "POST /navigate", Obj{"url": form}).Text("url"), form)
	tabs := viaBridge(a, 200, "GET /tabs", nil)
	WantEqual(t, []any{tabs.Get("tabs.0.targetId"), tabs.Get("tabs.0.title"), tabs.Get("tabs.1.targetId")}, []any{tab, "Order", spare})

	page, refs := viaBridge(a, 200, "GET /snapshot?format=ai&profile=any", nil), map[string]string{}
	for ref, element := range page.Get("refs").(Obj) {
		refs[element.(Obj)["name"].(string)] = ref
	}
	WantIn(t, page.Text("snapshot"), `- textbox "Who" [ref=`+refs["Who"]+`]`)
	WantEqual(t, len(refs), strings.Count(page.Text("snapshot"), "[ref="))
	WantEqual(t, viaBridge(a, 200, "GET /snapshot?maxChars=100", nil).Get("truncated"), true)

	act := func(kind string, body Obj) Reply {
		t.Helper()
		body["kind"] = kind
		answer := viaBridge(a, 200, "POST /act", body)
		WantEqual(t, answer.Text("targetId"), tab)
		return answer
	}
	act("resize", Obj{"width": 700, "height": 500})
	act("type", Obj{"ref": "@" + refs["Who"], "text": "new"})
	act("type", Obj{"ref": refs["Who"], "text": "est!", "slowly": true})
	act("press", Obj{"key": "Backspace"})
	act("fill", Obj{"fields": []Obj{{"ref": refs["Count"], "type": "text", "value": 3}, {"ref": refs["Gift"], "type": "checkbox", "value": true}}})
	act("select", Obj{"ref": refs["By"], "values": []string{"c"}})
	act("select", Obj{"ref": refs["On"], "values": []string{"mo", "Wednesday"}})
	act("hover", Obj{"ref": refs["Twice"]})
	WantEqual(t, act("evaluate", Obj{"fn": "() => [...seen]"}).Get("result"), "[hover]")
	act("click", Obj{"ref": refs["Twice"], "doubleClick": true, "modifiers": []string{"ControlOrMeta"}})
	act("drag", Obj{"startRef": refs["Parcel"], "endRef": refs["Van"]})
	act("scrollIntoView", Obj{"ref": refs["Far"]})
	state := act("evaluate", Obj{"ref": refs["Far"], "fn": "el => [el.textContent, scrollY > 2000, innerWidth, ...seen]"})
	WantEqual(t, state.Get("result"), "[Far true 700 hover double true drop]")

	for format, body := range map[string]Obj{"png": {}, "jpeg": {"type": "jpeg", "ref": refs["Far"]}} {
		path := viaBridge(a, 200, "POST /screenshot", body).Text("path")
		size, saved, err := image.DecodeConfig(bytes.NewReader(Must(os.ReadFile(path))))
		Check(t, err)
		WantEqual(t, []any{saved, size.Width == 700, strings.HasPrefix(path, r.Options.Home)}, []any{format, format == "png", true})
	}

	act("type", Obj{"ref": refs["Note"], "text": "hi", "submit": true})
	act("wait", Obj{"timeMs": 1, "text": "Thanks", "textGone": "Parcel", "selector": "h1", "url": "**/done?*", "loadState": "load"})
	WantEqual(t, s.Received("a.test/done?"), "[a.test/done?who=newest&count=3&gift=on&by=c&on=mo&on=we&note=hi]")
	WantEqual(t, viaBridge(a, 409, "POST /act", Obj{"kind": "click", "ref": refs["Send"]}).Text("code"), action.CodeStaleRef)

	viaBridge(a, 403, "POST /navigate", Obj{"url": s.URL("b.test/done")})
	WantEqual(t, len(s.Received("b.test")), 0)
	viaBridge((&Agent{T: t, URL: a.URL}), 401, "GET /tabs", nil)
	other := r.Agent(t)
	viaBridge(other, 403, "GET /snapshot?targetId="+tab, nil)
	viaBridge(other, 403, "DELETE /tabs/"+tab, nil)
	viaBridge(other, 200, "POST /tabs/open", Obj{"url": done})
	viaBridge(other, 403, "POST /act", Obj{"kind": "evaluate", "fn": "() => 1"})
	blind := r.Agent(t, action.TokenRequest{Scopes: []action.Scope{action.ScopeNavigate}})
	first := viaBridge(blind, 200, "POST /navigate", Obj{"url": done}).Text("targetId")
	WantEqual(t, viaBridge(blind, 200, "POST /act", Obj{"kind": "close"}).Text("targetId"), first)

	act("close", Obj{})
	viaBridge(a, 200, "DELETE /tabs/"+spare, nil)
	WantEqual(t, viaBridge(a, 200, "GET /tabs", nil).Get("tabs"), "[]")
}
