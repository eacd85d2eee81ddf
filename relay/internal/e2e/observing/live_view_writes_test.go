package observing

import (
	"fmt"
	"testing"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
)

const notePage = `<title>Notes</title><h1>Notes</h1><form method=post action=/notes>
<input type=hidden name=folder value=unseen-folder><label>Note <input name=note value="<b>Buy milk</b>"></label><button>Next</button></form>`

func submitNote(a *Agent, url string) {
	a.T.Helper()
	a.Open(url)
	a.Fails(action.CodeWriteHeld, "click", Obj{"selector": "button"})
}

func TestLiveViewAnswersAWriteInTheManagedBrowser(t *testing.T) {
	r, s := Managed(t), NewSite(t)
	a, url := r.Agent(t, action.TokenRequest{Name: "note taker", Writes: action.WritesAsk}), s.Page(notePage)
	s.Serve("/notes", "Saved")
	v := openLiveView(t, r, "note taker")
	submitNote(a, url)
	v.reads(".write-fields", "<b>Buy milk</b>")
	v.WaitFor(t, `document.title.startsWith("An agent needs you") && document.querySelector("#mine .write-enlarge img").naturalWidth > 0`)
	v.SaveScreenshot(t, "live-view-write-managed")
	v.Click(t, "#mine .write-always")
	a.Do("wait", Obj{"person": true})
	WantEqual(t, len(s.Received("a.test/notes")), 1)

	v.reads(".standing", "POST /notes")
	v.SaveScreenshot(t, "live-view-standing")
	v.Click(t, "#mine .standing button")
	v.WaitFor(t, `document.querySelector("#mine .standing").hidden`)
	submitNote(a, url)
	v.Click(t, "#mine .write-no")
	a.Fails(action.CodeWriteDenied, "wait", Obj{"person": true})
	WantEqual(t, len(s.Received("a.test/notes")), 1)
}

func TestLiveViewOnlyRefusesAWriteInAUsersBrowser(t *testing.T) {
	r, s := Headless(t), NewSite(t)
	a, url := r.Agent(t, action.TokenRequest{Name: "note keeper"}), s.Page(notePage)
	popup := r.SetWriteMode(t, url, "ask")
	submitNote(a, url)
	v := openLiveView(t, r, "note keeper")
	v.reads(".write-note", "takes no yes from this page")
	v.reads(".write-fields", "Note")
	WantNotIn(t, v.Property(t, "#mine", "innerHTML"), "unseen-folder", "Buy milk", "write-once", "write-always", "data:image")
	v.SaveScreenshot(t, "live-view-write-paired")

	question := popup.AwaitWriteQuestion(t, a)
	v.Eval(t, fmt.Sprintf(`import("/watch/connection.js").then(({send}) => send({op: "answer_write", session: %q, question: %q, revision: %d, answer: "once"}))`,
		popup.StateOf(t, "writeQuestions[0].session"), question.ID, question.Revision))
	v.reads(".message", "takes only a no")
	v.Click(t, "#mine .write-no")
	a.Fails(action.CodeWriteDenied, "wait", Obj{"person": true})
	WantEqual(t, len(s.Received("a.test/notes")), 0)
}
