package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/relayd/relayd/allowlist"
	"github.com/relayd/relayd/relay"
	"github.com/relayd/relayd/relay/action"
)

// An entry that names a host stands in for a yes, and this list names none.
const listNamingNoHost = "http://"

func newAskingRig(t testing.TB, options browserOptions) *rig {
	t.Helper()
	r := newPairedRig(t, options)
	popup := r.openPopup(t)
	defer popup.close(t)
	popup.saveAllowlist(t, listNamingNoHost)
	return r
}

var sharedAskingRig = shared(func(t testing.TB) *rig { return newAskingRig(t, browserOptions{}) })

// askingRig forgets the person's answers and switches when the test ends.
func askingRig(t testing.TB) (*rig, popupPage) {
	t.Helper()
	r := sharedAskingRig(t)
	popup := popupPage{r.openPopup(t)}
	t.Cleanup(func() {
		popup.tellWorker(t, `{type: "setOptions", asking: true, readActive: false}`)
		popup.eval(t, `(async () => { for (const {site, session, scope} of `+workerState+`.answers)
			await chrome.runtime.sendMessage({type: "withdraw", site, session, scope}) })()`)
	})
	popup.awaitRequests(t, 0)
	return r, popup
}

func (s *site) originOf(host string) string { return strings.TrimSuffix(s.url(host), "/") }

func (p popupPage) tellWorker(t testing.TB, request string) {
	t.Helper()
	wantIn(t, fmt.Sprint(p.eval(t, "chrome.runtime.sendMessage("+request+")")), "ok:true")
}

func (p popupPage) allowAhead(t testing.TB, origin string) {
	t.Helper()
	p.tellWorker(t, fmt.Sprintf(`{type: "setAnswer", site: %q, allow: true}`, origin))
}

func (p popupPage) stateOf(t testing.TB, path string) any {
	t.Helper()
	return p.eval(t, "(async () => "+workerState+"."+path+")()")
}

func (p popupPage) awaitRequests(t testing.TB, count int) {
	t.Helper()
	p.waitFor(t, fmt.Sprintf(`document.querySelectorAll("#requests > li").length === %d`, count))
}

func (p popupPage) awaitNotifications(t testing.TB, count int) {
	t.Helper()
	p.waitFor(t, fmt.Sprintf(`Object.keys(await chrome.notifications.getAll()).length === %d`, count))
}

// clickAway presses a button that goes away once the worker has done what it asks.
func (p popupPage) clickAway(t testing.TB, selector string) {
	t.Helper()
	p.click(t, selector)
	p.waitFor(t, fmt.Sprintf("!document.querySelector(%q)?.checkVisibility()", selector))
}

func (p popupPage) answerRequest(t testing.TB, origin, answer string) {
	t.Helper()
	p.clickAway(t, fmt.Sprintf(`#requests [data-site=%q] .answer-%s`, origin, answer))
}

func (p popupPage) flip(t testing.TB, selector string, on bool) {
	t.Helper()
	p.click(t, "#view-sites")
	p.click(t, selector)
	p.waitFor(t, fmt.Sprintf(`document.querySelector(%q).ariaChecked === "%t"`, selector, on))
}

func (a *agent) meanwhile(name string, parts ...obj) <-chan reply {
	answer := make(chan reply, 1)
	go func() { answer <- a.try(name, parts...) }()
	return answer
}

func TestConsentIsAskedForAndALateAnswerCounts(t *testing.T) {
	r, popup := askingRig(t)
	s, a := newSite(t), r.agent(t, action.TokenRequest{Name: "research"})
	origin, first := s.originOf("a.test"), obj{"url": s.serve("/first", "First")}
	wantIn(t, a.fails(action.CodeApprovalPending, "open_tab", first).text("error"), origin)
	popup.shows(t, "#requests", origin)
	popup.shows(t, "#requests", "research")
	popup.waitFor(t, `await chrome.action.getBadgeText({}) === "?"`)
	popup.awaitNotifications(t, 1)
	popup.look(t, "request")

	t.Log("no answer is not a no, and asking again makes no second prompt")
	wantNotIn(t, a.try("wait", obj{"person": true}, obj{"timeout_ms": 200}).raw, `"success":true`, `"denied"`)
	a.fails(action.CodeApprovalPending, "navigate", first)
	wantEqual(t, popup.stateOf(t, "requests.length"), 1)
	wantEqual(t, s.received(""), []string{})

	waited := a.meanwhile("wait", obj{"person": true})
	popup.answerRequest(t, origin, "session")
	wantIn(t, (<-waited).raw, `"success":true`)
	popup.awaitNotifications(t, 0)
	popup.hasBadge(t, "on", "connected")
	a.open(s.page("Second"))
	wantEqual(t, a.visibleText(), "Second")
	wantEqual(t, s.received("a.test/first"), []string{})
	wantEqual(t, len(a.do("list_tabs").list("result.tabs")), 1)

	t.Log("the yes is not for a namesake, and its no is not for the first")
	other := r.agent(t, action.TokenRequest{Name: "research"})
	other.fails(action.CodeApprovalPending, "open_tab", first)
	popup.answerRequest(t, origin, "no")
	other.fails(action.CodeDenied, "open_tab", first)
	wantEqual(t, popup.stateOf(t, "requests.length"), 0)
	wantEqual(t, s.received("a.test/first"), []string{})
	wantEqual(t, a.visibleText(), "Second")
}

