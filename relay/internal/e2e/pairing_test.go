package e2e

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay"
	"github.com/relayd/relayd/relay/action"
)

func (p *page) submitPairing(t testing.TB, address, code string) {
	t.Helper()
	p.click(t, "#view-connection")
	p.fill(t, "#relay-address", address)
	p.fill(t, "#pairing-code", code)
	p.click(t, "#pair")
}

// awaitPaired also waits for the popup to leave the form, so that a later click finds its view.
func (p *page) awaitPaired(t testing.TB) {
	t.Helper()
	p.awaitLinkStatus(t, "connected", "")
	p.waitFor(t, `document.querySelector("#agents").checkVisibility()`)
}

func (p *page) awaitConnectionMessage(t testing.TB, text string) {
	t.Helper()
	p.waitFor(t, fmt.Sprintf(`document.querySelector("#connection-message").textContent.includes(%q)`, text))
}

func (p *page) moveLinkTo(t testing.TB, address string) {
	t.Helper()
	p.click(t, "#view-connection")
	p.fill(t, "#relay-address", address)
	p.click(t, "#reconnect")
	p.waitFor(t, fmt.Sprintf("%s.link.relayBaseUrl === %q", workerState, address))
}

func (r *rig) freshPairingCode() string {
	return must(r.owner.NewPairingCode(context.Background())).Code
}

func (r *rig) pairedBrowserNames() (names []string) {
	for _, paired := range must(r.owner.Browsers(context.Background())).Browsers {
		names = append(names, paired.Name)
	}
	return names
}

func TestPairingAndUnpairing(t *testing.T) {
	t.Parallel()
	r, s := newRig(t), newSite(t)
	r.browser = startBrowser(t, browserOptions{})
	popup, code := r.openPopup(t), r.freshPairingCode()

	t.Log("an address that is not loopback")
	popup.submitPairing(t, s.url("b.test"), code)
	popup.awaitConnectionMessage(t, "must be on this computer")
	wantIn(t, fmt.Sprint(popup.eval(t, fmt.Sprintf(`chrome.runtime.sendMessage({type: "pair", relayBaseUrl: %q, code: %q})`,
		s.url("b.test"), code))), "must be on this computer")
	wantEqual(t, s.received(""), "[]")

	t.Log("a wrong code")
	popup.submitPairing(t, r.daemon.URL(), newRig(t).freshPairingCode())
	popup.awaitConnectionMessage(t, "wrong, used or expired")
	wantEqual(t, r.pairedBrowserNames(), "[]")

	t.Log("the right code, in lower case and with spaces")
	popup.submitPairing(t, r.daemon.URL(), " "+strings.ToLower(strings.ReplaceAll(code, "-", " "))+" ")
	popup.awaitPaired(t)
	popup.saveAllowlist(t, testAllowlist)
	a, url := r.agent(t), s.page("Paired")
	a.open(url)
	tabID := popup.eval(t, fmt.Sprintf(`chrome.tabs.query({}).then(tabs => String(tabs.find(tab => tab.url === %q).id))`, url))

	t.Log("a page script can read neither the storage nor the worker's state")
	wantEqual(t, popup.eval(t, fmt.Sprintf(`chrome.scripting.executeScript({target: {tabId: %s}, func: async () => {
		const attempt = async (read) => { try { return await read() ?? "nothing" } catch { return "nothing" } };
		return [document.body.textContent, await attempt(() => chrome.storage.local.get()),
			await attempt(() => chrome.runtime.sendMessage({type: "state"}))];
	}}).then(([frame]) => frame.result)`, tabID)), "[Paired nothing nothing]")

	wantForgotten := func() {
		t.Helper()
		popup.awaitLinkStatus(t, "unpaired", "relayd pair")
		eventually(t, "the daemon has no browser", func() bool { return len(r.pairedBrowserNames()) == 0 })
		popup.waitFor(t, `await chrome.storage.local.get().then(all =>
			!all.relaydPairing && !all.palyraRelayConfig.relayToken && all.relaydTabs.tabs.length === 0)`)
		wantEqual(t, r.find(t, url).eval(t, "document.body.textContent"), "Paired")
	}
	t.Log("unpairing in the popup")
	popup.click(t, "#view-connection")
	popup.click(t, "#unpair")
	popup.click(t, "#unpair-confirm")
	wantForgotten()
	a.fails(action.CodeUnauthorized, "list_tabs")

	t.Log("a used code")
	popup.submitPairing(t, r.daemon.URL(), code)
	popup.awaitConnectionMessage(t, "wrong, used or expired")

	t.Log("unpairing by the owner, while a tab waits for the next agent")
	popup.submitPairing(t, r.daemon.URL(), r.freshPairingCode())
	popup.awaitPaired(t)
	r.agent(t).do("list_tabs")
	wantEqual(t, popup.eval(t, fmt.Sprintf(`chrome.runtime.sendMessage({type: "share", tabId: %s, session: null})`, tabID)), obj{"ok": true})
	check(t, r.owner.Unpair(context.Background(), r.pairedBrowserNames()[0]))
	wantForgotten()
}

