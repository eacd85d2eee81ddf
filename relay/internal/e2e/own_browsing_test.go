package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

// sharedWithAgent hands the person's tab at the address to a new session.
func sharedWithAgent(t testing.TB, r *rig, url string) *agent {
	t.Helper()
	popup := r.openPopup(t)
	defer popup.close(t)
	popup.tellAboutTab(t, "share", url)
	a := r.agent(t)
	a.snapshot()
	return a
}

func (a *agent) awaitNoTabs() {
	a.t.Helper()
	eventually(a.t, "the session has no tab", func() bool { return len(a.do("list_tabs").list("result.tabs")) == 0 })
	a.fails(action.CodeNoTab, "snapshot")
}

const showsFarPage = `document.title === "Far title"`

func TestThePersonsOwnTabsAreNeverHeldBack(t *testing.T) {
	r, s, far := headedRig(t), newSite(t), newFarSite(t)
	far.HandleFunc("POST /own/post", func(w http.ResponseWriter, request *http.Request) {
		if request.PostFormValue("word") == "sent" {
			fmt.Fprint(w, "<!doctype html><title>Far title</title>")
		}
	})
	a := r.agent(t, onlyAllowing(s.url("a.test")))
	a.open(s.page(pressCounterPage))
	own := r.openTab(t, s.page(strings.ReplaceAll(`<a id=blank href=FAR/blank target=_blank>New</a>
		<button id=open onclick="window.open('FAR/open')">Open</button>
		<form method=post target=_blank action=FAR/post><input name=word value=sent><button id=post>Post</button></form>
		<a id=same href=FAR/same>Same</a><iframe src=FAR/frame></iframe><img src=FAR/image>`, "FAR", far.url("localhost/own"))))
	far.awaitRequestFor(t, "localhost/own/frame")
	far.awaitRequestFor(t, "localhost/own/image")
	own.waitFor(t, `document.readyState === "complete"`)
	for _, way := range []string{"blank", "open", "post"} {
		// Just after the agent's input, a popup from this site could be its page's.
		a.do("click", obj{"selector": "button"})
		own.click(t, "#"+way)
		opened := r.find(t, far.url("localhost/own/"+way))
		opened.waitFor(t, showsFarPage)
		opened.close(t)
	}
	own.click(t, "#same")
	own.waitFor(t, showsFarPage)
	for _, way := range []string{"blank", "open", "post", "same"} {
		wantEqual(t, far.received("localhost/own/"+way), "[localhost/own/"+way+"]")
	}
	wantEqual(t, len(a.do("list_tabs").list("result.tabs")), 1)
}

func TestSteeringASharedTabOffTheListUnsharesIt(t *testing.T) {
	r, s, far := headedRig(t), newSite(t), newFarSite(t)
	address := far.url("b.test/own")
	s.Handle("/redirect", http.RedirectHandler(address, http.StatusFound))
	typing := func(url string) func(*testing.T, *page) {
		return func(t *testing.T, own *page) {
			own.call(t, "Page.navigate", obj{"url": url, "transitionType": "typed"}, nil)
		}
	}
	for name, steer := range map[string]func(*testing.T, *page){
		"address bar":             typing(address),
		"address bar, redirected": typing(s.url("a.test/redirect")),
		"click":                   func(t *testing.T, own *page) { own.click(t, "a") },
	} {
		t.Run(name, func(t *testing.T) {
			url := s.page(`<a href="` + address + `">Go</a>`)
			own := r.openTab(t, url)
			a := sharedWithAgent(t, r, url)
			steer(t, own)
			own.waitFor(t, showsFarPage)
			a.awaitNoTabs()
		})
	}
}

func TestThePersonsPopupFromASharedTabIsTheirOwn(t *testing.T) {
	r, s, far := headedRig(t), newSite(t), newFarSite(t)
	url := s.page(`<a target=_blank href="` + far.url("b.test/own") + `">Go</a>`)
	own := r.openTab(t, url)
	a := sharedWithAgent(t, r, url)
	own.click(t, "a")
	opened := r.find(t, far.url("b.test/own"))
	defer opened.close(t)
	opened.waitFor(t, showsFarPage)
	wantEqual(t, len(a.do("list_tabs").list("result.tabs")), 1)
}

func TestNeitherAScriptNorTheAgentCountsAsThePerson(t *testing.T) {
	r, s, far := headedRig(t), newSite(t), newFarSite(t)
	address := far.url("b.test/agent")
	for name, leave := range map[string]func(a *agent, release func()) string{
		"delayed script": func(_ *agent, release func()) string { release(); return "" },
		"agent's click":  func(a *agent, _ func()) string { return a.do("click", obj{"selector": "a"}).raw },
	} {
		t.Run(name, func(t *testing.T) {
			gate := "/gate" + fmt.Sprint(s.pages)
			release := s.holdBack(gate)
			url := s.page(fmt.Sprintf(`<a href=%q>Go</a><script>fetch(%q).then(() => location = %[1]q)</script>`, address, gate))
			r.openTab(t, url)
			a := sharedWithAgent(t, r, url)
			a.awaitBlocked(leave(a, release), address)
			wantEqual(t, a.do("navigate", obj{"url": s.page("<title>Mine</title>")}).text("result.title"), "Mine")
			far.wantUnreached(t, "/agent")
		})
	}
}

