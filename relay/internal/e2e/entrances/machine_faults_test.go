//go:build linux

package entrances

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
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	"github.com/relayd/relayd/relay/internal/home"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

// unprivilegedID stands in for root, whom no folder's mode restricts.
const unprivilegedID = 65534

// A faultyMachine runs the real daemon, as a process that a test may limit or stop.
type faultyMachine struct{ Installation }

func (m faultyMachine) serveCommand(t *testing.T) *exec.Cmd {
	daemon := m.Command(t, "serve", "--listen", "127.0.0.1:0", "--json")
	if os.Getuid() == 0 {
		Check(t, os.Chown(m.Home, unprivilegedID, unprivilegedID))
		daemon.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: unprivilegedID, Gid: unprivilegedID}}
	}
	daemon.Dir, daemon.Env = m.Home, append(daemon.Env, "HOME="+m.Home)
	return daemon
}

// setWritable changes the home folder and all that is in it.
func (m faultyMachine) setWritable(t *testing.T, writable bool) {
	Check(t, filepath.Walk(m.Home, func(path string, info os.FileInfo, err error) error {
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
	program := CopyRelayd(t, folder)
	m := faultyMachine{Installation{Program: program, Home: folderForAnyUser(t), Temp: folder}}

	refusesToStart := func(daemon *exec.Cmd, words ...string) {
		t.Helper()
		var out bytes.Buffer
		daemon.Stdout, daemon.Stderr = &out, &out
		Check(t, daemon.Start())
		defer time.AfterFunc(Timeout, func() { _ = daemon.Process.Kill() }).Stop()
		_ = daemon.Wait()
		WantEqual(t, daemon.ProcessState.ExitCode() > 0, true)
		WantIn(t, out.String(), words...)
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
	out := Must(daemon.StdoutPipe())
	Check(t, daemon.Start())
	t.Cleanup(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
	})
	var started struct{ URL string }
	Check(t, json.NewDecoder(out).Decode(&started))
	r := &Rig{Owner: Must(client.Find(t.Context(), m.Home)), Browser: StartBrowser(t, BrowserOptions{})}
	r.Pair(t, r.Browser, "")

	limitFiles := func(t *testing.T, size string) {
		// It runs as the daemon's user, since root in a container may not change another's limits.
		limit := exec.Command("prlimit", fmt.Sprint("--pid=", daemon.Process.Pid), "--fsize="+size+":")
		limit.SysProcAttr, limit.Stderr = daemon.SysProcAttr, t.Output()
		Check(t, limit.Run())
	}
	log := filepath.Join(home.AuditDir(m.Home), "000001.jsonl")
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
			a := &Agent{T: t, URL: started.URL, Tokens: Must(r.Owner.Mint(t.Context(), action.TokenRequest{Key: true}))}
			fault.begin(t)
			state, records := Must(os.ReadFile(home.StateFile(m.Home))), Must(os.ReadFile(log))
			_, err := r.Owner.Mint(t.Context(), action.TokenRequest{})
			WantIn(t, fmt.Sprint(err), "state file")
			answered := 0
			for a.Try("list_tabs").Get("success") == true && answered < 2 {
				answered++
			}
			WantIn(t, a.Fails(action.CodeUnavailable, "list_tabs").Raw, "audit log cannot be written", "Free some disk space")
			if !bytes.Equal(state, Must(os.ReadFile(home.StateFile(m.Home)))) || !bytes.Equal(records, Must(os.ReadFile(log))) {
				t.Error("a failed write changed a file")
			}
			fault.end(t)
			a.Do("list_tabs")
			Must(r.Owner.Mint(t.Context(), action.TokenRequest{}))
			recorded := 0
			Check(t, audit.Read(home.AuditDir(m.Home), func(record audit.Record) {
				if record.Session == a.SessionID && record.Kind == audit.Action {
					recorded++
				}
			}, func() bool { return false }))
			WantEqual(t, recorded, answered+1)
		})
	}

	t.Run("a sleep that outlasts every token", func(t *testing.T) {
		server := mcpServer(t, m.Installation)
		mcp := connectMCP(t, "sleeper", server)
		listTabs := func() *sdk.CallToolResult {
			return Must(mcp.CallTool(t.Context(), &sdk.CallToolParams{Name: "browser_list_tabs"}))
		}
		WantEqual(t, listTabs().IsError, false)
		tokens := Must(r.Owner.Mint(t.Context(), action.TokenRequest{}))
		signal := func(signal syscall.Signal) {
			// The browser leads a process group.
			for _, pid := range []int{daemon.Process.Pid, server.Process.Pid, -r.PID()} {
				Check(t, syscall.Kill(pid, signal))
			}
		}
		signal(syscall.SIGSTOP)
		time.Sleep(time.Duration(tokens.TokenTTLMS) * time.Millisecond)
		signal(syscall.SIGCONT)

		(&Agent{T: t, URL: started.URL, Tokens: tokens}).Fails(action.CodeTokenExpired, "list_tabs")
		WantEqual(t, listTabs().IsError, false)
		WantEqual(t, Must(client.New(started.URL, tokens).Do(t.Context(), action.Request{Action: "list_tabs"})).Success, true)
	})

	Check(t, daemon.Process.Kill())
	_ = daemon.Wait()
	refusesToStart(withFullDisk(), "daemon.json", "the disk has room")
	m.setWritable(t, false)
	refusesToStart(m.serveCommand(t), "permission denied", "make it writable")
	m.setWritable(t, true)
}

// folderForAnyUser is unlike t.TempDir, whose parent only its owner may enter.
func folderForAnyUser(t *testing.T) string {
	folder := Must(os.MkdirTemp("/tmp", "relayd-f"))
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	Check(t, os.Chmod(folder, 0o755))
	return folder
}
