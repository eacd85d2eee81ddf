//go:build linux

package e2e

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
)

func TestSetupLeadsToAGreenDoctor(t *testing.T) {
	t.Parallel()
	browserPath, ctx := chromiumtest.Path(t), context.Background()
	program := copyRelayd(t, filepath.Join(t.TempDir(), "мои программы"))
	i, user := installRelayd(t, program), t.TempDir()
	relayd := func(args ...string) *exec.Cmd {
		command := i.command(t, args...)
		command.Env = []string{"PATH=", "HOME=" + user, "RELAYD_HOME=" + i.home, "RELAYD_SERVER_LISTEN=127.0.0.1:0"}
		return command
	}
	t.Cleanup(func() { _ = relayd("stop").Run() })
	// diagnosis waits for exactly these problems, and the exit status that goes with them.
	diagnosis := func(want string, args ...string) {
		t.Helper()
		eventually(t, fmt.Sprintf("doctor finds %q", want), func() bool {
			doctor := relayd(append([]string{"doctor", "--json", "--wait", "0"}, args...)...)
			out, _ := doctor.Output()
			var report struct{ Checks []struct{ Problem string } }
			check(t, json.Unmarshal(out, &report))
			var found []string
			for _, c := range report.Checks {
				found = append(found, strings.Fields(c.Problem)...)
			}
			return strings.Join(found, " ") == want && doctor.ProcessState.ExitCode() == 2*min(len(found), 1)
		})
	}

	setup := relayd("setup", "--write", "cursor", "--timeout", patience.String())
	out := bufio.NewReader(must(setup.StdoutPipe()))
	check(t, setup.Start())
	t.Cleanup(func() { _ = setup.Process.Kill() })
	var shown string
	for !strings.Contains(shown, "Waiting") {
		line, err := out.ReadString('\n')
		check(t, err)
		shown += line
	}
	after := func(label string) string { return regexp.MustCompile(label + ` +(.+)`).FindStringSubmatch(shown)[1] }
	folder := after("The extension is in")

	process, err := chromium.Start(ctx, chromium.Options{Path: browserPath, Headless: true, Args: chromiumtest.LoopbackOnly})
	check(t, err)
	t.Cleanup(func() { _ = process.Close() })
	must(process.LoadExtension(ctx, folder))
	r := &rig{browser: &browser{Browser: process}, owner: must(client.Find(ctx, i.home))}
	popup := popupPage{r.openPopup(t)}
	popup.submitPairing(t, after("Relay address"), after("Pairing code"))
	popup.awaitPaired(t)
	wantIn(t, string(must(io.ReadAll(out))), "Paired with chrome", "Cursor: wrote")
	check(t, setup.Wait())
	wantIn(t, string(must(os.ReadFile(filepath.Join(user, ".cursor", "mcp.json")))), `"command": "`+program+`"`)

	t.Log("every hop passes, and neither tab nor session is left")
	const countTabs = `chrome.tabs.query({}).then(tabs => tabs.length)`
	tabs, green := popup.eval(t, countTabs), string(must(relayd("doctor").Output()))
	wantEqual(t, len(regexp.MustCompile(`(?m)^ok `).FindAllString(green, -1)), 8)
	wantIn(t, green, "chrome opened about:blank and closed it")
	wantEqual(t, popup.eval(t, countTabs), tabs)
	wantNotIn(t, fmt.Sprint(must(r.owner.Sessions(ctx))), "doctor")

	t.Log("tokens, and the person's holds")
	a := &agent{Tokens: must(r.owner.Mint(ctx, action.TokenRequest{Name: "research"}))}
	diagnosis("", "--token", "Bearer "+a.RelayToken+"\n")
	popup.shows(t, popup.cardOf(t, a)+".session-recent", "list_tabs")
	popup.tellWorker(t, `{type: "stopAll"}`)
	diagnosis("stopped")
	popup.tellWorker(t, `{type: "resumeAll"}`)
	for _, step := range [][2]string{{".pause", "paused"}, {".resume", ""}} {
		button := popup.cardOf(t, a) + step[0]
		popup.waitFor(t, fmt.Sprintf(`document.querySelector(%q).checkVisibility() && document.querySelectorAll(".session").length === 1`, button))
		popup.clickAway(t, button)
		diagnosis(step[1])
	}

	t.Log("an older extension")
	manifest := filepath.Join(folder, "manifest.json")
	check(t, os.WriteFile(manifest, bytes.Replace(must(os.ReadFile(manifest)), []byte(extension.Version), []byte("0.0.1"), 1), 0o600))
	must(process.LoadExtension(ctx, folder))
	diagnosis("extension_version")
	wantIn(t, string(must(relayd("setup").Output())), "Already paired", "version 0.0.1", "Reload")

	t.Log("a reload with a damaged secret, and a closed browser")
	r.openPopup(t).eval(t, `chrome.storage.local.get("relaydPairing").then(({relaydPairing}) =>
		chrome.storage.local.set({relaydPairing: {...relaydPairing, secret: btoa("x".repeat(32))}}))`)
	must(process.LoadExtension(ctx, folder))
	diagnosis("wrong_secret")
	r.pair(t, r.browser, "again")
	diagnosis("", "--browser", "again")
	check(t, process.Close())
	diagnosis("not_connected", "--browser", "again")
}
