package observing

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
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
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

// stopTrace gives the zip, and what it contains.
func stopTrace(a *Agent) ([]byte, *trace.Trace) {
	a.T.Helper()
	id := a.Do("trace", Obj{"op": "stop"}).Text("result.id")
	file := Must(base64.StdEncoding.DecodeString(a.Do("download", Obj{"id": id}).Text("result.data")))
	return file, Must(trace.Read(bytes.NewReader(file), int64(len(file))))
}

func tracingAgent(t *testing.T, r *Rig, scopes ...action.Scope) *Agent {
	a := r.Agent(t, action.TokenRequest{Name: "checkout", Scopes: append(scopes, action.ScopeNavigate, action.ScopeAct, action.ScopeWatch)})
	a.Do("trace", Obj{"op": "start"})
	return a
}

func TestATraceIsRecordedAndViewed(t *testing.T) {
	r, s := Headless(t), NewSite(t)
	a := tracingAgent(t, r, action.ScopeRead)
	a.Open(s.Page(tracedPage))
	a.Snapshot()
	a.Do("batch", Obj{"steps": []Obj{
		{"action": "fill", "fill": Obj{"fields": []Obj{{"selector": "#who", "value": "Ada"}, {"selector": "#word", "value": "filled-secret"}}}},
		{"action": "type", "type": Obj{"selector": "#word", "text": "typed-secret"}},
	}})
	a.Do("upload", Obj{"selector": "#file", "files": []Obj{{"name": "me.txt", "data": []byte("uploaded-secret")}}})
	a.Do("click", Obj{"selector": "#go"})
	a.Do("wait", Obj{"text": "Welcome"})
	a.Fails(action.CodeNoMatch, "click", Obj{"selector": "#absent"}, Obj{"timeout_ms": 2000})
	a.Fails(action.CodeForbidden, "navigate", Obj{"url": s.URL("b.test/")})
	// The trace's own snapshots have not become the baseline.
	WantIn(t, a.Snapshot(Obj{"diff": true}), "Welcome, Ada")
	file, whole := stopTrace(a)

	var outcomes []string
	for _, step := range whole.Steps {
		outcomes = append(outcomes, step.Action+":"+step.Outcome)
		if len(step.Missing) > 0 {
			t.Errorf("%s lacks %v", step.Action, step.Missing)
		}
	}
	WantEqual(t, outcomes, "[open_tab:ok snapshot:ok fill:ok type:ok upload:ok click:ok wait:ok click:no_match navigate:forbidden snapshot:ok]")
	for _, entry := range Must(zip.NewReader(bytes.NewReader(file), int64(len(file)))).File {
		WantNotIn(t, string(Must(io.ReadAll(Must(entry.Open())))), "filled-secret", "typed-secret", base64.StdEncoding.EncodeToString([]byte("uploaded-secret")))
	}

	var page bytes.Buffer
	Check(t, Must(trace.Read(bytes.NewReader(file), int64(len(file)))).WriteHTML(&page))
	path := filepath.Join(t.TempDir(), "trace.html")
	Check(t, os.WriteFile(path, page.Bytes(), 0o600))
	driveTraceViewer(t, r.OpenTab(t, "file://"+path))
}

func driveTraceViewer(t *testing.T, p *Page) {
	p.Shows(t, "#summary", "10 steps")
	p.Shows(t, "#page-title", tracedTitle)
	p.WaitFor(t, `document.querySelector("#picture img").naturalWidth > 100`)
	p.Press(t, "ArrowDown", "ArrowDown", "ArrowRight")
	p.Shows(t, "#facts", "step 1 of a batch")
	p.Shows(t, "#panel", `"value": "Ada"`)
	p.Click(t, "#next-failure")
	p.Shows(t, "#outcome", "no_match")
	p.Click(t, "#tab-snapshot")
	p.Shows(t, "#panel", "Welcome, Ada")
	p.Press(t, "End", "ArrowUp")
	p.Shows(t, "#failure", "allowlist")

	// The request may end during the click or during the wait.
	var logs strings.Builder
	for _, step := range []string{"#step-7", "#step-6"} {
		p.Click(t, step)
		for _, tab := range []string{"#tab-console", "#tab-network"} {
			p.Click(t, tab)
			logs.WriteString(p.Property(t, "#panel", "textContent"))
		}
	}
	WantIn(t, logs.String(), "/check?x=")
	WantEqual(t, strings.Count(logs.String(), "<b>checking</b>"), 1)
	WantEqual(t, p.Eval(t, `fetch("data:,").then(() => "loaded", () => "refused").then(how => [window.broken ?? 0, document.images.length, how])`), "[0 1 refused]")

	p.Click(t, "#tab-receipt")
	for _, view := range []struct {
		width int
		theme string
	}{{1280, "light"}, {900, "dark"}, {380, "light"}} {
		p.Call(t, "Emulation.setDeviceMetricsOverride", Obj{"width": view.width, "height": 720, "deviceScaleFactor": 1, "mobile": false}, nil)
		p.Call(t, "Emulation.setEmulatedMedia", Obj{"features": []Obj{{"name": "prefers-color-scheme", "value": view.theme}}}, nil)
		WantEqual(t, p.Eval(t, `[...document.querySelectorAll("html, main, #steps")].every(e => e.scrollWidth <= e.clientWidth)`), true)
		p.SaveScreenshot(t, fmt.Sprint("trace-", view.width))
	}
}

func TestATraceSeesNoMoreThanItsSession(t *testing.T) {
	r, s := Headless(t), NewSite(t)
	blind := tracingAgent(t, r)
	blind.Open(s.Page("Private words"))
	blind.Do("close_tab")
	_, whole := stopTrace(blind)
	WantEqual(t, whole.Steps[0].Page == nil && whole.Steps[0].Screenshot == nil, true)
	WantIn(t, whole.Steps[0].Missing["screenshot"], `needs the scope "read"`)

	a := tracingAgent(t, r, action.ScopeRead)
	url := s.Page("More private words")
	tab := a.Open(url)
	own := r.Find(t, url)
	defer own.Close(t)
	a.Do("ask_person", Obj{"message": "Please sign in."})
	a.Fails(action.CodePaused, "snapshot", Obj{}, Obj{"tab_id": tab})
	_, whole = stopTrace(a)
	WantEqual(t, len(whole.Steps), 3)
	for i, step := range whole.Steps {
		WantEqual(t, []bool{step.Page != nil, step.Screenshot != nil}, []bool{i == 0, i == 0})
	}
}
