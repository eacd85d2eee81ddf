package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

const pressCounterPage = `<button onclick="requestAnimationFrame(() => this.textContent = 'Pressed ' + ++n)">Go</button><input><script>let n = 0</script>`

// chromeTabAt is an expression for the extension's pages.
func chromeTabAt(url string) string {
	return fmt.Sprintf("(await chrome.tabs.query({})).find(tab => tab.url === %q)", url)
}

// withTabAt runs an expression in the popup, in which tab is Chrome's tab at the address.
func (p *page) withTabAt(t testing.TB, url, expression string) any {
	t.Helper()
	return p.eval(t, "(async () => { const tab = "+chromeTabAt(url)+"; return "+expression+" })()")
}

// tellAboutTab sends the popup's "share" (with the next agent) or "unshare".
func (p *page) tellAboutTab(t testing.TB, request, url string) {
	t.Helper()
	answer := p.withTabAt(t, url, fmt.Sprintf("chrome.runtime.sendMessage({type: %q, tabId: tab.id, session: null})", request))
	wantIn(t, fmt.Sprint(answer), "ok:true")
}

func (a *agent) pressesCounter(want string) {
	a.t.Helper()
	a.do("click", obj{"selector": "button"})
	a.do("wait", obj{"text": want})
}

func TestTabGroupsCarryTheSessionsName(t *testing.T) {
	r, s := headedRig(t), newSite(t)
	popup := r.openPopup(t)
	a, twin := r.agent(t, action.TokenRequest{Name: "Research"}), r.agent(t, action.TokenRequest{Name: "Research"})
	first, second, third := s.page(`<a href=/page2 target=_blank>More</a>`), s.page("two"), s.page("three")
	a.open(first)
	twin.open(third)
	a.do("click", obj{"selector": "a"})
	popup.waitFor(t, chromeTabAt(second)+".groupId === "+chromeTabAt(first)+".groupId")
	for _, url := range []string{first, third} {
		wantEqual(t, popup.withTabAt(t, url, "(await chrome.tabGroups.get(tab.groupId)).title"), "Research")
	}
	wantEqual(t, popup.withTabAt(t, third, "tab.groupId === "+chromeTabAt(first)+".groupId"), false)

	check(t, r.owner.Revoke(context.Background(), a.SessionID))
	for _, url := range []string{first, second} {
		popup.waitFor(t, chromeTabAt(url)+".groupId === -1")
		r.find(t, url).close(t)
	}
}

func TestATabThatIsTakenBackIsLetGo(t *testing.T) {
	r, s := headedRig(t), newSite(t)
	popup, url := r.openPopup(t), s.page(pressCounterPage)
	r.openTab(t, url)
	popup.tellAboutTab(t, "share", url)
	a := r.agent(t)
	a.pressesCounter("Pressed 1")
	attached := `await chrome.debugger.sendCommand({tabId: ` + chromeTabAt(url) + `.id}, "Page.getFrameTree").then(() => true, () => false)`
	popup.waitFor(t, attached+" && "+chromeTabAt(url)+".groupId !== -1")

	popup.tellAboutTab(t, "unshare", url)
	popup.waitFor(t, "!("+attached+") && "+chromeTabAt(url)+".groupId === -1")
	a.fails(action.CodeNoTab, "snapshot")
}

func TestAHungTabDelaysNoOther(t *testing.T) {
	r, s := headlessRig(t), newSite(t)
	a := r.agent(t)
	hung := obj{"tab_id": a.open(s.page(`<button onclick="navigator.sendBeacon('/hanging'); for (;;);">Hang</button>`))}
	a.open(strings.Replace(s.page(pressCounterPage), "a.test", "c.test", 1))
	clicked := make(chan reply, 1)
	go func() { clicked <- a.try("click", obj{"selector": "button"}, hung, obj{"timeout_ms": 1500}) }()
	eventually(t, "the page hangs", func() bool { return len(s.received("a.test/hanging")) > 0 })
	a.pressesCounter("Pressed 1")
	wantEqual(t, (<-clicked).text("code"), action.CodeOutcomeUnknown)
	wantIn(t, a.fails(action.CodeTimeout, "snapshot", nil, hung, obj{"timeout_ms": 300}).text("hint"), "close")
	a.pressesCounter("Pressed 2")
	a.do("close_tab", nil, hung)
	wantEqual(t, len(a.do("list_tabs").list("result.tabs")), 1)
}

