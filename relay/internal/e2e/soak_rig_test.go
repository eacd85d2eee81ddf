//go:build linux

package e2e

import (
	"encoding/json"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/relayd/relayd/relay/client"
)

// A soakRig is the real program, and a browser with a lasting profile that is paired through a forwarder.
type soakRig struct {
	rig
	installed installedRelayd
	profile   browserOptions
	forwarder *linkForwarder
	process   *exec.Cmd
	url       string
	// lives goes up as the daemon is killed, and again once the next one serves. It is odd in between.
	lives   atomic.Int64
	crashes atomic.Int64
}

func newSoakRig(t *testing.T, site string) *soakRig {
	r := &soakRig{profile: browserOptions{profile: t.TempDir()}}
	r.launch(t)
	r.installed = installRelayd(t, builtRelayd(t))
	r.serve(t, "127.0.0.1:0")
	r.url = r.owner.URL()
	r.forwarder = newLinkForwarder(t, r.address())

	popup := popupPage{r.openPopup(t)}
	// An open popup would wake a stopped worker, which must come back by itself.
	defer popup.close(t)
	popup.submitPairing(t, r.forwarder.url(), r.freshPairingCode())
	popup.awaitPaired(t)
	// With these lists, every action rests on the person's stored yes.
	popup.saveAllowlist(t, listNamingNoHost)
	popup.allowAhead(t, site)
	return r
}

func (r *soakRig) launch(t *testing.T) {
	r.browser = startBrowser(t, r.profile)
	r.OnEvent(func(_, method string, _ json.RawMessage) {
		if method == "Target.targetCrashed" {
			r.crashes.Add(1)
		}
	})
	check(t, r.try("", "Target.setDiscoverTargets", obj{"discover": true}, nil))
}

func (r *soakRig) address() string { return strings.TrimPrefix(r.url, "http://") }

func (r *soakRig) serve(t *testing.T, address string) {
	t.Helper()
	daemon := r.installed.command(t, "serve", "--listen", address, "--json")
	daemon.Env = append(daemon.Env, "RELAYD_ALLOWLIST_PREFIXES="+listNamingNoHost)
	// A test that runs out of time does not clean up.
	daemon.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	var log strings.Builder
	daemon.Stderr = &log
	out := must(daemon.StdoutPipe())
	check(t, daemon.Start())
	t.Cleanup(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
		wantNotIn(t, log.String(), "panic")
	})
	if err := json.NewDecoder(out).Decode(new(obj)); err != nil {
		t.Fatalf("the daemon did not start: %v\n%s", daemon.Wait(), &log)
	}
	r.process, r.owner = daemon, must(client.Find(t.Context(), r.installed.home))
}

// worker attaches to the worker for as long as use runs, since a debugger keeps it from stopping.
func (r *soakRig) worker(t *testing.T, use func(*page)) {
	t.Helper()
	worker := r.find(t, extensionOrigin+"/background/main.js")
	use(worker)
	_ = r.try("", "Target.detachFromTarget", obj{"sessionId": worker.session}, nil)
}

// link tells one link from the next.
func (r *soakRig) link() any {
	r.forwarder.mu.Lock()
	defer r.forwarder.mu.Unlock()
	return r.forwarder.toBrowser
}
