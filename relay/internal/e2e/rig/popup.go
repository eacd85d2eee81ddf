package rig

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/relaytest"
)

const WorkerState = `(await chrome.runtime.sendMessage({type: "state"})).value`

// A Popup is the popup, open in a tab. There, "this tab" is the web page that was in front last.
type Popup struct{ *Page }

func (p Popup) AwaitLinkStatus(t testing.TB, status, detail string) {
	t.Helper()
	p.Call(t, "Page.bringToFront", nil, nil)
	p.WaitFor(t, fmt.Sprintf(`document.querySelector("#status").dataset.status === %q &&
		document.querySelector("#status-detail").textContent.includes(%q)`, status, detail))
}

func (p Popup) TellWorker(t testing.TB, request string) {
	t.Helper()
	WantIn(t, fmt.Sprint(p.Eval(t, "chrome.runtime.sendMessage("+request+")")), "ok:true")
}

func (p Popup) AllowAhead(t testing.TB, origin string) {
	t.Helper()
	p.TellWorker(t, fmt.Sprintf(`{type: "setAnswer", site: %q, allow: true}`, origin))
}

func (p Popup) StateOf(t testing.TB, path string) any {
	t.Helper()
	return p.Eval(t, "(async () => "+WorkerState+"."+path+")()")
}

func (p Popup) AwaitRequests(t testing.TB, count int) {
	t.Helper()
	p.WaitFor(t, fmt.Sprintf(`document.querySelectorAll("#requests > li").length === %d`, count))
}

// ClickAway presses a button that goes away once the worker has done what it asks.
func (p Popup) ClickAway(t testing.TB, selector string) {
	t.Helper()
	p.Click(t, selector)
	p.WaitFor(t, fmt.Sprintf("!document.querySelector(%q)?.checkVisibility()", selector))
}

func (p Popup) AnswerRequest(t testing.TB, origin, answer string) {
	t.Helper()
	p.ClickAway(t, fmt.Sprintf(`#requests [data-site=%q] .answer-%s`, origin, answer))
}

// CardOf gives a selector for the session's card.
func (p Popup) CardOf(t testing.TB, a *Agent) string {
	t.Helper()
	card := fmt.Sprintf(`.session:has([title=%q]) `, a.SessionID)
	p.WaitFor(t, fmt.Sprintf("document.querySelector(%q)", card))
	return card
}

// RevokeSession also pauses the browser's new sessions, until the test ends.
func (p Popup) RevokeSession(t testing.TB, a *Agent) {
	t.Helper()
	t.Cleanup(func() { p.TellWorker(t, `{type: "setOptions", pauseNew: false}`) })
	card := p.CardOf(t, a)
	p.Click(t, card+".revoke")
	p.ClickAway(t, card+".revoke-confirm")
}

// ChromeTabAt is an expression for the extension's pages.
func ChromeTabAt(url string) string {
	return fmt.Sprintf("(await chrome.tabs.query({})).find(tab => tab.url === %q)", url)
}

// WithTabAt runs an expression in the popup, in which tab is Chrome's tab at the address.
func (p *Page) WithTabAt(t testing.TB, url, expression string) any {
	t.Helper()
	return p.Eval(t, "(async () => { const tab = "+ChromeTabAt(url)+"; return "+expression+" })()")
}

// TellAboutTab sends the popup's "share" (with the next agent) or "unshare".
func (p Popup) TellAboutTab(t testing.TB, request, url string) {
	t.Helper()
	answer := p.WithTabAt(t, url, fmt.Sprintf("chrome.runtime.sendMessage({type: %q, tabId: tab.id, session: null})", request))
	WantIn(t, fmt.Sprint(answer), "ok:true")
}

func (p Popup) SubmitPairing(t testing.TB, address, code string) {
	t.Helper()
	p.Click(t, "#view-connection")
	p.Fill(t, "#relay-address", address)
	p.Fill(t, "#pairing-code", code)
	p.Click(t, "#pair")
}

// AwaitPaired also waits for the popup to leave the form, so that a later click finds its view.
func (p Popup) AwaitPaired(t testing.TB) {
	t.Helper()
	p.AwaitLinkStatus(t, "connected", "")
	p.WaitFor(t, `document.querySelector("#agents").checkVisibility()`)
}

func (p Popup) SaveAllowlist(t testing.TB, text string) {
	t.Helper()
	p.Click(t, "#view-allowlist")
	p.Fill(t, "#allowlist-text", text)
	p.Click(t, "#allowlist-save")
	p.WaitFor(t, fmt.Sprintf(`(await chrome.runtime.sendMessage({type: "state"})).value.allowlistRaw === %q`, text))
}

// AllowScope gets the person asked about a scope on a site, and says yes for this session.
// For "script", the session's current tab must be on that site.
func (r *Rig) AllowScope(t testing.TB, a *Agent, scope, address string) {
	t.Helper()
	if r.Browser == nil {
		return
	}
	name, payload := "set_headers", Obj{"domain": address, "headers": Obj{}}
	if scope == "script" {
		name, payload = "evaluate", Obj{"expression": "0"}
	}
	if a.Try(name, payload).Get("success") == true {
		return
	}
	a.Fails(action.CodeApprovalPending, name, payload)
	popup := r.OpenPopup(t)
	defer popup.Close(t)
	popup.AnswerScope(t, scope, address, "session")
}

func (p Popup) AnswerScope(t testing.TB, scope, address, answer string) {
	t.Helper()
	site := relaytest.Must(url.Parse(address))
	p.ClickAway(t, fmt.Sprintf(`#requests [data-site="%s://%s"][data-scope=%q] .answer-%s`, site.Scheme, site.Host, scope, answer))
}