func TestACrashedTabSaysSoAndCanBeNavigated(t *testing.T) {
	r, s := headlessRig(t), newSite(t)
	a, url := r.agent(t), s.page(pressCounterPage)
	a.open(url)
	button := a.target(`button "Go"`)
	_ = r.try(r.find(t, url).session, "Page.navigate", obj{"url": "chrome://kill"}, nil)
	eventually(t, "the page is gone", func() bool { return a.try("snapshot").get("success") != true })
	for name, payload := range map[string]obj{"snapshot": nil, "screenshot": nil, "hover": {"selector": "button"}, "click": button} {
		failed := a.fails(action.CodeUnsupportedPage, name, payload)
		wantEqual(t, name+": "+failed.text("error"), name+": The page has crashed.")
		wantIn(t, failed.text("hint"), "reload")
	}
	a.do("navigate", obj{"history": "reload"})
	a.pressesCounter("Pressed 1")
}

func TestACrashEndsTheActionUnderWay(t *testing.T) {
	for moment, c := range map[string]struct {
		handler, action string
		payload         obj
	}{
		"before Chrome acknowledges the input": {`onclick="crash()"`, "click", obj{"selector": "input"}},
		"between two keys":                     {`onkeydown="crash()"`, "type", obj{"selector": "input", "text": "ab"}},
		"while the receipt is made":            {`onclick="setTimeout(crash)"`, "click", obj{"selector": "input"}},
	} {
		t.Run(moment, func(t *testing.T) {
			r, s := headlessRig(t), newSite(t)
			url := s.page(`<input ` + c.handler + `>
				<script>function crash() { const r = new XMLHttpRequest(); r.open("GET", "/crash", false); r.send() }</script>`)
			a := r.agent(t)
			a.open(url)
			tab := r.find(t, url)
			s.HandleFunc("/crash", func(_ http.ResponseWriter, request *http.Request) {
				_ = r.Call(request.Context(), tab.session, "Page.crash", nil, nil)
			})
			ended := a.meanwhile(c.action, c.payload, obj{"timeout_ms": 2 * patience.Milliseconds()})
			eventually(t, "the action ends, long before its deadline", func() bool { return len(ended) > 0 })
			wantIn(t, (<-ended).raw, string(action.CodeOutcomeUnknown), "crashed")
			a.do("navigate", obj{"url": s.page(pressCounterPage)})
			a.pressesCounter("Pressed 1")
		})
	}
}

func TestADiscardedTabWakes(t *testing.T) {
	r, s := headedRig(t), newSite(t)
	// Until it is shown, a woken tab gets input but no animation frames.
	url := s.page(`<button onclick="this.textContent = 'Pressed ' + ++n">Go</button><script>let n = 0</script>`)
	popup, a := r.openPopup(t), r.agent(t)
	a.open(url)
	a.pressesCounter("Pressed 1")
	popup.withTabAt(t, url, "chrome.tabs.discard(tab.id)")
	popup.waitFor(t, chromeTabAt(url)+".discarded")
	wantIn(t, a.snapshot(), `button "Go"`)
	a.pressesCounter("Pressed 1")
	a.pressesCounter("Pressed 2")
}

// Headless, since a display without a window manager minimises nothing.
func TestAMinimisedWindowStillWorks(t *testing.T) {
	r, s := headlessRig(t), newSite(t)
	popup, a, url := r.openPopup(t), r.agent(t), s.page(pressCounterPage)
	a.open(url)
	popup.withTabAt(t, url, `chrome.windows.update(tab.windowId, {state: "minimized"})`)
	defer popup.withTabAt(t, url, `chrome.windows.update(tab.windowId, {state: "normal"})`)
	a.pressesCounter("Pressed 1")
	a.do("type", obj{"selector": "input", "text": "unseen"})
	wantIn(t, a.snapshot(), "unseen")
	a.do("screenshot")
	wantEqual(t, popup.withTabAt(t, url, `(await chrome.windows.get(tab.windowId)).state`), "minimized")
}
