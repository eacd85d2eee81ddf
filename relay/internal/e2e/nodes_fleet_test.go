//go:build linux

package e2e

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
	"github.com/relayd/relayd/relay/internal/natstest"
	"github.com/relayd/relayd/relay/internal/nodes/natsnet"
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
	caller, pool   installedRelayd
	callerSettings string
	poolProcess    *exec.Cmd
	// laptop shares a paired browser, and allows neither c.test nor scripts.
	laptop *rig
}

func newFleet(t *testing.T) *fleet {
	chromiumtest.Path(t)
	f := &fleet{t: t, server: natstest.Start(t, natstest.Options{Names: []string{callerName, "laptop", "pool"}, MaxPayload: fleetMaxPayload, TLS: true})}
	program := builtRelayd(t)
	f.caller, f.pool = installRelayd(t, program), installRelayd(t, program)
	f.callerSettings = f.configure(f.caller, callerName, "")
	f.configure(f.pool, "pool", "share = 'managed'\nscopes = 'read, navigate, act, script, watch'\nmax_sessions = 8\n")
	f.serve(f.caller)
	f.startPool()

	f.laptop = newRig(t, asNode(f.server, "laptop", "work"), func(o *relay.Options) {
		o.Allowlist, o.Node.Scopes = must(allowlist.Parse("http://localhost, http://a.test:*")), screencastGrant.Scopes
	})
	f.laptop.browser = startBrowser(t, browserOptions{})
	f.laptop.pair(t, f.laptop.browser, "work")
	awaitNodes(t, must(client.Find(t.Context(), f.caller.home)), "laptop", "pool")
	return f
}

func asNode(server *natstest.Server, name string, share ...string) func(*relay.Options) {
	return func(o *relay.Options) {
		o.Node = relay.NodeOptions{Name: name, Share: share, Join: natsnet.Config(server.Config(name)).Join}
	}
}

func awaitNodes(t testing.TB, owner *client.Owner, names ...string) {
	t.Helper()
	eventually(t, fmt.Sprint(names, " answer"), func() bool {
		list, _ := owner.Nodes(context.Background())
		missing := slices.Clone(names)
		for _, n := range list.Nodes {
			missing = slices.DeleteFunc(missing, func(name string) bool { return name == n.Name })
		}
		return len(missing) == 0
	})
}

// configure returns the whole of the new config.toml.
func (f *fleet) configure(i installedRelayd, name, more string) string {
	file, join := filepath.Join(i.home, "config.toml"), f.server.Config(name)
	settings := fmt.Sprintf("%s[allowlist]\nprefixes = %q\n[node]\nurl = %q\nname = %q\ncredentials = %q\ntls_ca = %q\n%s",
		must(os.ReadFile(file)), testAllowlist, join.URL, name, join.Credentials, join.TLSCA, more)
	check(f.t, os.WriteFile(file, []byte(settings), 0o600))
	return settings
}

func (f *fleet) serve(i installedRelayd) *exec.Cmd {
	daemon := i.command(f.t, "serve", "--listen", "127.0.0.1:0", "--json")
	daemon.Env = append(daemon.Env, "MOCK_KEY="+mockModelKey, "RELAYD_LOG_LEVEL=error")
	out := must(daemon.StdoutPipe())
	must(0, daemon.Start())
	f.t.Cleanup(func() {
		_ = daemon.Process.Signal(syscall.SIGTERM)
		_ = daemon.Wait()
	})
	must(0, json.NewDecoder(out).Decode(&struct{}{}))
	return daemon
}

func (f *fleet) startPool() { f.poolProcess = f.serve(f.pool) }

// agent has a token from the caller's command line.
func (f *fleet) agent(t *testing.T, browser string, scopes ...action.Scope) *agent {
	t.Helper()
	owner, args := must(client.Find(t.Context(), f.caller.home)), []string{"token", "--json", "--browser", browser}
	for _, scope := range scopes {
		args = append(args, "--scope", string(scope))
	}
	a := &agent{t: t, url: owner.URL()}
	check(t, json.Unmarshal(f.caller.run(t, args...), &a.Tokens))
	t.Cleanup(func() { _ = owner.Revoke(context.Background(), a.SessionID) })
	return a
}

// BenchmarkNodeHop drives one managed browser over HTTP: at its own daemon, and at another through NATS with TLS on loopback.
func BenchmarkNodeHop(b *testing.B) {
	server := natstest.Start(b, natstest.Options{Names: []string{callerName, "pool"}, TLS: true})
	pool, caller := newRig(b, withManaged(b), asNode(server, "pool", "managed")), newRig(b, asNode(server, callerName))
	awaitNodes(b, caller.owner, "pool")
	url := newSite(b).page(`<button onclick="count.textContent++">Press</button><p id="count">0</p>`)
	for _, step := range []struct {
		action  string
		payload obj
	}{{"list_tabs", obj{}}, {"click", obj{"selector": "button"}}, {"screenshot", obj{}}} {
		measure := func(r *rig, browser string) func(*testing.B) {
			return func(b *testing.B) {
				a := r.agent(b, action.TokenRequest{Browser: browser})
				a.open(url)
				for b.Loop() {
					a.do(step.action, step.payload)
				}
			}
		}
		b.Run(step.action+"/local", measure(pool, "managed"))
		b.Run(step.action+"/nats", measure(caller, poolBrowser))
	}
}
