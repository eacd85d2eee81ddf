package policy

import (
	"fmt"
	"testing"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

// The page tries again at once, sends something else late, and sends a beacon as it goes. Its GETs tell the
// test that it has tried.
const insistentPage = `<script>
	const tell = what => fetch("/told/" + what, {keepalive: true})
	const insist = async () => {
		for (let i = 0; i < 5; i++) await post("save").catch(() => {})
		await new Promise(resolve => setTimeout(resolve, 200))
		await post("late").catch(() => {})
		tell("done")
	}
	onpagehide = () => { navigator.sendBeacon("/api/beacon", "x"); post("keepalive", "x", {keepalive: true}); tell("done") }
</script><button id=go onclick="insist()">Go</button>`

func TestNoHeldWriteSurvivesAFault(t *testing.T) {
	t.Parallel()
	rounds := 1
	if Full() {
		rounds = 100
	}
	r := newGatedRig(t)
	for name, fault := range map[string]func(t *testing.T, a *Agent, page string){
		"worker": func(t *testing.T, _ *Agent, _ string) {
			r.EndWorker(t)
			// A message starts the next worker, as any event of the browser would.
			r.popup.AwaitLinkStatus(t, "connected", "")
		},
		"debugger":  func(t *testing.T, _ *Agent, page string) { r.detachDebugger(t, page) },
		"tab":       func(t *testing.T, _ *Agent, page string) { r.popup.WithTabAt(t, page, "chrome.tabs.remove(tab.id)") },
		"close_tab": func(_ *testing.T, a *Agent, _ string) { a.Do("close_tab") },
		"daemon": func(t *testing.T, _ *Agent, _ string) {
			r.RestartDaemon(t)
			r.AwaitLinkCount(t, 1)
		},
		"session": func(t *testing.T, a *Agent, _ string) { Check(t, r.Owner.Revoke(t.Context(), a.SessionID)) },
	} {
		for round := range rounds {
			t.Run(fmt.Sprint(name, "/", round), func(t *testing.T) {
				a, site := r.open(t, action.WritesAsk, "a.test", insistentPage)
				page := site.URL("a.test/start")
				a.Fails(action.CodeWriteHeld, "click", theButton)
				fault(t, a, page)
				site.AwaitRequestFor(t, "a.test/told/done")
				if name == "session" {
					r.popup.WithTabAt(t, page, "chrome.tabs.remove(tab.id)")
				} else {
					Eventually(t, "the agent learns that nothing was sent", func() bool {
						return a.Try("wait", forPerson, soon).Text("code") == string(action.CodeWriteDenied)
					})
				}
				WantEqual(t, len(r.popup.WriteQuestions(t, a)), 0)
				WantEqual(t, site.paths(), "")
			})
		}
	}
}

// detachDebugger does what Cancel on the debugger's bar does. Chrome takes the debugger off a page that shows
// another extension's frame, and tells the worker in the same way.
func (r gatedRig) detachDebugger(t testing.TB, page string) {
	t.Helper()
	r.Find(t, page).Eval(t, `{
		const field = document.createElement("input")
		field.className = "login"
		document.body.append(field)
		field.dispatchEvent(new Event("focusin", {bubbles: true}))
	}`)
}

func TestAWriteIsBlockedWhereTheDebuggerIsRefused(t *testing.T) {
	t.Parallel()
	r := gatedBrowser(t)
	a, site := r.open(t, action.WritesAsk, "a.test", goButton(`post("save").catch(() => fetch("/told"))`)+
		`<form method=post action=/api/form><input name=note value=kept><button id=other>Next</button></form>`)
	r.detachDebugger(t, site.URL("a.test/start"))
	a.Do("wait", Obj{"text": "Menu shown"})
	WantIn(t, a.Fails(action.CodeWriteDenied, "click", theButton).Text("hint"), "ask_person")
	site.AwaitRequestFor(t, "a.test/told")
	WantEqual(t, site.paths(), "")

	a.Fails(action.CodeWriteHeld, "click", Obj{"selector": "#other"})
	WantEqual(t, site.paths(), "")
	r.popup.AnswerWrite(t, a, "once")
	a.Do("wait", forPerson, soon)
	WantEqual(t, site.paths(), "form")
	WantEqual(t, site.received()[0].body, "note=kept")
}
