package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

// cardOf gives a selector for the session's card.
func (p popupPage) cardOf(t testing.TB, a *agent) string {
	t.Helper()
	card := fmt.Sprintf(`.session:has([title=%q]) `, a.SessionID)
	p.waitFor(t, fmt.Sprintf("document.querySelector(%q)", card))
	return card
}

func (p popupPage) revokeSession(t testing.TB, a *agent) {
	t.Helper()
	card := p.cardOf(t, a)
	p.click(t, card+".revoke")
	p.clickAway(t, card+".revoke-confirm")
}

// isHeld checks that the session can neither read nor act.
func (a *agent) isHeld(url string) {
	a.t.Helper()
	for name, payload := range map[string]obj{
		"snapshot": nil, "screenshot": nil, "send_page_snapshot": nil, "list_tabs": nil, "close_tab": nil,
		"wait": {"text": "a"}, "press": {"key": "Enter"}, "open_tab": {"url": url}, "navigate": {"url": url},
		"ask_person": {"message": "Let me go"},
	} {
		a.fails(action.CodePaused, name, payload)
	}
}

// agentAtWork has a yes for a.test, and a tab there.
func agentAtWork(t testing.TB, r *rig, popup popupPage, name, url string) *agent {
	t.Helper()
	popup.allowAhead(t, url)
	a := r.agent(t, action.TokenRequest{Name: name})
	a.open(url)
	return a
}

func TestControlPausesResumesAndRevokesOneSession(t *testing.T) {
	r, popup := askingRig(t)
	s := newSite(t)
	a := agentAtWork(t, r, popup, "research", s.page("<title>Quarterly report</title>Sales are up"))
	other := agentAtWork(t, r, popup, "release notes", s.page("<title>Changelog</title>Other"))
	a.fails(action.CodeNoMatch, "click", obj{"selector": "#none"})
	card := popup.cardOf(t, a)
	popup.shows(t, card+".session-recent li", "no_match")
	wantIn(t, popup.property(t, card, "textContent"), "act, navigate, read", "Quarterly report", "open_tab", "a.test")

	popup.clickAway(t, card+".pause")
	popup.shows(t, card, "Paused")
	popup.look(t, "paused")
	a.isHeld(s.url("a.test/unsent"))
	wantEqual(t, other.visibleText(), "Other")
	// New rows move Resume, so the last must be drawn before the click.
	popup.shows(t, popup.cardOf(t, other)+".session-recent", "send_page_snapshot")
	popup.clickAway(t, card+".resume")
	wantEqual(t, a.visibleText(), "Sales are up")
	wantEqual(t, s.received("a.test/unsent"), []string{})

	popup.revokeSession(t, a)
	eventually(t, "the token is refused", func() bool { return a.try("snapshot").status == http.StatusUnauthorized })
	wantEqual(t, other.visibleText(), "Other")
	r.find(t, s.url("a.test/page1")).close(t)
}

func TestControlRevokesWhileTheDaemonIsDown(t *testing.T) {
	t.Parallel()
	r, s := newPairedRig(t, browserOptions{}), newSite(t)
	a, popup := r.agent(t), popupPage{r.openPopup(t)}
	a.open(s.page("Private"))
	r.daemon.Close()
	popup.awaitLinkStatus(t, "down", "relayd serve")
	popup.revokeSession(t, a)
	r.endWorker(t)
	popup.waitFor(t, workerState+`.link.status === "down"`)
	r.startDaemon(t)
	eventually(t, "the token is refused", func() bool {
		answer := a.try("open_tab", obj{"url": s.url("a.test/unsent")})
		return answer.status == http.StatusUnauthorized
	})
	wantEqual(t, s.received("a.test/unsent"), []string{})
	wantNotIn(t, fmt.Sprint(must(r.owner.Sessions(context.Background()))), a.SessionID)
}