func TestBackInASharedTabReachesNothingOffTheList(t *testing.T) {
	r, s := headedRig(t), newSite(t)
	for _, caching := range []string{"no-store", "max-age=600"} {
		for _, by := range []string{"navigate", "script"} {
			t.Run(caching+" "+by, func(t *testing.T) {
				far, url := newSite(t), s.page(`<button onclick="history.back()">Back</button>`)
				far.HandleFunc("/before", func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("Cache-Control", caching)
					fmt.Fprintf(w, `<!doctype html><title>Far title</title><a href=%q>Far text</a>`, url)
				})
				own := r.openTab(t, far.url("b.test/before"))
				own.click(t, "a")
				own.waitFor(t, `document.querySelector("button")`)
				a := sharedWithAgent(t, r, url)
				var said string
				if by == "navigate" {
					said = a.fails(action.CodeBlocked, "navigate", obj{"history": "back"}).raw
				} else {
					said = a.do("click", obj{"selector": "button"}).raw
					said = a.awaitBlocked(said, far.url("b.test/before"))
				}
				wantNotIn(t, said+a.try("snapshot").raw+a.do("list_tabs").raw, "Far t")
				wantEqual(t, len(far.received("b.test/before")), 1)
			})
		}
	}
}

// wantClosedUnread is what remains to do about a page that no rule could stop.
func (a *agent) wantClosedUnread(r *rig, said, address string) {
	a.t.Helper()
	said = a.awaitBlocked(said, address)
	eventually(a.t, address+" is closed", func() bool {
		return !slices.ContainsFunc(r.targets(a.t), func(open target) bool { return open.URL == address })
	})
	wantNotIn(a.t, said+a.do("list_tabs").raw, "Far t")
}

// Such a frame has no site, so no rule can tell its popup from a new tab of the person's.
func TestLimitASandboxedFramesPopupLeavesAndIsClosed(t *testing.T) {
	r, s, far := headedRig(t), newSite(t), newFarSite(t)
	a, address := r.agent(t), far.url("b.test/agent")
	a.open(s.page(strings.Replace(sandboxedOpener, "FAR", address, 1)))
	a.wantClosedUnread(r, a.do("click", a.target(`"Go"`)).raw, address)
	// Now and then, the new tab's own rules are in place first.
	t.Logf("requests that left: %q", far.received("b.test/agent"))
}

func TestLimitASitesOwnServiceWorkerLoadsItsPageWhichIsClosed(t *testing.T) {
	r, s, far := headedRig(t), newSite(t), newFarSite(t)
	far.serveWorkerScript("/service.js", `onfetch = e => e.respondWith(fetch(e.request.url))`)
	own := r.openTab(t, far.url("127.0.0.1/person"))
	own.eval(t, `navigator.serviceWorker.register("/service.js"), navigator.serviceWorker.ready.then(() => true)`)
	a, address := r.agent(t, onlyAllowing(s.url("a.test"))), far.url("127.0.0.1/agent")
	a.open(s.page(`<a href="` + address + `">Go</a>`))
	a.wantClosedUnread(r, a.try("click", obj{"selector": "a"}).raw, address)
	wantEqual(t, len(far.received("127.0.0.1/agent")), 1)
}

func TestLimitWorkersOfASiteThatThePersonHasOpenAreTheirs(t *testing.T) {
	r, s, far := headedRig(t), newSite(t), newFarSite(t)
	a := r.agent(t, onlyAllowing(s.url("localhost")))
	a.open(reachingPage(s, far.url("127.0.0.1/agent")))
	a.do("wait", obj{"text": "All ended"})
	far.wantUnreached(t, "-fetch")
	r.openTab(t, onLocalhost(s.page("The person's page")))
	eventually(t, "the service worker's fetch passes", func() bool {
		a.do("navigate", obj{"history": "reload"})
		a.do("wait", obj{"text": "All ended"})
		return len(far.received("127.0.0.1/agent/service-fetch")) > 0
	})
	far.wantUnreached(t, "/page-")
}

// A reload takes away the rules and the worker. Here that moment lasts until the page has left.
func TestLimitAPageThatLeavesDuringAReloadIsClosed(t *testing.T) {
	t.Parallel()
	r, s, far := newPairedRig(t, browserOptions{}), newSite(t), newFarSite(t)
	a, url, address := r.agent(t), s.page("Here"), far.url("b.test/agent")
	a.open(url)
	held, popup := r.find(t, url), r.openPopup(t)
	held.eval(t, fmt.Sprintf("void (leave = () => location = %q)", address))
	// Closing a tab changes the rules, so this one stays open; and they must already know of it.
	popup.waitFor(t, `await chrome.tabs.getCurrent().then(async ({id}) => (await chrome.declarativeNetRequest.getSessionRules())
		.some(rule => rule.condition.excludedTabIds?.includes(id)))`)
	popup.eval(t, `chrome.declarativeNetRequest.getSessionRules().then(rules =>
		chrome.declarativeNetRequest.updateSessionRules({removeRuleIds: rules.map(rule => rule.id)}))`)
	r.endWorker(t)
	held.eval(t, "void leave()")
	a.wantClosedUnread(r, "", address)
	t.Logf("requests that left: %q", far.received("b.test/agent"))
}
