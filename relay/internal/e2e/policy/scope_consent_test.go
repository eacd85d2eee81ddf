package policy

import (
	"testing"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

func TestScopesNeedAYesOfTheirOwn(t *testing.T) {
	r, popup := Asking(t)
	s, a := NewSite(t), r.Agent(t, ScriptAndStateGrant())
	origin, page := s.OriginOf("a.test"), s.Page("<title>Shop</title>")
	title, headers := Obj{"expression": "document.title"}, Obj{"domain": origin, "headers": Obj{"X-Team": "blue"}}

	t.Log("one yes answers the question about the site too")
	WantIn(t, a.Fails(action.CodeApprovalPending, "set_headers", headers).Text("error"), "sign-in", origin)
	popup.Shows(t, "#requests", "signed in as you")
	popup.WaitFor(t, `await chrome.action.getBadgeText({}) === "?"`)
	awaitNotifications(t, popup, 1)
	checkLayout(t, popup, "state-request")
	popup.AnswerScope(t, "state", origin, "always")
	a.Do("wait", Obj{"person": true})
	a.Do("set_headers", headers)
	a.Open(page)

	t.Log("neither another scope, a yes to the site nor the switch stands in")
	popup.AllowAhead(t, origin)
	a.Fails(action.CodeApprovalPending, "evaluate", title)
	popup.TellWorker(t, `{type: "setOptions", asking: false}`)
	WantEqual(t, popup.StateOf(t, "requests.length"), 1)
	a.Fails(action.CodeApprovalPending, "evaluate", title)
	popup.Shows(t, "#requests", "passwords")
	checkLayout(t, popup, "script-request")
	popup.AnswerScope(t, "script", origin, "no")
	a.Fails(action.CodeDenied, "evaluate", title)
	a.Snapshot()

	t.Log("answers are listed and withdrawn one by one")
	popup.Click(t, "#view-sites")
	popup.Shows(t, "#answers", "Denied scripts")
	checkLayout(t, popup, "scope-answers")
	popup.ClickAway(t, `#answers [data-scope=script] button`)
	a.Fails(action.CodeApprovalPending, "evaluate", title)
	popup.AnswerScope(t, "script", origin, "session")
	WantEqual(t, a.Do("evaluate", title).Text("result.value"), "Shop")
	echo := echoHeaders(s)
	a.Do("navigate", Obj{"url": s.URL("a.test" + echo)})
	WantIn(t, a.VisibleText(), "team=blue")
	popup.ClickAway(t, `#answers [data-scope=state] button`)
	a.Do("navigate", Obj{"history": "reload"})
	WantIn(t, a.VisibleText(), "team=;")
	a.Fails(action.CodeApprovalPending, "set_headers", headers)

	Eventually(t, "the audit log has the answers", func() bool { return r.AuditContains(`"state:always"`) && r.AuditContains(`"script:no"`) })
}
