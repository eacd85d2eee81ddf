package e2e

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/relayd/relayd/relay"
	"github.com/relayd/relayd/relay/action"
)

const workerState = `(await chrome.runtime.sendMessage({type: "state"})).value`

// linkCounter counts the links that a daemon logs, which tells a new link from the one before.
type linkCounter struct{ atomic.Int64 }

func (c *linkCounter) Write(line []byte) (int, error) {
	if strings.Contains(string(line), `msg="browser connected"`) {
		c.Add(1)
	}
	return len(line), nil
}

func newLinkCountingRig(t testing.TB) (*rig, *linkCounter) {
	links := &linkCounter{}
	return newRig(t, func(o *relay.Options) { o.Logger = slog.New(slog.NewTextHandler(links, nil)) }), links
}

func (c *linkCounter) awaitNewLink(t testing.TB, cut func()) {
	t.Helper()
	before := c.Load()
	cut()
	eventually(t, "the browser has made a new link", func() bool { return c.Load() > before })
}

func (r *rig) awaitLinkCount(t testing.TB, count int) {
	t.Helper()
	eventually(t, fmt.Sprint(count, " browsers are connected"), func() bool {
		return must(r.owner.Health(context.Background())).ExtensionConnections == count
	})
}

func (r *rig) bounceDaemon(t testing.TB) {
	t.Helper()
	r.daemon.Close()
	r.startDaemon(t)
}

func (b *browser) endWorker(t testing.TB) {
	t.Helper()
	for _, candidate := range b.targets(t) {
		if candidate.Type == "service_worker" && strings.HasPrefix(candidate.URL, extensionOrigin) {
			check(t, b.try("", "Target.closeTarget", obj{"targetId": candidate.TargetID}, nil))
			return
		}
	}
	t.Fatal("the extension has no running worker")
}

func (p *page) awaitLinkStatus(t testing.TB, status, detail string) {
	t.Helper()
	p.call(t, "Page.bringToFront", nil, nil)
	p.waitFor(t, fmt.Sprintf(`document.querySelector("#status").dataset.status === %q &&
		document.querySelector("#status-detail").textContent.includes(%q)`, status, detail))
}

func (p *page) storedLinkSecret(t testing.TB) string {
	t.Helper()
	return p.eval(t, `chrome.storage.local.get().then(all => all.relaydPairing.secret)`).(string)
}

func (p *page) putLinkSecret(t testing.TB, secret string) {
	t.Helper()
	p.eval(t, fmt.Sprintf(`chrome.storage.local.get().then(all =>
		chrome.storage.local.set({relaydPairing: {...all.relaydPairing, secret: %q}}))`, secret))
}

func TestTheLinkAndItsTabsComeBackWithoutAClick(t *testing.T) {
	t.Parallel()
	r, links := newLinkCountingRig(t)
	r.browser = startBrowser(t, browserOptions{})
	r.pair(t, r.browser, "")
	s, a := newSite(t), r.agent(t)
	tab := a.open(s.page("Still here"))

	for _, cut := range []struct {
		name string
		run  func(testing.TB)
	}{
		{"the worker stops", r.endWorker},
		{"the daemon restarts", r.bounceDaemon},
		{"the extension reloads", func(t testing.TB) { r.openPopup(t).eval(t, `setTimeout(() => chrome.runtime.reload())`) }},
	} {
		t.Log(cut.name)
		links.awaitNewLink(t, func() { cut.run(t) })
		wantEqual(t, a.visibleText(), "Still here")
		wantEqual(t, a.do("list_tabs").text("result.tabs.0.tab_id"), tab)
		a.do("screenshot")
	}

	t.Log("a call waits for the link")
	r.bounceDaemon(t)
	wantEqual(t, a.visibleText(), "Still here")
}

