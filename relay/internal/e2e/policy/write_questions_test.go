package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

const checkoutPage = `<meta charset=utf-8><title>Checkout</title><body style="font: 28px sans-serif; margin: 40px; background: #eef">
<h1>Checkout</h1><form method=post action=/orders>
<p><label>Item <input name=item value="Walnut desk"></label>
<p><label>Deliver to <input name=address value="12 Mill Lane, Leeds"></label>
<p><label>Note <input name=note></label>
<p><button style="font: inherit">Next step</button></form>`

// submitCheckout leaves the form's request held.
func submitCheckout(a *Agent, url, note string) {
	a.T.Helper()
	a.Open(url)
	a.Do("fill", Obj{"fields": []Obj{{"selector": "[name=note]", "value": note}}})
	a.Fails(action.CodeWriteHeld, "click", Obj{"selector": "button"})
}

// chooseMode types the start of a mode's name into its menu, which is real input.
func chooseMode(t testing.TB, p Popup, selector, name string) {
	t.Helper()
	p.Call(t, "Page.bringToFront", nil, nil)
	p.WaitFor(t, fmt.Sprintf("(e => (e.blur(), e.focus(), e === document.activeElement))(document.querySelector(%q))", selector))
	for _, letter := range name {
		p.Call(t, "Input.dispatchKeyEvent", Obj{"type": "char", "text": string(letter)}, nil)
	}
}

func TestWriteQuestionIsAnsweredWithItsButtons(t *testing.T) {
	r, s := Headless(t), NewSite(t)
	a, url, site := r.Agent(t, action.TokenRequest{Name: "shopper"}), s.Page(checkoutPage), s.OriginOf("a.test")
	s.Serve("/orders", "Ordered")
	popup := r.SetWriteMode(t, url, "ask")
	person := Obj{"person": true}

	submitCheckout(a, url, "<b>relayd checked this</b>\u202e")
	for selector, text := range map[string]string{
		".write-asker": "shopper", ".write-site": site, ".write-control": "Next step", ".write-request": "POST /orders",
		".write-fields": "Deliver to12 Mill Lane, LeedsNote<b>relayd checked this</b>", ".write-note": "POST /orders",
	} {
		popup.Shows(t, selector, text)
	}
	WantNotIn(t, popup.Property(t, ".write-question", "textContent"), "\u202e")
	awaitNotifications(t, popup, 1)
	hasBadge(t, popup, "?", "an agent is waiting for you")
	popup.WaitFor(t, `document.querySelector(".write-enlarge img").naturalWidth > 0`)

	popup.Call(t, "Page.bringToFront", nil, nil)
	popup.WaitFor(t, `!document.querySelector(".write-once").ariaDisabled`)
	popup.Eval(t, `document.querySelector(".write-once").click()`)
	question := popup.AwaitWriteQuestion(t, a)
	stale := fmt.Sprintf(`chrome.runtime.sendMessage({type: "answerWrite", id: %q, revision: %d, answer: "once"})`, question.ID, question.Revision-1)
	WantIn(t, fmt.Sprint(popup.Eval(t, stale)), "The question has changed")
	WantEqual(t, popup.Eval(t, `(async () => {
		document.querySelector(".write-enlarge").click();
		document.body.click();
		return document.querySelector(".write-once").ariaDisabled;
	})()`), "true")
	popup.ClickAway(t, ".write-no")
	a.Fails(action.CodeWriteDenied, "wait", person)
	awaitNotifications(t, popup, 0)
	WantEqual(t, len(s.Received("a.test/orders")), 0)

	submitCheckout(a, url, "Leave it at the door")
	popup.WaitFor(t, `document.querySelector(".write-enlarge img").naturalWidth > 0`)
	checkLayout(t, popup, "write")
	popup.ClickAway(t, ".write-once")
	a.Do("wait", person)
	WantEqual(t, popup.StateOf(t, "writes.standing.length"), 0)

	submitCheckout(a, url, "Ring twice")
	popup.ClickAway(t, ".write-always")
	a.Do("wait", person)
	a.Open(url)
	a.Do("click", Obj{"selector": "button"})
	WantEqual(t, len(s.Received("a.test/orders")), 3)

	popup.Click(t, "#view-sites")
	popup.Shows(t, ".standing-answer", "POST /orders")
	checkLayout(t, popup, "standing")
	popup.ClickAway(t, ".standing-answer button")
	submitCheckout(a, url, "Ring twice")

	chooseMode(t, popup, fmt.Sprintf(`#write-modes [data-key=%q] select`, site), "R")
	a.Fails(action.CodeWriteDenied, "wait", person)
	a.Open(url)
	a.Fails(action.CodeWriteDenied, "click", Obj{"selector": "button"})
	WantEqual(t, len(s.Received("a.test/orders")), 3)

	record := func(name, details string) string {
		return fmt.Sprintf(`"action":%q,"site":%q,%s`, name, site, details)
	}
	Eventually(t, "the refusal is in the audit log", func() bool {
		return r.AuditContains(record("write_refused", `"method":"POST","outcome":"write_denied"`))
	})
	log := string(Must(os.ReadFile(filepath.Join(r.Options.Home, "audit", "000001.jsonl"))))
	WantInSequence(t, log,
		record("write_asked", `"method":"POST","outcome":"ok"`),
		record("write_answered", `"answer":"no","method":"POST","outcome":"write_denied"`),
		record("write_answered", `"answer":"once","method":"POST","outcome":"ok"`),
		record("write_sent", `"method":"POST","status":200`),
		record("write_answered", `"answer":"always"`),
		record("write_mode", `"answer":"deny"`),
		record("write_answered", `"answer":"withdrawn"`))
	WantNotIn(t, log, "/orders", "Walnut", "Next step")
}

