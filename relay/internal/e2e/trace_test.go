package e2e

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/trace"
)

const (
	tracedTitle = `Sign in </script><img src=x onerror="window.broken=1">`
	tracedPage  = `<title>` + tracedTitle + `</title>
	<style>body { margin: 60px } body, input, button { font: 32px system-ui }</style><h1>Sign in to the shop</h1>
	<p><label>Name <input id=who></label><p><label>Password <input id=word type=password></label>
	<p><input id=file type=file aria-label=Photo><p><button id=go>Sign in</button><p id=note>
	<script>go.onclick = async () => {
		console.error("<b>checking</b> " + word.value);
		await fetch("/check?x=" + encodeURIComponent(word.value));
		note.textContent = "Welcome, " + who.value;
	}</script>`
)

// stopTrace gives the zip, and what it holds.
func (a *agent) stopTrace() ([]byte, *trace.Trace) {
	a.t.Helper()
	id := a.do("trace", obj{"op": "stop"}).text("result.id")
	file := must(base64.StdEncoding.DecodeString(a.do("download", obj{"id": id}).text("result.data")))
	return file, must(trace.Read(bytes.NewReader(file), int64(len(file))))
}

func tracingAgent(t *testing.T, r *rig, scopes ...action.Scope) *agent {
	a := r.agent(t, action.TokenRequest{Name: "checkout", Scopes: append(scopes, action.ScopeNavigate, action.ScopeAct, action.ScopeWatch)})
	a.do("trace", obj{"op": "start"})
	return a
}

func TestATraceIsRecordedAndViewed(t *testing.T) {
	r, s := headlessRig(t), newSite(t)
	a := tracingAgent(t, r, action.ScopeRead)
	a.open(s.page(tracedPage))
	a.snapshot()
	a.do("batch", obj{"steps": []obj{
		{"action": "fill", "fill": obj{"fields": []obj{{"selector": "#who", "value": "Ada"}, {"selector": "#word", "value": "filled-secret"}}}},
		{"action": "type", "type": obj{"selector": "#word", "text": "typed-secret"}},
	}})
	a.do("upload", obj{"selector": "#file", "files": []obj{{"name": "me.txt", "data": []byte("uploaded-secret")}}})
	a.do("click", obj{"selector": "#go"})
	a.do("wait", obj{"text": "Welcome"})
	a.fails(action.CodeNoMatch, "click", obj{"selector": "#absent"}, obj{"timeout_ms": 2000})
	a.fails(action.CodeForbidden, "navigate", obj{"url": s.url("b.test/")})
	// The trace's own snapshots have not become the baseline.
	wantIn(t, a.snapshot(obj{"diff": true}), "Welcome, Ada")
	file, whole := a.stopTrace()

	var outcomes []string
	for _, step := range whole.Steps {
		outcomes = append(outcomes, step.Action+":"+step.Outcome)
		if len(step.Missing) > 0 {
			t.Errorf("%s lacks %v", step.Action, step.Missing)
		}
	}
	wantEqual(t, outcomes, "[open_tab:ok snapshot:ok fill:ok type:ok upload:ok click:ok wait:ok click:no_match navigate:forbidden snapshot:ok]")
	for _, entry := range must(zip.NewReader(bytes.NewReader(file), int64(len(file)))).File {
		wantNotIn(t, string(must(io.ReadAll(must(entry.Open())))), "filled-secret", "typed-secret", base64.StdEncoding.EncodeToString([]byte("uploaded-secret")))
	}

	var page bytes.Buffer
	check(t, must(trace.Read(bytes.NewReader(file), int64(len(file)))).WriteHTML(&page))
	path := filepath.Join(t.TempDir(), "trace.html")
	check(t, os.WriteFile(path, page.Bytes(), 0o600))
	driveTraceViewer(t, popupPage{r.openTab(t, "file://"+path)})
}

func driveTraceViewer(t *testing.T, p popupPage) {
	p.shows(t, "#summary", "10 steps")
	p.shows(t, "#page-title", tracedTitle)
	p.waitFor(t, `document.querySelector("#picture img").naturalWidth > 100`)
	p.press(t, "ArrowDown", "ArrowDown", "ArrowRight")
	p.shows(t, "#facts", "step 1 of a batch")
	p.shows(t, "#panel", `"value": "Ada"`)
	p.click(t, "#next-failure")
	p.shows(t, "#outcome", "no_match")
	p.click(t, "#tab-snapshot")
	p.shows(t, "#panel", "Welcome, Ada")
	p.press(t, "End", "ArrowUp")
	p.shows(t, "#failure", "allowlist")

	// The request may end during the click or during the wait.
	var logs strings.Builder
	for _, step := range []string{"#step-7", "#step-6"} {
		p.click(t, step)
		for _, tab := range []string{"#tab-console", "#tab-network"} {
			p.click(t, tab)
			logs.WriteString(p.property(t, "#panel", "textContent"))
		}
	}
	wantIn(t, logs.String(), "/check?x=")
	wantEqual(t, strings.Count(logs.String(), "<b>checking</b>"), 1)
	wantEqual(t, p.eval(t, `fetch("data:,").then(() => "loaded", () => "refused").then(how => [window.broken ?? 0, document.images.length, how])`), "[0 1 refused]")

	p.click(t, "#tab-receipt")
	for _, view := range []struct {
		width int
		theme string
	}{{1280, "light"}, {900, "dark"}, {380, "light"}} {
		p.call(t, "Emulation.setDeviceMetricsOverride", obj{"width": view.width, "height": 720, "deviceScaleFactor": 1, "mobile": false}, nil)
		p.call(t, "Emulation.setEmulatedMedia", obj{"features": []obj{{"name": "prefers-color-scheme", "value": view.theme}}}, nil)
		wantEqual(t, p.eval(t, `[...document.querySelectorAll("html, main, #steps")].every(e => e.scrollWidth <= e.clientWidth)`), true)
		p.photograph(t, fmt.Sprint("trace-", view.width))
	}
}

func TestATraceSeesNoMoreThanItsSession(t *testing.T) {
	r, s := headlessRig(t), newSite(t)
	blind := tracingAgent(t, r)
	blind.open(s.page("Private words"))
	blind.do("close_tab")
	_, whole := blind.stopTrace()
	wantEqual(t, whole.Steps[0].Page == nil && whole.Steps[0].Screenshot == nil, true)
	wantIn(t, whole.Steps[0].Missing["screenshot"], `needs the scope "read"`)

	a := tracingAgent(t, r, action.ScopeRead)
	url := s.page("More private words")
	tab := a.open(url)
	own := r.find(t, url)
	defer own.close(t)
	a.do("ask_person", obj{"message": "Please sign in."})
	a.fails(action.CodePaused, "snapshot", obj{}, obj{"tab_id": tab})
	_, whole = a.stopTrace()
	wantEqual(t, len(whole.Steps), 3)
	for i, step := range whole.Steps {
		wantEqual(t, []bool{step.Page != nil, step.Screenshot != nil}, []bool{i == 0, i == 0})
	}
}
