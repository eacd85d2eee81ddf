//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
	"github.com/relayd/relayd/relay/internal/audit"
	"github.com/relayd/relayd/relay/internal/chromium/chromiumtest"
	"github.com/relayd/relayd/relay/internal/home"
)

// unprivilegedID stands in for root, whom no folder's mode holds back.
const unprivilegedID = 65534

// A faultyMachine runs the real daemon, as a process that a test may limit or stop.
type faultyMachine struct{ installedRelayd }

func (m faultyMachine) serveCommand(t *testing.T) *exec.Cmd {
	daemon := m.command(t, "serve", "--listen", "127.0.0.1:0", "--json")
	if os.Getuid() == 0 {
		check(t, os.Chown(m.home, unprivilegedID, unprivilegedID))
		daemon.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: unprivilegedID, Gid: unprivilegedID}}
	}
	daemon.Dir, daemon.Env = m.home, append(daemon.Env, "HOME="+m.home)
	return daemon
}

// setWritable changes the home folder and all that is in it.
func (m faultyMachine) setWritable(t *testing.T, writable bool) {
	check(t, filepath.Walk(m.home, func(path string, info os.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if writable {
			return os.Chmod(path, info.Mode()|0o200)
		}
		return os.Chmod(path, info.Mode()&^0o200)
	}))
}

func TestFaultsOfTheMachine(t *testing.T) {
	t.Parallel()
	chromiumtest.Path(t)
	folder := folderForAnyUser(t)
	program := copyRelayd(t, folder)
	m := faultyMachine{installedRelayd{program, folderForAnyUser(t), folder}}

	refusesToStart := func(daemon *exec.Cmd, words ...string) {
		t.Helper()
		var out bytes.Buffer
		daemon.Stdout, daemon.Stderr = &out, &out
		check(t, daemon.Start())
		defer time.AfterFunc(patience, func() { _ = daemon.Process.Kill() }).Stop()
		_ = daemon.Wait()
		wantEqual(t, daemon.ProcessState.ExitCode() > 0, true)
		wantIn(t, out.String(), words...)
	}
	withFullDisk := func() *exec.Cmd {
		daemon := m.serveCommand(t)
		daemon.Path, daemon.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 0 && exec "$@"`, "sh"}, daemon.Args...)
		return daemon
	}
	refusesToStart(withFullDisk(), "state.json", "the disk has room")
	m.setWritable(t, false)
	refusesToStart(m.serveCommand(t), "permission denied", "is writable")
	m.setWritable(t, true)

	daemon := m.serveCommand(t)
	daemon.Env = append(daemon.Env, "RELAYD_PAIRING_MAX_TTL=2s")
	out := must(daemon.StdoutPipe())
	check(t, daemon.Start())
	t.Cleanup(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
	})
	var started struct{ URL string }
	check(t, json.NewDecoder(out).Decode(&started))
	r := &rig{owner: must(client.Find(t.Context(), m.home)), browser: startBrowser(t, browserOptions{})}
	r.pair(t, r.browser, "")

	limitFiles := func(t *testing.T, size string) {
		// It runs as the daemon's user, since root in a container may not change another's limits.
		limit := exec.Command("prlimit", fmt.Sprint("--pid=", daemon.Process.Pid), "--fsize="+size+":")
		limit.SysProcAttr, limit.Stderr = daemon.SysProcAttr, t.Output()
		check(t, limit.Run())
	}
	log := filepath.Join(home.AuditDir(m.home), "000001.jsonl")
	for name, fault := range map[string]struct{ begin, end func(*testing.T) }{
		"a full disk": {
			func(t *testing.T) { limitFiles(t, "100") },
			func(t *testing.T) { limitFiles(t, "unlimited") },
		},
		"a read-only home folder": {
			func(t *testing.T) { m.setWritable(t, false) },
			func(t *testing.T) { m.setWritable(t, true) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := &agent{t: t, url: started.URL, Tokens: must(r.owner.Mint(t.Context(), action.TokenRequest{Key: true}))}
			fault.begin(t)
			state, records := must(os.ReadFile(home.StateFile(m.home))), must(os.ReadFile(log))
			_, err := r.owner.Mint(t.Context(), action.TokenRequest{})
			wantIn(t, fmt.Sprint(err), "state file")
			answered := 0
			for a.try("list_tabs").get("success") == true && answered < 2 {
				answered++
			}
			wantIn(t, a.fails(action.CodeUnavailable, "list_tabs").raw, "audit log cannot be written", "Free some disk space")
			if !bytes.Equal(state, must(os.ReadFile(home.StateFile(m.home)))) || !bytes.Equal(records, must(os.ReadFile(log))) {
				t.Error("a failed write changed a file")
			}
			fault.end(t)
			a.do("list_tabs")
			must(r.owner.Mint(t.Context(), action.TokenRequest{}))
			recorded := 0
			check(t, audit.Read(home.AuditDir(m.home), func(record audit.Record) {
				if record.Session == a.SessionID && record.Kind == audit.Action {
					recorded++
				}
			}, func() bool { return false }))
			wantEqual(t, recorded, answered+1)
		})
	}

	t.Run("a sleep that outlasts every token", func(t *testing.T) {
		server := m.mcpServer(t)
		mcp := connectMCP(t, "sleeper", server)
		listTabs := func() *sdk.CallToolResult {
			return must(mcp.CallTool(t.Context(), &sdk.CallToolParams{Name: "browser_list_tabs"}))
		}
		wantEqual(t, listTabs().IsError, false)
		tokens := must(r.owner.Mint(t.Context(), action.TokenRequest{}))
		signal := func(signal syscall.Signal) {
			// The browser leads a process group.
			for _, pid := range []int{daemon.Process.Pid, server.Process.Pid, -r.PID()} {
				check(t, syscall.Kill(pid, signal))
			}
		}
		signal(syscall.SIGSTOP)
		time.Sleep(time.Duration(tokens.TokenTTLMS) * time.Millisecond)
		signal(syscall.SIGCONT)

		(&agent{t: t, url: started.URL, Tokens: tokens}).fails(action.CodeTokenExpired, "list_tabs")
		wantEqual(t, listTabs().IsError, false)
		wantEqual(t, must(client.New(started.URL, tokens).Do(t.Context(), action.Request{Action: "list_tabs"})).Success, true)
	})

	check(t, daemon.Process.Kill())
	_ = daemon.Wait()
	refusesToStart(withFullDisk(), "daemon.json", "the disk has room")
	m.setWritable(t, false)
	refusesToStart(m.serveCommand(t), "permission denied", "make it writable")
	m.setWritable(t, true)
}

// folderForAnyUser is unlike t.TempDir, whose parent only its owner may enter.
func folderForAnyUser(t *testing.T) string {
	folder := must(os.MkdirTemp("/tmp", "relayd-f"))
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	check(t, os.Chmod(folder, 0o755))
	return folder
}
