package rig

import (
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/relayd/relayd/relay/internal/relaytest"
)

// These rigs start at their first use, and serve every test of the package.
var (
	Headless = Shared(func(t testing.TB) *Rig { return NewPairedRig(t, BrowserOptions{}) })
	Headed   = Shared(func(t testing.TB) *Rig { return NewPairedRig(t, BrowserOptions{Headed: true}) })
	Managed  = Shared(func(t testing.TB) *Rig { return NewRig(t, WithManaged(t)) })

	sharedAsking = Shared(func(t testing.TB) *Rig { return NewPairedRig(t, BrowserOptions{Allowlist: AllowlistWithoutHosts}) })
)

// Asking returns a shared rig in which every site needs consent, with its popup open.
// The user's answers and switches are reset when the test ends.
func Asking(t testing.TB) (*Rig, Popup) {
	t.Helper()
	r := sharedAsking(t)
	popup := r.OpenPopup(t)
	t.Cleanup(func() {
		popup.TellWorker(t, `{type: "setOptions", asking: true, readActive: false, pauseNew: false}`)
		popup.Eval(t, `(async () => { for (const {site, session, scope} of `+WorkerState+`.answers)
			await chrome.runtime.sendMessage({type: "withdraw", site, session, scope}) })()`)
	})
	popup.AwaitRequests(t, 0)
	return r, popup
}

// InPairedAndManaged runs a test in the user's browser and in the one that the daemon starts.
func InPairedAndManaged(t *testing.T, test func(t *testing.T, r *Rig)) {
	t.Run("paired", func(t *testing.T) { test(t, Headed(t)) })
	t.Run("managed", func(t *testing.T) { test(t, Managed(t)) })
}

// InBothModes runs a test headless and headed, where a tab that was never shown is drawn differently.
func InBothModes(t *testing.T, test func(t *testing.T, r *Rig)) {
	t.Run("headless", func(t *testing.T) { test(t, Headless(t)) })
	t.Run("headed", func(t *testing.T) { test(t, Headed(t)) })
}

// Main runs a package's tests, and then stops what they shared.
func Main(m *testing.M) {
	m.Run()
	for _, cleanup := range slices.Backward(sharedCleanups) {
		cleanup()
	}
}

var (
	sharing        sync.Mutex
	sharedCleanups []func()
)

// Shared calls start once, and keeps what it starts until Main ends. Start must not use another shared value.
func Shared[T any](start func(testing.TB) T) func(testing.TB) T {
	var started *T
	return func(t testing.TB) T {
		t.Helper()
		sharing.Lock()
		defer sharing.Unlock()
		if started == nil {
			started = new(start(packageScope{t}))
		}
		return *started
	}
}

// packageScope puts off a test's clean-up until Main ends.
type packageScope struct{ testing.TB }

func (packageScope) Cleanup(cleanup func()) { sharedCleanups = append(sharedCleanups, cleanup) }

func (s packageScope) TempDir() string {
	dir := relaytest.Must(os.MkdirTemp("", "relayd-test-"))
	s.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