func TestConsentForGoodOutlivesBrowserAndDaemon(t *testing.T) {
	t.Parallel()
	profile := browserOptions{profile: t.TempDir()}
	r, s := newAskingRig(t, profile), newSite(t)
	url := s.page("Known")
	r.agent(t).fails(action.CodeApprovalPending, "open_tab", obj{"url": url})
	popupPage{r.openPopup(t)}.answerRequest(t, s.originOf("a.test"), "always")
	work := func() {
		a := r.agent(t)
		a.open(url)
		for range 50 {
			wantEqual(t, a.visibleText(), "Known")
		}
		wantEqual(t, popupPage{r.openPopup(t)}.stateOf(t, "requests.length"), 0)
	}
	work()
	check(t, r.Close())
	r.bounceDaemon(t)
	r.browser = startBrowser(t, profile)
	r.awaitLinkCount(t, 1)
	work()
}

func TestConsentAheadOfTimeWithdrawnAndTurnedOff(t *testing.T) {
	r, popup := askingRig(t)
	s, a := newSite(t), r.agent(t)
	allowed, denied := s.originOf("a.test"), s.originOf("c.test")
	url := s.serve("/notes", "Notes")
	popup.click(t, "#view-sites")
	popup.fill(t, "#answer-site", " "+strings.ToUpper(url)+"?x=1 ")
	popup.click(t, "#answer-allow")
	popup.shows(t, "#answers", allowed)
	popup.fill(t, "#answer-site", denied)
	popup.click(t, "#answer-deny")
	popup.shows(t, "#answers", denied)
	popup.look(t, "sites")
	for typed, problem := range map[string]string{"ftp://c.test": "ftp", "*.c.test": "one site"} {
		popup.fill(t, "#answer-site", typed)
		popup.click(t, "#answer-deny")
		popup.shows(t, "#sites-message", problem)
		wantEqual(t, popup.property(t, "#answer-site", "value"), typed)
	}

	a.open(url)
	a.fails(action.CodeDenied, "open_tab", obj{"url": denied})
	popup.clickAway(t, fmt.Sprintf(`#answers [data-site=%q] button`, allowed))
	for _, name := range []string{"snapshot", "send_page_snapshot", "screenshot"} {
		wantNotIn(t, a.fails(action.CodeApprovalPending, name).raw, "Notes")
	}
	a.fails(action.CodeApprovalPending, "press", obj{"key": "Enter"})

	// The request moves the switch when it is drawn, and a switch that has just moved takes no click.
	popup.awaitRequests(t, 1)
	popup.flip(t, "#asking", false)
	popup.awaitRequests(t, 0)
	wantEqual(t, a.visibleText(), "Notes")
	a.fails(action.CodeDenied, "open_tab", obj{"url": denied})
	wantEqual(t, s.received("c.test"), []string{})
}

func TestConsentCanOnlyComeFromThePerson(t *testing.T) {
	r, popup := askingRig(t)
	s, a := newSite(t), r.agent(t)
	url, wanted := s.page("Known"), s.originOf("c.test")
	popup.allowAhead(t, url)
	a.open(url)
	a.fails(action.CodeApprovalPending, "open_tab", obj{"url": wanted})

	t.Log("a script's click")
	popup.call(t, "Page.bringToFront", nil, nil)
	popup.waitFor(t, `document.querySelector("#requests .answer-always").ariaDisabled === null`)
	wantEqual(t, popup.eval(t, `document.activeElement.matches(".grant")`), false)
	popup.eval(t, `document.querySelectorAll(".grant").forEach(button => button.click())`)

	t.Log("a real click on a button that has just moved")
	popup.eval(t, `addEventListener("mouseup", () => document.querySelector("header").style.paddingTop = "17px", {once: true})`)
	// Once only, since click would try again after the button had settled.
	box := popup.eval(t, `document.querySelector("#requests .answer-always").getBoundingClientRect().toJSON()`).(obj)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		popup.call(t, "Input.dispatchMouseEvent", obj{"type": kind, "x": box["x"].(float64) + 8, "y": box["y"].(float64) + 8, "button": "left", "clickCount": 1}, nil)
	}

	t.Log("messages from a page, and from the extension's script in that page")
	answer := fmt.Sprintf(`{type: "answer", session: %q, site: %q, answer: "always"}`, popup.stateOf(t, "requests[0].session"), wanted)
	wantEqual(t, r.find(t, url).eval(t, `postMessage(`+answer+`, "*"), typeof globalThis.chrome?.runtime`), "undefined")
	wantEqual(t, popup.withTabAt(t, url, `(await chrome.scripting.executeScript({target: {tabId: tab.id},
		func: () => chrome.runtime.sendMessage(`+answer+`).then(reply => reply ?? "unanswered", () => "unanswered")}))[0].result`), "unanswered")

	t.Log("the extension's own pages")
	for _, name := range []string{"open_tab", "navigate"} {
		for _, prefix := range []string{"", "view-source:"} {
			wantIn(t, a.try(name, obj{"url": prefix + extensionOrigin + "/popup/popup.html"}).text("error"), "http")
		}
	}
	a.do("navigate", obj{"url": s.page(`<a href="` + extensionOrigin + `/popup/popup.html">Go</a>`)})
	wantNotIn(t, a.try("click", obj{"selector": "a"}).raw+a.try("snapshot").raw, "For this session")

	wantEqual(t, popup.stateOf(t, "answers.map(answer => answer.site)"), []string{s.originOf("a.test")})
	a.fails(action.CodeApprovalPending, "open_tab", obj{"url": wanted})
	wantEqual(t, s.received("c.test"), []string{})
}