func TestAnActionCutOffIsUnknownAndNotRepeated(t *testing.T) {
	t.Parallel()
	r, s := newRig(t), newSite(t)
	r.browser = startBrowser(t, browserOptions{})
	r.pair(t, r.browser, "")
	forwarder := newLinkForwarder(t, r.options.Listen)
	popup := r.openPopup(t)
	popup.moveLinkTo(t, forwarder.url())
	popup.awaitLinkStatus(t, "connected", "")

	release := make(chan struct{})
	s.HandleFunc("/order", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
		case <-r.Context().Done():
		}
		_, _ = w.Write([]byte("<!doctype html>Ordered"))
	})
	a := r.agent(t)
	a.open(s.page("Start"))
	answer := make(chan reply, 1)
	go func() { answer <- a.try("navigate", obj{"url": s.url("a.test/order")}) }()
	eventually(t, "the site has the request", func() bool { return len(s.received("a.test/order")) > 0 })
	forwarder.cut()

	wantEqual(t, (<-answer).text("code"), action.CodeOutcomeUnknown)
	close(release)
	a.do("navigate", obj{"url": s.page("Later")})
	wantEqual(t, a.visibleText(), "Later")
	wantEqual(t, s.received("a.test/order"), "[a.test/order]")
}

func TestThePairingOutlivesTheBrowserAndItsTabsDoNot(t *testing.T) {
	t.Parallel()
	r, links := newLinkCountingRig(t)
	profile := browserOptions{profile: t.TempDir()}
	r.browser = startBrowser(t, profile)
	r.pair(t, r.browser, "lasting")
	s, a := newSite(t), r.agent(t)
	old := a.open(s.page("Before"))
	first := r.openPopup(t).storedLinkSecret(t)

	restartBrowser := func() *page {
		check(t, r.Close())
		r.awaitLinkCount(t, 0)
		r.browser = startBrowser(t, profile)
		return r.openPopup(t)
	}
	popup := restartBrowser()
	popup.awaitLinkStatus(t, "connected", "")
	wantEqual(t, must(r.owner.Browsers(context.Background())).Browsers[0].Name, "lasting")
	wantEqual(t, len(a.do("list_tabs").list("result.tabs")), 0)
	a.fails(action.CodeNoTab, "send_page_snapshot")
	if a.open(s.page("After")) == old {
		t.Errorf("the id %s was given to a second tab", old)
	}
	a.fails(action.CodeNoTab, "send_page_snapshot", nil, obj{"tab_id": old})
	if popup.storedLinkSecret(t) == first {
		t.Error("the secret did not rotate")
	}

	t.Log("the browser crashed before it stored the new secret")
	popup.putLinkSecret(t, first)
	popup = restartBrowser()
	popup.awaitLinkStatus(t, "connected", "")

	t.Log("a secret whose successor was used is spent")
	links.awaitNewLink(t, func() { r.bounceDaemon(t) })
	a.do("list_tabs")
	popup.putLinkSecret(t, first)
	restartBrowser().awaitLinkStatus(t, "refused", "did not accept this browser's secret")
}

func TestVersion1RecordsStillLoad(t *testing.T) {
	t.Parallel()
	b, url := startBrowser(t, browserOptions{}), newSite(t).page("<title>Held</title>")
	b.openTab(t, url)
	popup := b.openPopup(t)
	popup.saveAllowlist(t, testAllowlist)
	nobody := newMockRelay(t)
	nobody.Close()
	// Chrome chooses a tab's ids, so the sample's are replaced with those of a live tab.
	popup.eval(t, fmt.Sprintf(`(async (records) => {
		await chrome.runtime.sendMessage({type: "setAddress", relayBaseUrl: %q});
		const live = (await chrome.debugger.getTargets()).find(target => target.url === %q);
		Object.assign(records.relaydTabs.tabs[0], {chromeId: live.tabId, targetId: live.id});
		await chrome.storage.local.set(records);
	})(%s)`, nobody.URL, url, must(os.ReadFile("testdata/extension-records-v1.json"))))
	b.endWorker(t)

	popup.waitFor(t, workerState+`.link.status === "down"`)
	popup.awaitLinkStatus(t, "down", "relayd serve")
	wantEqual(t, popup.eval(t, `(async () => {
		const {link, sessions: [{id, name, scopes, tabs: [tab]}]} = `+workerState+`;
		return [link.browserName, id, name, scopes, tab.title, tab.shared];
	})()`), "[sample sample-session Sample session [read navigate] Held true]")

	t.Log("a newer record is named, and left alone")
	popup.eval(t, `chrome.storage.local.set({relaydPairing: {version: 2}})`)
	b.endWorker(t)
	popup.waitFor(t, `(await chrome.runtime.sendMessage({type: "state"})).error.includes("relaydPairing")`)
	wantEqual(t, popup.eval(t, `chrome.storage.local.get().then(all => all.relaydPairing)`), obj{"version": 2})
}
