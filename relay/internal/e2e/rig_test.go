package e2e

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/relayd/relayd/allowlist"
	"github.com/relayd/relayd/extension"
	"github.com/relayd/relayd/relay"
	"github.com/relayd/relayd/relay/client"
	"github.com/relayd/relayd/relay/internal/chromium"
	"github.com/relayd/relayd/relay/internal/chromium/chromiumtest"
)

// patience bounds every wait. No test depends on how long something takes.
const patience = 45 * time.Second

// Test browsers send every *.test name to loopback. These two are allowed, and b.test is not.
const testAllowlist = allowlist.Default + ", http://a.test:*, http://c.test:*"

// A rig is a daemon with its home folder and, usually, a browser paired through the popup.
type rig struct {
	*browser
	options relay.Options
	daemon  *relay.Daemon
	owner   *client.Owner
}

// Tests that leave the browser as they found it share these, in turn, and so without t.Parallel.
var (
	headlessRig = shared(func(t testing.TB) *rig { return newPairedRig(t, browserOptions{}) })
	headedRig   = shared(func(t testing.TB) *rig { return newPairedRig(t, browserOptions{headed: true}) })
	managedRig  = shared(func(t testing.TB) *rig { return newRig(t, withManaged(t)) })
)

// inBothModes runs a test headless and headed, where a tab that was never shown behaves differently.
func inBothModes(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Run("headless", func(t *testing.T) { test(t, headlessRig(t)) })
	t.Run("headed", func(t *testing.T) { test(t, headedRig(t)) })
}

func newRig(t testing.TB, changes ...func(*relay.Options)) *rig {
	t.Helper()
	r := &rig{options: relay.Options{Home: t.TempDir(), Listen: "127.0.0.1:0", Allowlist: must(allowlist.Parse(testAllowlist))}}
	for _, change := range changes {
		change(&r.options)
	}
	r.startDaemon(t)
	t.Cleanup(func() { r.daemon.Close() })
	return r
}

func withManaged(t testing.TB, args ...string) func(*relay.Options) {
	path := chromiumtest.Path(t)
	return func(o *relay.Options) {
		o.Managed = relay.ManagedOptions{Default: true, Path: path, Args: slices.Concat(chromiumtest.LoopbackOnly, args)}
	}
}

// startDaemon keeps the address of the daemon before, if there was one.
func (r *rig) startDaemon(t testing.TB) {
	t.Helper()
	var err error
	r.daemon, err = relay.Start(context.Background(), r.options)
	check(t, err)
	r.options.Listen = strings.TrimPrefix(r.daemon.URL(), "http://")
	r.owner, err = client.Find(context.Background(), r.options.Home)
	check(t, err)
}

func newPairedRig(t testing.TB, options browserOptions) *rig {
	t.Helper()
	r := newRig(t)
	r.browser = startBrowser(t, options)
	r.pair(t, r.browser, "")
	return r
}

// pair types a code into the real popup, and then sets the person's allowlist there.
func (r *rig) pair(t testing.TB, b *browser, name string) {
	t.Helper()
	code, err := r.owner.NewPairingCode(context.Background())
	check(t, err)
	popup := b.openPopup(t)
	defer popup.close(t)
	popup.click(t, "#view-connection")
	popup.fill(t, "#relay-address", code.URL)
	popup.fill(t, "#browser-name", name)
	popup.fill(t, "#pairing-code", code.Code)
	popup.click(t, "#pair")
	popup.waitFor(t, `document.querySelector("#status").dataset.status === "connected"`)
	popup.saveAllowlist(t, testAllowlist)
}

type browserOptions struct {
	headed bool
	// profile keeps the browser's state from one start to the next.
	profile string
	args    []string
}

func startBrowser(t testing.TB, options browserOptions) *browser {
	t.Helper()
	launch := chromium.Options{
		Path: chromiumtest.Path(t), Headless: !options.headed, Profile: options.profile,
		Args: slices.Concat(chromiumtest.LoopbackOnly, options.args), Extension: extension.Write,
	}
	if options.headed {
		launch.Env = chromiumtest.Xvfb(t)
	}
	process, err := chromium.Start(context.Background(), launch)
	check(t, err)
	t.Cleanup(func() { _ = process.Close() })
	return &browser{Browser: process, env: launch.Env}
}

var sharedCleanups []func()

func TestMain(m *testing.M) {
	status := m.Run()
	for _, cleanup := range slices.Backward(sharedCleanups) {
		cleanup()
	}
	os.Exit(status)
}

// lasting keeps what a test starts until the whole run ends.
type lasting struct{ testing.TB }

func (lasting) Cleanup(cleanup func()) { sharedCleanups = append(sharedCleanups, cleanup) }

func (l lasting) TempDir() string {
	dir := must(os.MkdirTemp("", "relayd-test-"))
	l.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

var sharing sync.Mutex

func shared[T any](start func(testing.TB) T) func(testing.TB) T {
	var started *T
	return func(t testing.TB) T {
		t.Helper()
		sharing.Lock()
		defer sharing.Unlock()
		if started == nil {
			started = new(start(lasting{t}))
		}
		return *started
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