func TestControlStopsAllUntilThePersonResumes(t *testing.T) {
	r, popup := askingRig(t)
	t.Cleanup(func() { popup.tellWorker(t, `{type: "resumeAll"}`) })
	s := newSite(t)
	s.HandleFunc("/slow", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	url := s.page("<title>Quarterly report</title>Working")
	a, loader := agentAtWork(t, r, popup, "research", url), r.agent(t)
	popup.shows(t, "#stop-shortcut", "+")
	inFlight := loader.meanwhile("open_tab", obj{"url": s.url("a.test/slow")})
	eventually(t, "the call is under way", func() bool { return len(s.received("a.test/slow")) > 0 })

	popup.click(t, "#view-try")
	popup.clickAway(t, "#stop-all")
	popup.hasFocusOn(t, "stopped-note")
	wantIn(t, (<-inFlight).raw, `"code":"paused"`)
	popup.click(t, "#view-agents")
	popup.look(t, "stopped")
	a.isHeld(s.url("a.test/unsent"))

	r.endWorker(t)
	popup.waitFor(t, workerState+`.link.status === "connected"`)
	newcomer := r.agent(t)
	newcomer.isHeld(s.url("a.test/unsent"))
	a.fails(action.CodePaused, "snapshot")
	wantEqual(t, s.received("a.test/unsent"), []string{})

	popup.clickAway(t, "#resume-all")
	wantEqual(t, a.visibleText(), "Working")
	newcomer.open(url)
}

func TestControlTellsTheDebuggerBarFromAClosedTab(t *testing.T) {
	r, popup := askingRig(t)
	t.Cleanup(func() { popup.tellWorker(t, `{type: "resumeAll"}`) })
	s := newSite(t)
	closed, url := s.page(pressCounterPage), s.page(pressCounterPage)
	a := agentAtWork(t, r, popup, "research", closed)
	a.pressesCounter("Pressed 1")
	r.find(t, closed).close(t)
	eventually(t, "the tab is gone", func() bool { return len(a.do("list_tabs").list("result.tabs")) == 0 })
	a.open(url)
	a.pressesCounter("Pressed 1")

	// The protocol cannot press the browser's own bar, so this raises the event that its Cancel raises.
	worker := r.find(t, extensionOrigin+"/background/main.js")
	worker.withTabAt(t, url, `chrome.debugger.detach({tabId: tab.id}).then(() =>
		void chrome.debugger.onDetach.dispatch({tabId: tab.id}, "canceled_by_user"))`)
	check(t, r.try("", "Target.detachFromTarget", obj{"sessionId": worker.session}, nil))
	popup.shows(t, "#stopped-note", "All agents are stopped")
	a.fails(action.CodePaused, "click", obj{"selector": "button"})
	popup.clickAway(t, "#resume-all")
	wantEqual(t, a.do("click", obj{"selector": "button"}).get("result.synthetic"), nil)
	a.do("wait", obj{"text": "Pressed 2"})
}

func TestTakeOverLetsThePersonSignInElsewhere(t *testing.T) {
	const code, words = "493817", `Please sign in. <b>The code</b> is on your phone.`
	r, popup := askingRig(t)
	s := newSite(t)
	s.serve("/sign-in", `<form action="http://a.test:PORT/account" method=post><input id=pass><button>Go on</button></form>`)
	s.serve("/account", `<title>Account</title><input id=code autocomplete=one-time-code aria-label=Code>
		<button onclick="this.outerHTML = '<h1>Welcome back</h1>'">Check</button>`)
	url := s.page(`<title>Shop</title><a href="http://b.test:PORT/sign-in">Sign in</a>`)
	a := agentAtWork(t, r, popup, "shopping", url)
	a.do("ask_person", obj{"message": words})
	popup.waitFor(t, chromeTabAt(url)+".active")
	popup.shows(t, "#take-overs blockquote", words)
	popup.awaitNotifications(t, 1)
	popup.look(t, "take-over")
	a.isHeld(url)
	wantNotIn(t, a.try("wait", obj{"person": true}, obj{"timeout_ms": 200}).raw, `"success":true`)

	tab := r.find(t, url)
	tab.click(t, "a")
	tab.fill(t, "#pass", "made-up")
	wantNotIn(t, a.fails(action.CodePaused, "snapshot").raw, "b.test")
	tab.click(t, "form button")
	tab.fill(t, "#code", code)
	tab.click(t, "button")
	wantNotIn(t, a.fails(action.CodePaused, "snapshot").raw, "Account")

	popup.shows(t, "#take-overs", "Account")
	waited := a.meanwhile("wait", obj{"person": true})
	popup.clickAway(t, ".hand-back")
	back := <-waited
	events := back.list("events")
	at := slices.IndexFunc(events, func(event any) bool { return event.(obj)["type"] == "hand_back" })
	wantIn(t, back.raw, `"success":true`)
	wantEqual(t, back.text(fmt.Sprintf("events.%d.hand_back.url", max(at, 0))), s.url("a.test/account"))
	wantIn(t, fmt.Sprint(events), "Welcome back")
	wantNotIn(t, back.raw+a.snapshot(), code, "b.test")
	popup.awaitNotifications(t, 0)

	t.Log("the rules hold again")
	a.do("navigate", obj{"url": url})
	a.try("click", obj{"selector": "a"})
	wantEqual(t, len(s.received("b.test/sign-in")), 1)
}

func TestTakeOverEndingOffTheListLetsTheTabGo(t *testing.T) {
	r, popup := askingRig(t)
	s := newSite(t)
	s.serve("/inbox", "<title>Private inbox</title><h1>Private mail</h1>")
	url := s.page(`<a href="http://b.test:PORT/inbox">Mail</a>`)
	a := agentAtWork(t, r, popup, "shopping", url)
	a.do("ask_person", obj{"message": strings.Repeat("Find the code. ", 33)})
	tab := r.find(t, url)
	defer tab.close(t)
	tab.click(t, "a")
	popup.shows(t, "#take-overs", "Private inbox")
	popup.look(t, "take-over-long")
	popup.clickAway(t, ".hand-back")

	after := a.fails(action.CodeNoTab, "snapshot").raw
	wantIn(t, after, `"closed"`)
	wantNotIn(t, after, "Private", "inbox")
	wantEqual(t, tab.eval(t, "document.body.innerText"), "Private mail")
}

func TestVersion1OversightRecordsStillLoad(t *testing.T) {
	t.Parallel()
	r, url := newPairedRig(t, browserOptions{}), newSite(t).page("<button>Go</button>")
	a, revoked, popup := r.agent(t), r.agent(t), popupPage{r.openPopup(t)}
	tab := a.open(url)
	keyOf := func(a *agent) string {
		popup.cardOf(t, a)
		return popup.stateOf(t, fmt.Sprintf("sessions.find(session => session.id === %q).key", a.SessionID)).(string)
	}
	// The sample's sessions and tab are replaced with live ones.
	sample := strings.NewReplacer("made-up-key", keyOf(a), "revoked-key", keyOf(revoked), `"t7"`, `"`+tab+`"`).
		Replace(string(must(os.ReadFile("testdata/oversight-records-v1.json"))))
	r.daemon.Close()
	popup.awaitLinkStatus(t, "down", "relayd serve")
	popup.eval(t, "chrome.storage.local.set("+sample+")")
	r.endWorker(t)
	popup.waitFor(t, workerState+".stopped")
	wantEqual(t, popup.stateOf(t, "readActive"), true)
	wantEqual(t, popup.stateOf(t, "answers.map(answer => [answer.site, answer.allow])"), "[[http://a.test:8080 true] [http://c.test:8080 false]]")
	popup.shows(t, "#requests", "http://c.test:9090")
	popup.shows(t, "#take-overs", "Please sign in.")
	popup.shows(t, popup.cardOf(t, a), "Paused")

	for _, request := range []string{"resumeAll", "resume", "handBack"} {
		popup.tellWorker(t, fmt.Sprintf("{type: %q, session: %q}", request, keyOf(a)))
	}
	unsent := `(await chrome.storage.local.get()).relaydNotices.unsent.map(notice => notice.what).join()`
	popup.waitFor(t, unsent+` === "consent,resume_all,resume,hand_back"`)
	r.startDaemon(t)
	wantEqual(t, refIn(t, a.snapshot(), "Go"), "e3001")
	popup.waitFor(t, unsent+` === ""`)
	eventually(t, "the revoked token is refused", func() bool { return revoked.try("list_tabs").status == http.StatusUnauthorized })
}