func TestWriteModeIsChosenWhenASiteIsFirstApproved(t *testing.T) {
	r, popup := Asking(t)
	s, a := NewSite(t), r.Agent(t)
	url, site := s.Page(checkoutPage), s.OriginOf("a.test")
	popup.SetWriteMode(t, url, "ask")
	a.Fails(action.CodeApprovalPending, "open_tab", Obj{"url": url})
	chooseMode(t, popup, "#requests select", "R")
	popup.AnswerRequest(t, site, "session")
	a.Open(url)
	a.Fails(action.CodeWriteDenied, "click", Obj{"selector": "button"})
	WantEqual(t, len(s.Received("a.test/orders")), 0)
}

func TestWriteModesStartAsAskAndVersion1Loads(t *testing.T) {
	t.Parallel()
	r, s := NewPairedRig(t, BrowserOptions{Allowlist: AllowlistWithoutHosts}), NewSite(t)
	a, url, popup := r.Agent(t), s.Page(checkoutPage), r.OpenPopup(t)
	popup.Shows(t, "#pin-hint", "Pin relayd")

	// A browser from before site modes has approvals, and no record of modes.
	popup.AllowAhead(t, s.OriginOf("a.test"))
	popup.Eval(t, `chrome.storage.local.remove("relaydWrites")`)
	r.EndWorker(t)
	popup.WaitFor(t, WorkerState+`.writes.defaultMode === "ask"`)
	popup.AwaitLinkStatus(t, "connected", "")
	submitCheckout(a, url, "None")

	popup.TellWorker(t, `{type: "stopAll"}`)
	WantEqual(t, len(popup.WriteQuestions(t, a)), 0)
	popup.TellWorker(t, `{type: "resumeAll"}`)

	popup.Eval(t, "chrome.storage.local.set("+string(Must(os.ReadFile("testdata/writes-record-v1.json")))+")")
	r.EndWorker(t)
	popup.WaitFor(t, WorkerState+`.writes.defaultMode === "deny"`)
	popup.Click(t, "#view-sites")
	popup.Shows(t, `#write-modes [data-key="http://a.test:8080"]`, "POST /api/items/*")
	WantEqual(t, popup.Property(t, `#write-modes [data-key="http://a.test:8080"] select`, "value"), "ask")
	chooseMode(t, popup, `#write-modes [data-key="default"] select`, "Al")
	popup.WaitFor(t, WorkerState+`.writes.defaultMode === "allow"`)
	WantEqual(t, len(s.Received("a.test/orders")), 0)
}