func TestConsentWithholdsAFrameUntilItsSiteHasAYes(t *testing.T) {
	r, popup := askingRig(t)
	s, a := newSite(t), r.agent(t)
	s.serve("/inner", "<button>Framed words</button>")
	popup.allowAhead(t, s.originOf("a.test"))
	a.open(s.page(`Outer<iframe src="http://c.test:PORT/inner"></iframe>`))
	wantIn(t, a.snapshot(), "Outer", "withheld")
	for _, name := range []string{"snapshot", "read_page", "send_page_snapshot"} {
		wantNotIn(t, a.do(name).raw, "Framed words")
	}
	popup.allowAhead(t, s.originOf("c.test"))
	wantIn(t, a.snapshot(), "Framed words")
}

func TestConsentShowsALongSiteWholeInTheNotificationsWindow(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(o *relay.Options) { o.Allowlist = must(allowlist.Parse(listNamingNoHost)) })
	r.browser = startBrowser(t, browserOptions{})
	r.pair(t, r.browser, "")
	first := r.openPopup(t)
	first.saveAllowlist(t, listNamingNoHost)
	first.close(t)
	origin := newSite(t).originOf("accounts.example.com." + strings.Repeat(strings.Repeat("w", 50)+".", 4) + "test")
	r.agent(t, action.TokenRequest{Name: strings.Repeat("long name ", 6)}).fails(action.CodeApprovalPending, "open_tab", obj{"url": origin})

	// The protocol cannot click a notification, so this raises the event that a click raises.
	worker := r.find(t, extensionOrigin+"/background/main.js")
	worker.waitFor(t, `Object.keys(await chrome.notifications.getAll()).length`)
	worker.eval(t, `chrome.notifications.getAll().then(all => chrome.notifications.onClicked.dispatch(Object.keys(all)[0]))`)
	popup := popupPage{r.find(t, extensionOrigin+"/popup/popup.html")}
	popup.shows(t, "#requests .site", origin)
	popup.photograph(t, "popup-window")
	wantEqual(t, popup.eval(t, `[".site", ".answer-session", "#stop-all"].filter(selector => {
		const element = document.querySelector(selector), {right, bottom} = element.getBoundingClientRect();
		return element.scrollWidth > element.clientWidth || document.elementFromPoint(right - 5, bottom - 5) !== element;
	})`), []string{})
	popup.look(t, "long-site")
}

func TestConsentToReadTheActiveTab(t *testing.T) {
	r, popup := askingRig(t)
	s, a := newSite(t), r.agent(t)
	active, url := obj{"tab_id": "active"}, s.serve("/mine", `<button onclick="this.remove()">My own page</button>`)
	mine := r.openTab(t, url)
	a.fails(action.CodeForbidden, "snapshot", nil, active)

	popup.flip(t, "#read-active", true)
	mine.call(t, "Page.bringToFront", nil, nil)
	wantNotIn(t, a.fails(action.CodeApprovalPending, "snapshot", nil, active).raw, "My own page")
	popup.answerRequest(t, s.originOf("a.test"), "session")
	mine.call(t, "Page.bringToFront", nil, nil)
	for _, name := range []string{"snapshot", "read_page", "send_page_snapshot"} {
		wantIn(t, a.do(name, nil, active).raw, "My own page")
	}
	for name, payload := range map[string]obj{
		"click": {"selector": "button"}, "navigate": {"history": "reload"}, "close_tab": nil, "select_tab": nil,
		"ask_person": {"message": "Give me this tab"},
	} {
		a.fails(action.CodeForbidden, name, payload, active)
	}
	wantEqual(t, mine.eval(t, "document.body.innerText"), "My own page")
	wantEqual(t, len(a.do("list_tabs").list("result.tabs")), 0)

	for _, offTheList := range []string{s.url("b.test/mine"), extensionOrigin + "/popup/popup.html"} {
		r.openTab(t, offTheList)
		wantNotIn(t, a.try("snapshot", nil, active).raw, `"success":true`, "My own page", "/mine")
	}
	wantEqual(t, popup.stateOf(t, "requests.length"), 0)
}
