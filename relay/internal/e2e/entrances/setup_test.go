//go:build linux

package entrances

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/relayd/relayd/extension"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
	"github.com/relayd/relayd/relay/internal/chromium"
	"github.com/relayd/relayd/relay/internal/chromium/chromiumtest"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

func TestSetupLeadsToAGreenDoctor(t *testing.T) {
	t.Parallel()
	browserPath, ctx := chromiumtest.Path(t), context.Background()
	program := CopyRelayd(t, filepath.Join(t.TempDir(), "мои программы"))
	i, user := InstallRelayd(t, program), t.TempDir()
	relayd := func(args ...string) *exec.Cmd {
		command := i.Command(t, args...)
		command.Env = []string{"PATH=", "HOME=" + user, "RELAYD_HOME=" + i.Home, "RELAYD_SERVER_LISTEN=127.0.0.1:0"}
		return command
	}
	t.Cleanup(func() { _ = relayd("stop").Run() })
	// diagnosis waits for exactly these problems, and the exit status that goes with them.
	diagnosis := func(want string, args ...string) {
		t.Helper()
		Eventually(t, fmt.Sprintf("doctor finds %q", want), func() bool {
			doctor := relayd(append([]string{"doctor", "--json", "--wait", "0"}, args...)...)
			out, _ := doctor.Output()
			var report struct{ Checks []struct{ Problem string } }
			Check(t, json.Unmarshal(out, &report))
			var found []string
			for _, c := range report.Checks {
				found = append(found, strings.Fields(c.Problem)...)
			}
			return strings.Join(found, " ") == want && doctor.ProcessState.ExitCode() == 2*min(len(found), 1)
		})
	}

	setup := relayd("setup", "--write", "cursor", "--timeout", Timeout.String())
	out := bufio.NewReader(Must(setup.StdoutPipe()))
	Check(t, setup.Start())
	t.Cleanup(func() { _ = setup.Process.Kill() })
	var shown string
	for !strings.Contains(shown, "Waiting") {
		line, err := out.ReadString('\n')
		Check(t, err)
		shown += line
	}
	after := func(label string) string { return regexp.MustCompile(label + ` +(.+)`).FindStringSubmatch(shown)[1] }
	folder := after("The extension is in")

	process, err := chromium.Start(ctx, chromium.Options{Path: browserPath, Headless: true, Args: chromiumtest.LoopbackOnly})
	Check(t, err)
	t.Cleanup(func() { _ = process.Close() })
	Must(process.LoadExtension(ctx, folder))
	r := &Rig{Browser: &Browser{Browser: process}, Owner: Must(client.Find(ctx, i.Home))}
	popup := r.OpenPopup(t)
	popup.SubmitPairing(t, after("Relay address"), after("Pairing code"))
	popup.AwaitPaired(t)
	WantIn(t, string(Must(io.ReadAll(out))), "Paired with chrome", "Cursor: wrote")
	Check(t, setup.Wait())
	WantIn(t, string(Must(os.ReadFile(filepath.Join(user, ".cursor", "mcp.json")))), `"command": "`+program+`"`)

	t.Log("every hop passes, and neither tab nor session is left")
	const countTabs = `chrome.tabs.query({}).then(tabs => tabs.length)`
	tabs, green := popup.Eval(t, countTabs), string(Must(relayd("doctor").Output()))
	WantEqual(t, len(regexp.MustCompile(`(?m)^ok `).FindAllString(green, -1)), 8)
	WantIn(t, green, "chrome opened about:blank and closed it")
	WantEqual(t, popup.Eval(t, countTabs), tabs)
	WantNotIn(t, fmt.Sprint(Must(r.Owner.Sessions(ctx)).Sessions), "doctor")

	t.Log("tokens, and the user's pauses")
	a := &Agent{Tokens: Must(r.Owner.Mint(ctx, action.TokenRequest{Name: "research"}))}
	diagnosis("", "--token", "Bearer "+a.RelayToken+"\n")
	popup.Shows(t, popup.CardOf(t, a)+".session-recent", "list_tabs")
	popup.TellWorker(t, `{type: "stopAll"}`)
	diagnosis("stopped")
	popup.TellWorker(t, `{type: "resumeAll"}`)
	for _, step := range [][2]string{{".pause", "paused"}, {".resume", ""}} {
		button := popup.CardOf(t, a) + step[0]
		popup.WaitFor(t, fmt.Sprintf(`document.querySelector(%q).checkVisibility() && document.querySelectorAll(".session").length === 1`, button))
		popup.ClickAway(t, button)
		diagnosis(step[1])
	}

	t.Log("an older extension")
	manifest := filepath.Join(folder, "manifest.json")
	Check(t, os.WriteFile(manifest, bytes.Replace(Must(os.ReadFile(manifest)), []byte(extension.Version), []byte("0.0.1"), 1), 0o600))
	Must(process.LoadExtension(ctx, folder))
	diagnosis("extension_version")
	WantIn(t, string(Must(relayd("setup").Output())), "Already paired", "version 0.0.1", "Reload")

	t.Log("a reload with a damaged secret, and a closed browser")
	r.OpenPopup(t).Eval(t, `chrome.storage.local.get("relaydPairing").then(({relaydPairing}) =>
		chrome.storage.local.set({relaydPairing: {...relaydPairing, secret: btoa("x".repeat(32))}}))`)
	Must(process.LoadExtension(ctx, folder))
	diagnosis("wrong_secret")
	r.Pair(t, r.Browser, "again")
	diagnosis("", "--browser", "again")
	Check(t, process.Close())
	diagnosis("not_connected", "--browser", "again")
}
