package connection

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

func storedLinkSecret(t testing.TB, p Popup) string {
	t.Helper()
	return p.Eval(t, `chrome.storage.local.get().then(all => all.relaydPairing.secret)`).(string)
}

func putLinkSecret(t testing.TB, p Popup, secret string) {
	t.Helper()
	p.Eval(t, fmt.Sprintf(`chrome.storage.local.get().then(all =>
		chrome.storage.local.set({relaydPairing: {...all.relaydPairing, secret: %q}}))`, secret))
}

func TestTheLinkAndItsTabsComeBackWithoutAClick(t *testing.T) {
	t.Parallel()
	r, links := NewLinkCountingRig(t)
	r.Browser = StartBrowser(t, BrowserOptions{})
	r.Pair(t, r.Browser, "")
	s, a := NewSite(t), r.Agent(t)
	tab := a.Open(s.Page("Still here"))

	for _, cut := range []struct {
		name string
		run  func(testing.TB)
	}{
		{"the worker stops", r.EndWorker},
		{"the daemon restarts", r.RestartDaemon},
		{"the extension reloads", func(t testing.TB) { r.OpenPopup(t).Eval(t, `setTimeout(() => chrome.runtime.reload())`) }},
	} {
		t.Log(cut.name)
		links.AwaitNewLink(t, func() { cut.run(t) })
		WantEqual(t, a.VisibleText(), "Still here")
		WantEqual(t, a.Do("list_tabs").Text("result.tabs.0.tab_id"), tab)
		a.Do("screenshot")
	}

	t.Log("a call waits for the link")
	r.RestartDaemon(t)
	WantEqual(t, a.VisibleText(), "Still here")
}

func TestAnActionCutOffIsUnknownAndNotRepeated(t *testing.T) {
	t.Parallel()
	r, s := NewPairedRig(t, BrowserOptions{}), NewSite(t)
	forwarder := NewLinkForwarder(t, r.Options.Listen)
	popup := r.OpenPopup(t)
	moveLinkTo(t, popup, forwarder.URL())
	popup.AwaitLinkStatus(t, "connected", "")

	release := make(chan struct{})
	s.HandleFunc("/order", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
		case <-r.Context().Done():
		}
		_, _ = w.Write([]byte("<!doctype html>Ordered"))
	})
	a := r.Agent(t)
	a.Open(s.Page("Start"))
	answer := make(chan Reply, 1)
	go func() { answer <- a.Try("navigate", Obj{"url": s.URL("a.test/order")}) }()
	Eventually(t, "the site has the request", func() bool { return len(s.Received("a.test/order")) > 0 })
	forwarder.Cut()

	WantEqual(t, (<-answer).Text("code"), action.CodeOutcomeUnknown)
	close(release)
	a.Do("navigate", Obj{"url": s.Page("Later")})
	WantEqual(t, a.VisibleText(), "Later")
	WantEqual(t, s.Received("a.test/order"), "[a.test/order]")
}

func TestThePairingOutlivesTheBrowserAndItsTabsDoNot(t *testing.T) {
	t.Parallel()
	r, links := NewLinkCountingRig(t)
	profile := BrowserOptions{Profile: t.TempDir()}
	r.Browser = StartBrowser(t, profile)
	r.Pair(t, r.Browser, "lasting")
	s, a := NewSite(t), r.Agent(t)
	old := a.Open(s.Page("Before"))
	first := storedLinkSecret(t, r.OpenPopup(t))

	restartBrowser := func() Popup {
		Check(t, r.Close())
		r.AwaitLinkCount(t, 0)
		r.Browser = StartBrowser(t, profile)
		return r.OpenPopup(t)
	}
	popup := restartBrowser()
	popup.AwaitLinkStatus(t, "connected", "")
	WantEqual(t, Must(r.Owner.Browsers(context.Background())).Browsers[0].Name, "lasting")
	WantEqual(t, len(a.Do("list_tabs").List("result.tabs")), 0)
	a.Fails(action.CodeNoTab, "send_page_snapshot")
	if a.Open(s.Page("After")) == old {
		t.Errorf("the id %s was given to a second tab", old)
	}
	a.Fails(action.CodeNoTab, "send_page_snapshot", nil, Obj{"tab_id": old})
	if storedLinkSecret(t, popup) == first {
		t.Error("the secret did not rotate")
	}

	t.Log("the browser crashed before it stored the new secret")
	putLinkSecret(t, popup, first)
	popup = restartBrowser()
	popup.AwaitLinkStatus(t, "connected", "")

	t.Log("a secret whose successor was used is spent")
	links.AwaitNewLink(t, func() { r.RestartDaemon(t) })
	a.Do("list_tabs")
	putLinkSecret(t, popup, first)
	restartBrowser().AwaitLinkStatus(t, "refused", "did not accept this browser's secret")
}

func TestVersion1RecordsStillLoad(t *testing.T) {
	t.Parallel()
	b, url := StartBrowser(t, BrowserOptions{}), NewSite(t).Page("<title>Kept</title>")
	b.OpenTab(t, url)
	popup := b.OpenPopup(t)
	popup.SaveAllowlist(t, Allowlist)
	nobody := newMockRelay(t)
	nobody.Close()
	// Chrome chooses a tab's ids, so the sample's are replaced with those of a live tab.
	popup.Eval(t, fmt.Sprintf(`(async (records) => {
		await chrome.runtime.sendMessage({type: "setAddress", relayBaseUrl: %q});
		const live = (await chrome.debugger.getTargets()).find(target => target.url === %q);
		Object.assign(records.relaydTabs.tabs[0], {chromeId: live.tabId, targetId: live.id});
		await chrome.storage.local.set(records);
	})(%s)`, nobody.URL, url, Must(os.ReadFile("testdata/extension-records-v1.json"))))
	b.EndWorker(t)

	popup.WaitFor(t, WorkerState+`.link.status === "down"`)
	popup.AwaitLinkStatus(t, "down", "relayd serve")
	WantEqual(t, popup.Eval(t, `(async () => {
		const {link, sessions: [{id, name, scopes, tabs: [tab]}]} = `+WorkerState+`;
		return [link.browserName, id, name, scopes, tab.title, tab.shared];
	})()`), "[sample sample-session Sample session [read navigate] Kept true]")

	t.Log("a newer record is named, and left alone")
	popup.Eval(t, `chrome.storage.local.set({relaydPairing: {version: 2}})`)
	b.EndWorker(t)
	popup.WaitFor(t, `(await chrome.runtime.sendMessage({type: "state"})).error.includes("relaydPairing")`)
	WantEqual(t, popup.Eval(t, `chrome.storage.local.get().then(all => all.relaydPairing)`), Obj{"version": 2})
}
