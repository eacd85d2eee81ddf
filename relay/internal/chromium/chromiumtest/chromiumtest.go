// Package chromiumtest has what every browser test needs: the browser, flags
// that keep it on loopback, and a display. A missing program skips the test and
// says why, except with CI=true, where it fails the test.
package chromiumtest

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/relayd/relayd/relay/internal/chromium"
	"github.com/relayd/relayd/relay/internal/relaytest"
)

// LoopbackOnly are flags that send *.test to 127.0.0.1 and leave localhost,
// 127.0.0.1 and ::1 alone. Every other name or address fails to resolve.
var LoopbackOnly = []string{
	"--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, " +
		"EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1",
	"--no-proxy-server",
}

// Path returns the browser to test with: RELAYD_MANAGED_PATH, or the one installed.
func Path(t testing.TB) string {
	t.Helper()
	path, err := chromium.Find(os.Getenv("RELAYD_MANAGED_PATH"))
	if err != nil {
		relaytest.MissingTool(t, "a browser", err)
	}
	return path
}

// Xvfb starts a display for this test alone, and returns the environment that sends a browser there.
func Xvfb(t testing.TB) (env []string) {
	t.Helper()
	path := relaytest.Program(t, "Xvfb")
	// With -terminate the server follows its last client out, even if the test binary is killed.
	cmd := exec.Command(path, "-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp",
		"-terminate", "60")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatalf("start Xvfb: %v", err)
	}
	stop := func() {
		// SIGTERM lets it remove its socket.
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	}
	watchdog := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	display, err := bufio.NewReader(stdout).ReadString('\n')
	watchdog.Stop()
	if err != nil {
		stop()
		t.Fatalf("Xvfb named no display: %v\n%s", err, &stderr)
	}
	t.Cleanup(stop)
	// On a Wayland desktop the browser would otherwise open on the person's screen.
	return []string{"DISPLAY=:" + strings.TrimSpace(display), "WAYLAND_DISPLAY=", "XDG_SESSION_TYPE=x11"}
}
