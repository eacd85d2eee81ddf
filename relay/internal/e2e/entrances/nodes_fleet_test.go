//go:build linux

package entrances

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/relayd/relayd/allowlist"
	"github.com/relayd/relayd/relay"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
	"github.com/relayd/relayd/relay/internal/chromium/chromiumtest"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	"github.com/relayd/relayd/relay/internal/natstest"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

const (
	callerName      = "caller"
	laptopBrowser   = "laptop/work"
	poolBrowser     = "pool/managed"
	fleetMaxPayload = 64 << 10
)

// A fleet is a NATS server and three daemons. The caller and the pool are the real program.
type fleet struct {
	// t outlasts the subtests, as a restarted pool must.
	t              *testing.T
	server         *natstest.Server
	caller, pool   Installation
	callerSettings string
	poolProcess    *exec.Cmd
	// laptop shares a paired browser, and allows neither c.test nor scripts.
	laptop *Rig
}

func newFleet(t *testing.T) *fleet {
	chromiumtest.Path(t)
	f := &fleet{t: t, server: natstest.Start(t, natstest.Options{Names: []string{callerName, "laptop", "pool"}, MaxPayload: fleetMaxPayload, TLS: true})}
	program := BuiltRelayd(t)
	f.caller, f.pool = InstallRelayd(t, program), InstallRelayd(t, program)
	f.callerSettings = f.configure(f.caller, callerName, "")
	f.configure(f.pool, "pool", "share = 'managed'\nscopes = 'read, navigate, act, script, watch'\nmax_sessions = 8\n")
	f.serve(f.caller)
	f.startPool()

	f.laptop = NewRig(t, asNode(f.server, "laptop", "work"), func(o *relay.Options) {
		o.Allowlist, o.Node.Scopes = Must(allowlist.Parse("http://localhost, http://a.test:*")), WatchGrant.Scopes
	})
	f.laptop.Browser = StartBrowser(t, BrowserOptions{})
	f.laptop.Pair(t, f.laptop.Browser, "work")
	awaitNodes(t, Must(client.Find(t.Context(), f.caller.Home)), "laptop", "pool")
	return f
}

func asNode(server *natstest.Server, name string, share ...string) func(*relay.Options) {
	return func(o *relay.Options) {
		config := server.Config(name)
		o.Node = relay.NodeOptions{URL: config.URL, Name: name, Credentials: config.Credentials, TLSCA: config.TLSCA, Share: share}
	}
}

func awaitNodes(t testing.TB, owner *client.Owner, names ...string) {
	t.Helper()
	Eventually(t, fmt.Sprint(names, " answer"), func() bool {
		list, _ := owner.Nodes(context.Background())
		missing := slices.Clone(names)
		for _, n := range list.Nodes {
			missing = slices.DeleteFunc(missing, func(name string) bool { return name == n.Name })
		}
		return len(missing) == 0
	})
}

// configure returns the whole of the new config.toml.
func (f *fleet) configure(i Installation, name, more string) string {
	file, join := filepath.Join(i.Home, "config.toml"), f.server.Config(name)
	settings := fmt.Sprintf("%s[allowlist]\nprefixes = %q\n[node]\nurl = %q\nname = %q\ncredentials = %q\ntls_ca = %q\n%s",
		Must(os.ReadFile(file)), Allowlist, join.URL, name, join.Credentials, join.TLSCA, more)
	Check(f.t, os.WriteFile(file, []byte(settings), 0o600))
	return settings
}

func (f *fleet) serve(i Installation) *exec.Cmd {
	daemon := i.Command(f.t, "serve", "--listen", "127.0.0.1:0", "--json")
	daemon.Env = append(daemon.Env, "MOCK_KEY="+mockModelKey, "RELAYD_LOG_LEVEL=error")
	out := Must(daemon.StdoutPipe())
	Must(0, daemon.Start())
	f.t.Cleanup(func() {
		_ = daemon.Process.Signal(syscall.SIGTERM)
		_ = daemon.Wait()
	})
	Must(0, json.NewDecoder(out).Decode(&struct{}{}))
	return daemon
}

func (f *fleet) startPool() { f.poolProcess = f.serve(f.pool) }

// agent has a token from the caller's command line.
func (f *fleet) agent(t *testing.T, browser string, scopes ...action.Scope) *Agent {
	t.Helper()
	owner, args := Must(client.Find(t.Context(), f.caller.Home)), []string{"token", "--json", "--browser", browser}
	for _, scope := range scopes {
		args = append(args, "--scope", string(scope))
	}
	a := &Agent{T: t, URL: owner.URL()}
	Check(t, json.Unmarshal(f.caller.Run(t, args...), &a.Tokens))
	t.Cleanup(func() { _ = owner.Revoke(context.Background(), a.SessionID) })
	return a
}

// BenchmarkNodeHop drives one managed browser over HTTP: at its own daemon, and at another through NATS with TLS on loopback.
func BenchmarkNodeHop(b *testing.B) {
	server := natstest.Start(b, natstest.Options{Names: []string{callerName, "pool"}, TLS: true})
	pool, caller := NewRig(b, WithManaged(b), asNode(server, "pool", "managed")), NewRig(b, asNode(server, callerName))
	awaitNodes(b, caller.Owner, "pool")
	url := NewSite(b).Page(`<button onclick="count.textContent++">Press</button><p id="count">0</p>`)
	for _, step := range []struct {
		action  string
		payload Obj
	}{{"list_tabs", Obj{}}, {"click", Obj{"selector": "button"}}, {"screenshot", Obj{}}} {
		measure := func(r *Rig, browser string) func(*testing.B) {
			return func(b *testing.B) {
				a := r.Agent(b, action.TokenRequest{Browser: browser})
				a.Open(url)
				for b.Loop() {
					a.Do(step.action, step.payload)
				}
			}
		}
		b.Run(step.action+"/local", measure(pool, "managed"))
		b.Run(step.action+"/nats", measure(caller, poolBrowser))
	}
}
