package e2e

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

	"github.com/relayd/relayd/relay"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/bridge"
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
func (a *agent) viaBridge(status int, route string, body obj) reply {
	a.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request := must(http.NewRequest(method, a.url+path, bytes.NewReader(must(json.Marshal(body)))))
	if a.RelayToken != "" {
		request.Header.Set("Authorization", "Bearer "+a.RelayToken)
	}
	response, err := http.DefaultClient.Do(request)
	check(a.t, err)
	defer response.Body.Close()
	r := reply{status: response.StatusCode, raw: string(must(io.ReadAll(response.Body)))}
	check(a.t, json.Unmarshal([]byte(r.raw), &r.body))
	if ok := status == http.StatusOK; r.status != status || ok != (r.get("ok") == true) || ok != (r.text("error") == "") {
		a.t.Fatalf("%s %v: want %d, got %d %.2000s", route, body, status, r.status, r.raw)
	}
	return r
}

func TestBridgeDrivesAForm(t *testing.T) {
	t.Parallel()
	r := newRig(t, withManaged(t), func(o *relay.Options) { o.Bridge = bridge.Handler })
	s := newSite(t)
	form, done := s.page(bridgeForm), s.serve("/done", "<h1>Thanks</h1>")
	a := r.agent(t, action.TokenRequest{Scopes: []action.Scope{action.ScopeRead, action.ScopeNavigate, action.ScopeAct, action.ScopeScript}})

	a.viaBridge(404, "GET /snapshot", nil)
	tab := a.viaBridge(200, "POST /navigate", obj{"url": done}).text("targetId")
	spare := a.viaBridge(200, "POST /tabs/open", obj{"url": done}).text("targetId")
	a.viaBridge(200, "POST /tabs/focus", obj{"targetId": tab})
	wantEqual(t, a.viaBridge(200, "POST /navigate", obj{"url": form}).text("url"), form)
	tabs := a.viaBridge(200, "GET /tabs", nil)
	wantEqual(t, []any{tabs.get("tabs.0.targetId"), tabs.get("tabs.0.title"), tabs.get("tabs.1.targetId")}, []any{tab, "Order", spare})

	page, refs := a.viaBridge(200, "GET /snapshot?format=ai&profile=any", nil), map[string]string{}
	for ref, element := range page.get("refs").(obj) {
		refs[element.(obj)["name"].(string)] = ref
	}
	wantIn(t, page.text("snapshot"), `- textbox "Who" [ref=`+refs["Who"]+`]`)
	wantEqual(t, len(refs), strings.Count(page.text("snapshot"), "[ref="))
	wantEqual(t, a.viaBridge(200, "GET /snapshot?maxChars=100", nil).get("truncated"), true)

	act := func(kind string, body obj) reply {
		t.Helper()
		body["kind"] = kind
		answer := a.viaBridge(200, "POST /act", body)
		wantEqual(t, answer.text("targetId"), tab)
		return answer
	}
	act("resize", obj{"width": 700, "height": 500})
	act("type", obj{"ref": "@" + refs["Who"], "text": "new"})
	act("type", obj{"ref": refs["Who"], "text": "est!", "slowly": true})
	act("press", obj{"key": "Backspace"})
	act("fill", obj{"fields": []obj{{"ref": refs["Count"], "type": "text", "value": 3}, {"ref": refs["Gift"], "type": "checkbox", "value": true}}})
	act("select", obj{"ref": refs["By"], "values": []string{"c"}})
	act("select", obj{"ref": refs["On"], "values": []string{"mo", "Wednesday"}})
	act("hover", obj{"ref": refs["Twice"]})
	wantEqual(t, act("evaluate", obj{"fn": "() => [...seen]"}).get("result"), "[hover]")
	act("click", obj{"ref": refs["Twice"], "doubleClick": true, "modifiers": []string{"ControlOrMeta"}})
	act("drag", obj{"startRef": refs["Parcel"], "endRef": refs["Van"]})
	act("scrollIntoView", obj{"ref": refs["Far"]})
	state := act("evaluate", obj{"ref": refs["Far"], "fn": "el => [el.textContent, scrollY > 2000, innerWidth, ...seen]"})
	wantEqual(t, state.get("result"), "[Far true 700 hover double true drop]")

	for format, body := range map[string]obj{"png": {}, "jpeg": {"type": "jpeg", "ref": refs["Far"]}} {
		path := a.viaBridge(200, "POST /screenshot", body).text("path")
		size, saved, err := image.DecodeConfig(bytes.NewReader(must(os.ReadFile(path))))
		check(t, err)
		wantEqual(t, []any{saved, size.Width == 700, strings.HasPrefix(path, r.options.Home)}, []any{format, format == "png", true})
	}

	act("type", obj{"ref": refs["Note"], "text": "hi", "submit": true})
	act("wait", obj{"timeMs": 1, "text": "Thanks", "textGone": "Parcel", "selector": "h1", "url": "**/done?*", "loadState": "load"})
	wantEqual(t, s.received("a.test/done?"), "[a.test/done?who=newest&count=3&gift=on&by=c&on=mo&on=we&note=hi]")
	wantEqual(t, a.viaBridge(409, "POST /act", obj{"kind": "click", "ref": refs["Send"]}).text("code"), action.CodeStaleRef)

	a.viaBridge(403, "POST /navigate", obj{"url": s.url("b.test/done")})
	wantEqual(t, len(s.received("b.test")), 0)
	(&agent{t: t, url: a.url}).viaBridge(401, "GET /tabs", nil)
	other := r.agent(t)
	other.viaBridge(403, "GET /snapshot?targetId="+tab, nil)
	other.viaBridge(403, "DELETE /tabs/"+tab, nil)
	other.viaBridge(200, "POST /tabs/open", obj{"url": done})
	other.viaBridge(403, "POST /act", obj{"kind": "evaluate", "fn": "() => 1"})
	blind := r.agent(t, action.TokenRequest{Scopes: []action.Scope{action.ScopeNavigate}})
	first := blind.viaBridge(200, "POST /navigate", obj{"url": done}).text("targetId")
	wantEqual(t, blind.viaBridge(200, "POST /act", obj{"kind": "close"}).text("targetId"), first)

	act("close", obj{})
	a.viaBridge(200, "DELETE /tabs/"+spare, nil)
	wantEqual(t, a.viaBridge(200, "GET /tabs", nil).get("tabs"), "[]")
}