func TestThePairingFollowsItsDaemonToOtherAddresses(t *testing.T) {
	t.Parallel()
	r, s := newRig(t), newSite(t)
	r.browser = startBrowser(t, browserOptions{})
	popup := r.openPopup(t)

	t.Log("pairing through a port forwarder")
	popup.submitPairing(t, newLinkForwarder(t, r.options.Listen).url(), r.freshPairingCode())
	popup.awaitPaired(t)
	popup.saveAllowlist(t, testAllowlist)
	a := r.agent(t)
	a.open(s.page("Kept"))

	t.Log("a second daemon")
	second := newRig(t)
	popup.moveLinkTo(t, second.daemon.URL())
	popup.awaitLinkStatus(t, "refused", "paired with another daemon")
	wantEqual(t, second.pairedBrowserNames(), "[]")
	wantIn(t, a.fails(action.CodeUnavailable, "list_tabs", nil, obj{"timeout_ms": 100}).text("hint"), r.daemon.URL())

	t.Log("another port")
	r.options.Listen = "127.0.0.1:0"
	r.bounceDaemon(t)
	a.url = r.daemon.URL()
	popup.moveLinkTo(t, a.url)
	popup.awaitLinkStatus(t, "connected", "")
	wantEqual(t, a.visibleText(), "Kept")
	popup.close(t)
	a.closeTabs()

	t.Run("pairing over IPv6", func(t *testing.T) {
		probe, err := net.Listen("tcp", "[::1]:0")
		if err != nil {
			t.Skipf("this machine has no IPv6 loopback: %v", err)
		}
		check(t, probe.Close())
		check(t, r.owner.Unpair(context.Background(), r.pairedBrowserNames()[0]))
		r.openPopup(t).awaitLinkStatus(t, "unpaired", "")
		six := newRig(t, func(o *relay.Options) { o.Listen = "[::1]:0" })
		six.pair(t, r.browser, "")
		a := six.agent(t)
		a.open(s.page("Six"))
		wantEqual(t, a.visibleText(), "Six")
	})
}

func TestEachSessionChoosesItsProfile(t *testing.T) {
	t.Parallel()
	r, s := newRig(t), newSite(t)
	names, profiles := []string{"home", "work"}, map[string]*browser{}
	for _, name := range names {
		profiles[name] = startBrowser(t, browserOptions{})
		r.pair(t, profiles[name], name)
		profiles[name].openTab(t, s.page(`<script>document.cookie = "profile=`+name+`"</script>`))
	}
	r.bounceDaemon(t)

	url := s.page(`<script>document.write(document.cookie)</script>`)
	for _, name := range names {
		a := r.agent(t, action.TokenRequest{Browser: name})
		a.open(url)
		wantEqual(t, a.visibleText(), "profile="+name)
	}
	for _, unclear := range []string{"", "school"} {
		_, err := r.owner.Mint(context.Background(), action.TokenRequest{Browser: unclear})
		wantIn(t, fmt.Sprint(err), "home, work")
	}
}
