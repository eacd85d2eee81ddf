//go:build linux

package entrances

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
	"github.com/relayd/relayd/relay/internal/chromium/chromiumtest"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

func TestTheRealProgram(t *testing.T) {
	t.Parallel()
	chromiumtest.Path(t)
	program, s := BuiltRelayd(t), NewSite(t)
	url := strings.Replace(s.Page("Managed"), "a.test", "127.0.0.1", 1)

	t.Run("kill -9 leaves nothing, and the home folder serves again", func(t *testing.T) {
		i := InstallRelayd(t, program)
		daemon, a := i.Serve(t)
		a.Open(url)
		WantEqual(t, a.VisibleText(), "Managed")
		if len(i.Processes()) < 2 || len(Must(os.ReadDir(i.Temp))) == 0 {
			t.Fatalf("the browser does not run from %s", i.Temp)
		}
		Check(t, daemon.Process.Kill())
		i.AwaitNothingLeft(t)

		_, a = i.Serve(t)
		a.Open(url)
		WantEqual(t, a.VisibleText(), "Managed")

		t.Log("a killed browser starts again at the next call")
		// Chromium's lock is a link to its host name and process id.
		lock := Must(os.Readlink(Must(filepath.Glob(filepath.Join(i.Temp, "*", "profile", "SingletonLock")))[0]))
		var pid int
		Must(fmt.Sscan(lock[strings.LastIndex(lock, "-")+1:], &pid))
		if !slices.Contains(i.Processes(), fmt.Sprintf("/proc/%d/cmdline", pid)) {
			t.Fatalf("the lock %s does not name this daemon's browser", lock)
		}
		Check(t, syscall.Kill(pid, syscall.SIGKILL))
		(&Rig{Owner: Must(client.Find(context.Background(), i.Home))}).AwaitLinkCount(t, 0)
		a.Fails(action.CodeNoTab, "send_page_snapshot")
		a.Open(url)
		WantEqual(t, a.VisibleText(), "Managed")

		i.Run(t, "stop")
		i.AwaitNothingLeft(t)
	})

	t.Run("the demo passes and leaves nothing", func(t *testing.T) {
		i := InstallRelayd(t, program)
		out := string(i.Run(t, "demo"))
		WantEqual(t, strings.Count(out, `"success": true`), strings.Count(out, "POST "))
		WantIn(t, out, `textbox "Book" [e`, `│ ~ checkbox "Gift wrap"`,
			`│ "Order received: Tide Tables, by courier, gift-wrapped."`, "Done.")
		WantEqual(t, len(Must(os.ReadDir(i.Temp))), 0)
		WantEqual(t, len(Must(os.ReadDir(i.Home))), 1)
		i.AwaitNothingLeft(t)
	})
}

func TestARevokedSessionsTabs(t *testing.T) {
	t.Run("are closed in the managed browser", func(t *testing.T) {
		r, s := Managed(t), NewSite(t)
		a, other := r.Agent(t), r.Agent(t)
		other.Open(s.Page("Another session's"))
		// Chrome may skip a closing page's handlers, but always drops its connections.
		var dropped atomic.Bool
		s.HandleFunc("/open", func(_ http.ResponseWriter, request *http.Request) {
			<-request.Context().Done()
			dropped.Store(true)
		})
		a.Open(s.Page(`<script>onload = () => fetch("/open")</script>`))
		s.AwaitRequestFor(t, "a.test/open")
		WantEqual(t, dropped.Load(), false)
		Check(t, r.Owner.Revoke(context.Background(), a.SessionID))
		Eventually(t, "the tab has closed", dropped.Load)
		WantEqual(t, other.VisibleText(), "Another session's")
	})

	t.Run("are only released in a user's", func(t *testing.T) {
		r, url := Headless(t), NewSite(t).Page("Left open")
		a, popup := r.Agent(t), r.OpenPopup(t)
		tab := a.Open(url)
		owned := fmt.Sprintf(`(await chrome.storage.local.get()).relaydTabs.tabs.some(tab => tab.id === %q)`, tab)
		popup.WaitFor(t, owned)
		Check(t, r.Owner.Revoke(context.Background(), a.SessionID))
		popup.WaitFor(t, "!"+owned)
		a.Fails(action.CodeUnauthorized, "send_page_snapshot")
		left := r.Find(t, url)
		defer left.Close(t)
		WantEqual(t, left.Eval(t, "document.body.textContent"), "Left open")
	})
}
