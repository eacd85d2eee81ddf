package e2e

import (
	"context"
	"fmt"
	"html"
	"os"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

// A popupPage is the popup, open in a tab. There, "this tab" is the web page that was in front last.
type popupPage struct{ *page }

func (p popupPage) property(t testing.TB, selector, name string) string {
	t.Helper()
	return fmt.Sprint(p.eval(t, fmt.Sprintf("document.querySelector(%q)[%q]", selector, name)))
}

func (p popupPage) shows(t testing.TB, selector, text string) {
	t.Helper()
	p.waitFor(t, fmt.Sprintf("(e => e.checkVisibility() && e.textContent.includes(%q))(document.querySelector(%q))", text, selector))
}

func (p popupPage) hasBadge(t testing.TB, text, title string) {
	t.Helper()
	p.waitFor(t, fmt.Sprintf("await chrome.action.getBadgeText({}) === %q && await chrome.action.getTitle({}) === %q", text, "relayd: "+title))
}

func (p popupPage) hasFocusOn(t testing.TB, id string) {
	t.Helper()
	p.waitFor(t, fmt.Sprintf("document.activeElement.id === %q", id))
}

func (p popupPage) press(t testing.TB, keys ...string) {
	t.Helper()
	codes := map[string]int{"Tab": 9, "Enter": 13, "End": 35}
	for _, chord := range keys {
		key, shifted := strings.CutPrefix(chord, "Shift+")
		event := obj{"type": "keyDown", "key": key, "code": key, "windowsVirtualKeyCode": codes[key]}
		if shifted {
			event["modifiers"] = 8
		}
		if key == "Enter" {
			event["text"] = "\r"
		}
		p.call(t, "Input.dispatchKeyEvent", event, nil)
		event["type"] = "keyUp"
		p.call(t, "Input.dispatchKeyEvent", event, nil)
	}
}

func (p popupPage) write(t testing.TB, text string) {
	t.Helper()
	p.call(t, "Input.insertText", obj{"text": text}, nil)
}

func (p popupPage) shareWith(t testing.TB, label string) {
	t.Helper()
	p.shows(t, "#share-session", label)
	p.eval(t, fmt.Sprintf(`[...document.querySelector("#share-session").options].find(o => o.text === %q).selected = true`, label))
	p.click(t, "#share")
	p.hasFocusOn(t, "take-back")
}

// look checks that the view fits the largest popup that Chrome shows, and photographs it in both themes.
func (p popupPage) look(t testing.TB, name string) {
	t.Helper()
	p.call(t, "Page.bringToFront", nil, nil)
	// Without this class, the page takes the size that it has under the toolbar.
	p.eval(t, `document.body.classList.remove("windowed")`)
	size := p.eval(t, `({width: document.body.offsetWidth, height: document.body.offsetHeight})`).(obj)
	p.call(t, "Emulation.setDeviceMetricsOverride", obj{"width": size["width"], "height": size["height"], "deviceScaleFactor": 1, "mobile": false}, nil)
	if p.eval(t, `innerHeight <= 600 && [document.body, ...document.querySelectorAll("main, #waiting, #views")].every(e => e.scrollWidth <= e.clientWidth) &&
		document.querySelector("#stop-bar").getBoundingClientRect().bottom <= innerHeight + 1`) != true {
		t.Errorf("the view %q overflows the popup", name)
	}
	if os.Getenv("RELAYD_SCREENSHOTS") != "" {
		p.waitFor(t, `![...document.querySelectorAll(".grant")].some(e => e.checkVisibility() && getComputedStyle(e).opacity < 1)`)
	}
	for _, theme := range []string{"dark", "light"} {
		p.call(t, "Emulation.setEmulatedMedia", obj{"features": []obj{{"name": "prefers-color-scheme", "value": theme}}}, nil)
		p.photograph(t, "popup-"+name+"-"+theme)
	}
	p.call(t, "Emulation.clearDeviceMetricsOverride", nil, nil)
	p.eval(t, `document.body.classList.add("windowed")`)
}

func openPopupOver(t testing.TB, r *rig, url string) popupPage {
	t.Helper()
	r.openTab(t, url)
	return popupPage{r.openPopup(t)}
}

func TestPopupSharesATabWithOneSession(t *testing.T) {
	r, s := headlessRig(t), newSite(t)
	a := r.agent(t, action.TokenRequest{Name: "research"})
	other := r.agent(t, action.TokenRequest{Name: "release notes", Scopes: []action.Scope{action.ScopeRead, action.ScopeNavigate}})
	other.open(s.page("<title>Changelog</title>"))
	popup := openPopupOver(t, r, s.page("<title>Quarterly report</title>Sales are up"))
	popup.shows(t, "#current-title", "Quarterly report")
	a.fails(action.CodeNoTab, "send_page_snapshot")

	popup.shareWith(t, "research")
	popup.shows(t, "#current-note", "Used by “research”")
	wantEqual(t, a.visibleText(), "Sales are up")
	other.fails(action.CodeForbidden, "send_page_snapshot", obj{}, obj{"tab_id": a.do("list_tabs").text("result.tabs.0.tab_id")})
	popup.look(t, "shared")

	popup.click(t, "#take-back")
	popup.shows(t, "#current-note", "No agent can see this tab")
	wantEqual(t, a.fails(action.CodeNoTab, "send_page_snapshot").text("events.0.type"), "closed")
	popup.shows(t, "#current-title", "Quarterly report")

	popup.click(t, `[aria-label="Take back Changelog"]`)
	popup.waitFor(t, `!document.querySelector('[aria-label="Take back Changelog"]')`)
	other.fails(action.CodeNoTab, "send_page_snapshot")
	r.find(t, s.url("a.test/page1")).close(t)
}

func TestPopupSharesATabWithTheNextAgent(t *testing.T) {
	r := headlessRig(t)
	popup := openPopupOver(t, r, newSite(t).page("For whoever asks"))
	popup.shareWith(t, "Next agent to ask")
	popup.shows(t, "#sessions", "waiting")

	first, second := r.agent(t, action.TokenRequest{Name: "first"}), r.agent(t)
	wantEqual(t, first.visibleText(), "For whoever asks")
	second.fails(action.CodeNoTab, "send_page_snapshot")
	popup.shows(t, "#current-note", "Used by “first”")

	popup.click(t, "#take-back")
	popup.hasFocusOn(t, "share")
	first.fails(action.CodeNoTab, "send_page_snapshot")
	second.fails(action.CodeNoTab, "send_page_snapshot")
}

func TestPopupDoesNotShareATabOffTheList(t *testing.T) {
	r, s := headlessRig(t), newSite(t)
	s.serve("/off", "Off the list")
	popup := openPopupOver(t, r, s.url("b.test/off"))
	popup.click(t, "#share")
	popup.shows(t, "#share-message", "the person's allowlist")
	popup.shows(t, "#share-message", "Allowlist view")
	popup.shows(t, "#share-message", "config.toml")
	popup.look(t, "refused")
	r.agent(t).fails(action.CodeNoTab, "send_page_snapshot")
}

func TestPopupEditsTheAllowlist(t *testing.T) {
	r, s := headlessRig(t), newSite(t)
	a, url := r.agent(t), s.serve("/notes", "Notes")
	a.open(url)
	popup := popupPage{r.openPopup(t)}
	t.Cleanup(func() { popup.saveAllowlist(t, testAllowlist) })

	popup.click(t, "#view-allowlist")
	for _, entry := range []string{"ftp://c.test", "https://*.co.uk"} {
		popup.fill(t, "#allowlist-text", "http://c.test:*\n"+entry)
		popup.click(t, "#allowlist-save")
		popup.shows(t, "#allowlist-message", "The earlier list still applies")
		wantIn(t, popup.property(t, "#allowlist-error", "textContent"), "Line 2", entry)
		wantEqual(t, popup.property(t, "#allowlist-text", "ariaInvalid"), "true")
		wantEqual(t, popup.eval(t, `chrome.storage.local.get().then(s => s.palyraRelayConfig.openTabAllowlistRaw)`), testAllowlist)
	}
	popup.look(t, "allowlist")
	wantEqual(t, a.visibleText(), "Notes")

	popup.saveAllowlist(t, "http://c.test:*")
	popup.shows(t, "#allowlist-message", "Saved.")
	wantEqual(t, popup.property(t, "#allowlist-error", "textContent"), "")
	wantIn(t, a.fails(action.CodeBlocked, "open_tab", obj{"url": s.url("a.test/unsent")}).text("error"), "the person's allowlist")
	wantEqual(t, len(s.received("a.test/unsent")), 0)
	for _, name := range []string{"send_page_snapshot", "capture_selection", "screenshot"} {
		wantNotIn(t, a.fails(action.CodeBlocked, name).raw, "Notes")
	}
	a.open(s.url("c.test/notes"))
	wantEqual(t, a.visibleText(), "Notes")
}

func TestPopupTriesTheActions(t *testing.T) {
	r, s := headlessRig(t), newSite(t)
	popup := openPopupOver(t, r, s.page("<title>Recipe</title><h1>Lentil soup</h1><p>Serves four"))
	popup.click(t, "#view-try")
	outcome := func(button, message string) string {
		popup.click(t, button)
		popup.shows(t, "#try-message", message)
		return popup.property(t, "#try-reply", "value")
	}

	outcome("#try-capture", "Captured.")
	wantIn(t, popup.property(t, "#try-preview", "value"), "Recipe", "Serves four")
	wantIn(t, outcome("#try-snapshot", "send_page_snapshot succeeded"), "HTTP 200", "<h1>Lentil soup</h1>")
	popup.fill(t, "#try-selector", "h1")
	wantIn(t, outcome("#try-selection", "capture_selection succeeded"), `"selected_text": "Lentil soup"`)
	popup.look(t, "try")
	popup.fill(t, "#try-selector", "#none")
	outcome("#try-selection", "failed (no_match)")

	popup.click(t, "#view-agents")
	popup.shows(t, "#current-note", "No agent can see this tab")
	popup.click(t, "#view-try")

	popup.fill(t, "#try-url", s.url("b.test/"))
	wantIn(t, outcome("#try-open-tab", "failed (forbidden)"), "HTTP 403")
	url := s.page("<title>Opened</title>")
	popup.fill(t, "#try-url", url)
	wantIn(t, outcome("#try-open-tab", "open_tab succeeded"), `"title": "Opened"`)
	r.find(t, url).close(t)
}

func TestPopupKeepsMarkupAsText(t *testing.T) {
	const markup = `<img id="planted" src="x"><b>bold</b> &amp; "quoted"`
	r := headlessRig(t)
	r.agent(t, action.TokenRequest{Name: markup})
	popup := openPopupOver(t, r, newSite(t).page("<title>"+html.EscapeString(markup)+"</title>"))
	popup.shareWith(t, markup)
	for _, selector := range []string{"#current-title", "#current-note", "#sessions"} {
		popup.shows(t, selector, markup)
	}
	wantEqual(t, popup.eval(t, `document.querySelectorAll("#planted, b").length`), 0)
	popup.look(t, "markup")
}

func TestPopupPairsByKeyboardAndFollowsTheLink(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.browser = startBrowser(t, browserOptions{})
	popup := popupPage{r.openPopup(t)}
	popup.hasBadge(t, "off", "not paired")
	popup.hasFocusOn(t, "pairing-code")
	popup.look(t, "unpaired")

	// Tabbing into a box selects its text, so writing replaces it.
	code := must(r.owner.NewPairingCode(context.Background()))
	popup.press(t, "Shift+Tab")
	popup.hasFocusOn(t, "relay-address")
	popup.write(t, code.URL)
	popup.press(t, "Tab")
	popup.write(t, "AAAA-AAAA-AAAA-AAAA")
	popup.press(t, "Enter")
	popup.shows(t, "#connection-message", "That code is wrong")
	popup.press(t, "Tab")
	popup.write(t, "laptop")
	popup.press(t, "Shift+Tab")
	popup.write(t, strings.ToLower(strings.ReplaceAll(code.Code, "-", " ")))
	popup.press(t, "Enter")
	popup.hasFocusOn(t, "view-agents")
	popup.shows(t, "#status", "Connected")
	popup.hasBadge(t, "on", "connected")
	wantEqual(t, must(r.owner.Browsers(context.Background())).Browsers[0].Name, "laptop")

	a := r.agent(t)
	a.open("about:blank")
	popup.hasBadge(t, "1", "agents have 1 tab")
	a.do("close_tab")
	popup.hasBadge(t, "on", "connected")

	r.daemon.Close()
	popup.shows(t, "#status", "Not connected")
	wantIn(t, popup.property(t, "#status-detail", "textContent"), code.URL, "relayd serve")
	popup.hasBadge(t, "!", "not connected")
	popup.look(t, "down")
	r.startDaemon(t)
	popup.hasBadge(t, "on", "connected")

	popup.press(t, "End", "Tab", "Tab", "Tab")
	popup.hasFocusOn(t, "unpair")
	popup.press(t, "Enter")
	popup.hasFocusOn(t, "unpair-cancel")
	popup.press(t, "Tab", "Enter")
	popup.hasFocusOn(t, "pairing-code")
	popup.hasBadge(t, "off", "not paired")
	eventually(t, "the daemon forgets the browser", func() bool { return len(must(r.owner.Browsers(context.Background())).Browsers) == 0 })
}
