//go:build linux

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
	"github.com/relayd/relayd/relay/internal/chromium/chromiumtest"
)

// An idHistory has every tab id and ref that one session was given.
type idHistory struct {
	agent      *agent
	url        string
	tabs, refs []string
}

func newIDHistory(t *testing.T, a *agent) *idHistory {
	url := newSite(t).page(`<button onclick="this.textContent = 'Deleted'">Delete account</button>`)
	h := &idHistory{agent: a, url: strings.Replace(url, "a.test", "127.0.0.1", 1)}
	h.openAndCheck(t)
	wantEqual(t, h.refs, "[e1]")
	return h
}

// openAndCheck opens the page again, where no earlier tab id or ref may reach the button.
func (h *idHistory) openAndCheck(t *testing.T) {
	t.Helper()
	a := h.agent
	tab := a.open(h.url)
	ref := refIn(t, a.snapshot(), "Delete account")
	for _, old := range h.tabs {
		wantIn(t, a.fails(action.CodeNoTab, "click", obj{"selector": "button"}, obj{"tab_id": old}).text("error"), old, "restart")
	}
	for _, old := range h.refs {
		wantIn(t, a.fails(action.CodeStaleRef, "click", obj{"ref": old}).text("error"), old, "restart")
	}
	wantEqual(t, a.visibleText(), "Delete account")
	if len(ref) > len("e99999") {
		t.Errorf("the ref %s is long", ref)
	}
	h.tabs, h.refs = append(h.tabs, tab), append(h.refs, ref)
}

func TestNoIDIsReusedInTheManagedBrowser(t *testing.T) {
	t.Parallel()
	chromiumtest.Path(t)
	i := installRelayd(t, builtRelayd(t))
	daemon, a := i.serve(t)
	h := newIDHistory(t, a)

	t.Log("the browser is killed")
	lock := must(os.Readlink(must(filepath.Glob(filepath.Join(i.temp, "*", "profile", "SingletonLock")))[0]))
	var pid int
	must(fmt.Sscan(lock[strings.LastIndex(lock, "-")+1:], &pid))
	check(t, syscall.Kill(pid, syscall.SIGKILL))
	(&rig{owner: must(client.Find(context.Background(), i.home))}).awaitLinkCount(t, 0)
	h.openAndCheck(t)

	t.Log("the daemon is killed")
	check(t, daemon.Process.Kill())
	i.awaitNothingLeft(t)
	_, fresh := i.serve(t)
	a.url = fresh.url
	h.openAndCheck(t)

	t.Log("a new session begins at e1")
	newIDHistory(t, fresh)
}

func TestNoIDIsReusedInAPersonsBrowser(t *testing.T) {
	t.Parallel()
	r, profile := newRig(t), browserOptions{profile: t.TempDir()}
	r.browser = startBrowser(t, profile)
	r.pair(t, r.browser, "work")
	h := newIDHistory(t, r.agent(t))
	restart := func(options browserOptions) {
		check(t, r.Close())
		r.awaitLinkCount(t, 0)
		r.browser = startBrowser(t, options)
	}

	t.Log("the browser restarts")
	restart(profile)
	r.openPopup(t).awaitLinkStatus(t, "connected", "")
	h.openAndCheck(t)

	t.Log("the extension is installed anew, with empty storage")
	restart(browserOptions{})
	r.pair(t, r.browser, "reinstalled")
	again := must(r.owner.Mint(context.Background(), action.TokenRequest{SessionID: h.agent.SessionID, Browser: "reinstalled"}))
	h.agent.Tokens = again
	h.openAndCheck(t)
}
