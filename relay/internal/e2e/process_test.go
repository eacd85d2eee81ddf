//go:build linux

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
	"github.com/relayd/relayd/relay/internal/chromium/chromiumtest"
)

// An installedRelayd is the real program, with a home folder and a temporary folder of its own.
type installedRelayd struct{ program, home, temp string }

func installRelayd(t *testing.T, program string) installedRelayd {
	// A longer path, such as t.TempDir's, would send the browser's folder to /tmp.
	temp := must(os.MkdirTemp("/tmp", "relayd-p"))
	t.Cleanup(func() { _ = os.RemoveAll(temp) })
	i := installedRelayd{program, t.TempDir(), temp}
	settings := fmt.Sprintf("[managed]\npath = %q\nargs = %s\n", chromiumtest.Path(t), must(json.Marshal(chromiumtest.LoopbackOnly)))
	check(t, os.WriteFile(filepath.Join(i.home, "config.toml"), []byte(settings), 0o600))
	return i
}

func (i installedRelayd) command(t *testing.T, args ...string) *exec.Cmd {
	command := exec.Command(i.program, args...)
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "RELAYD_") })
	command.Env = append(command.Env, "RELAYD_HOME="+i.home, "TMPDIR="+i.temp)
	command.Stderr = t.Output()
	return command
}

func (i installedRelayd) run(t *testing.T, args ...string) []byte {
	t.Helper()
	out, err := i.command(t, args...).Output()
	check(t, err)
	return out
}

// serve returns the daemon's process, and an agent with a token from the command line.
func (i installedRelayd) serve(t *testing.T) (*exec.Cmd, *agent) {
	t.Helper()
	daemon := i.command(t, "serve", "--managed", "--listen", "127.0.0.1:0", "--json")
	out := must(daemon.StdoutPipe())
	check(t, daemon.Start())
	t.Cleanup(func() {
		_ = daemon.Process.Signal(syscall.SIGTERM)
		_ = daemon.Wait()
	})
	var started struct{ URL string }
	check(t, json.NewDecoder(out).Decode(&started))
	a := &agent{t: t, url: started.URL}
	check(t, json.Unmarshal(i.run(t, "token", "--json"), &a.Tokens))
	return daemon, a
}

// processes lists those that name the temporary folder, as the browser's do.
func (i installedRelayd) processes() (found []string) {
	for _, file := range must(filepath.Glob("/proc/[0-9]*/cmdline")) {
		if line, _ := os.ReadFile(file); bytes.Contains(line, []byte(i.temp+"/")) {
			found = append(found, file)
		}
	}
	return found
}

func (i installedRelayd) awaitNothingLeft(t *testing.T) {
	t.Helper()
	eventually(t, "no process and no scratch folder is left", func() bool {
		return len(i.processes()) == 0 && len(must(os.ReadDir(i.temp))) == 0
	})
}

var builtRelayd = shared(func(t testing.TB) string {
	program := filepath.Join(t.TempDir(), "relayd")
	if out, err := exec.Command("go", "build", "-race=false", "-buildvcs=false", "-o", program, "../../../cmd/relayd").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return program
})

// copyRelayd leaves the writing to cp: a file that is open here as another test forks cannot be run.
func copyRelayd(t *testing.T, folder string) string {
	t.Helper()
	check(t, os.MkdirAll(folder, 0o755))
	runTool(t, folder, "cp", builtRelayd(t), ".")
	return filepath.Join(folder, "relayd")
}

func TestTheRealProgram(t *testing.T) {
	t.Parallel()
	chromiumtest.Path(t)
	program, s := builtRelayd(t), newSite(t)
	url := strings.Replace(s.page("Managed"), "a.test", "127.0.0.1", 1)

	t.Run("kill -9 leaves nothing, and the home folder serves again", func(t *testing.T) {
		i := installRelayd(t, program)
		daemon, a := i.serve(t)
		a.open(url)
		wantEqual(t, a.visibleText(), "Managed")
		if len(i.processes()) < 2 || len(must(os.ReadDir(i.temp))) == 0 {
			t.Fatalf("the browser does not run from %s", i.temp)
		}
		check(t, daemon.Process.Kill())
		i.awaitNothingLeft(t)

		_, a = i.serve(t)
		a.open(url)
		wantEqual(t, a.visibleText(), "Managed")

		t.Log("a killed browser starts again at the next call")
		// Chromium's lock is a link to its host name and process id.
		lock := must(os.Readlink(must(filepath.Glob(filepath.Join(i.temp, "*", "profile", "SingletonLock")))[0]))
		var pid int
		must(fmt.Sscan(lock[strings.LastIndex(lock, "-")+1:], &pid))
		if !slices.Contains(i.processes(), fmt.Sprintf("/proc/%d/cmdline", pid)) {
			t.Fatalf("the lock %s does not name this daemon's browser", lock)
		}
		check(t, syscall.Kill(pid, syscall.SIGKILL))
		(&rig{owner: must(client.Find(context.Background(), i.home))}).awaitLinkCount(t, 0)
		a.fails(action.CodeNoTab, "send_page_snapshot")
		a.open(url)
		wantEqual(t, a.visibleText(), "Managed")

		i.run(t, "stop")
		i.awaitNothingLeft(t)
	})

	t.Run("the demo passes and leaves nothing", func(t *testing.T) {
		i := installRelayd(t, program)
		out := string(i.run(t, "demo"))
		wantEqual(t, strings.Count(out, `"success": true`), strings.Count(out, "POST "))
		wantIn(t, out, `textbox "Book" [e`, `│ + checkbox "Gift wrap"`,
			`│ "Order received: Tide Tables, by courier, gift-wrapped."`, "Done.")
		wantEqual(t, len(must(os.ReadDir(i.temp))), 0)
		wantEqual(t, len(must(os.ReadDir(i.home))), 1)
		i.awaitNothingLeft(t)
	})
}

func TestARevokedSessionsTabs(t *testing.T) {
	t.Run("are closed in the managed browser", func(t *testing.T) {
		r, s := managedRig(t), newSite(t)
		a, other := r.agent(t), r.agent(t)
		other.open(s.page("Another session's"))
		a.open(s.page(`<script>onpagehide = () => navigator.sendBeacon("/closed")</script>`))
		check(t, r.owner.Revoke(context.Background(), a.SessionID))
		eventually(t, "the tab has closed", func() bool { return len(s.received("a.test/closed")) > 0 })
		wantEqual(t, other.visibleText(), "Another session's")
	})

	t.Run("are only let go in a person's", func(t *testing.T) {
		r, url := headlessRig(t), newSite(t).page("Left open")
		a, popup := r.agent(t), r.openPopup(t)
		tab := a.open(url)
		held := fmt.Sprintf(`(await chrome.storage.local.get()).relaydTabs.tabs.some(tab => tab.id === %q)`, tab)
		popup.waitFor(t, held)
		check(t, r.owner.Revoke(context.Background(), a.SessionID))
		popup.waitFor(t, "!"+held)
		a.fails(action.CodeUnauthorized, "send_page_snapshot")
		left := r.find(t, url)
		defer left.close(t)
		wantEqual(t, left.eval(t, "document.body.textContent"), "Left open")
	})
}
