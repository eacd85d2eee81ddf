package doctor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/relayd/relayd/extension"
	"github.com/relayd/relayd/relay/cli/internal/settings"
	"github.com/relayd/relayd/relay/client"
)

const restart = "Run `relayd stop`, then `relayd setup` or your service, to start the daemon anew."

// DaemonVersion fails for a daemon that another build started.
func DaemonVersion(running string) (Check, bool) {
	return Check{
		hopDaemon, Failed, "daemon_version",
		fmt.Sprintf("the running daemon is version %s, and this program is %s", running, extension.Version), restart,
	}, running == extension.Version
}

func (e *checker) checkSettings() (home string, loaded settings.Settings, ok bool) {
	home, err := settings.Home()
	if err == nil {
		loaded, err = settings.Load(home, e.Config, nil)
	}
	if err == nil {
		loaded.Listen, err = bindable(loaded.Listen)
	}
	if set := loaded.Node; err == nil && set.URL != "" {
		e.usesNATS, e.sharesManaged = true, slices.Contains(set.Share, managedName)
		err = set.Config().Check()
	}
	if err != nil {
		e.fail(hopSettings, "bad_settings", err.Error(), "Correct or remove that setting; the daemon does not start with it.")
		return home, loaded, false
	}
	e.pass(hopSettings, "valid; the home folder is %s", home)
	return home, loaded, true
}

// bindable resolves no name, like the daemon.
func bindable(listen string) (string, error) {
	switch host, port, _ := net.SplitHostPort(listen); strings.ToLower(host) {
	case "127.0.0.1", "::1":
		return listen, nil
	case "localhost":
		return net.JoinHostPort("127.0.0.1", port), nil
	default:
		return "", fmt.Errorf("server.listen is %q, but relayd listens only on 127.0.0.1, localhost or [::1]", listen)
	}
}

func (e *checker) checkDaemon(ctx context.Context, home, listen string) bool {
	ctx, cancel := context.WithTimeout(ctx, hopTimeout)
	defer cancel()
	owner, err := client.Find(ctx, home)
	if errors.Is(err, client.ErrNoDaemon) {
		if e.checkPortIsFree(listen) {
			e.fail(hopDaemon, "no_daemon", "no daemon of this home folder is running",
				"Start it with `relayd setup` or `relayd serve`. If one runs elsewhere, set RELAYD_HOME to its folder.")
		}
		return false
	}
	if err != nil {
		e.failUnreachable(err)
		return false
	}
	e.owner = owner
	e.pass(hopPort, "%s is in use by this home folder's daemon", owner.URL())
	health, err := owner.Health(ctx)
	if err != nil {
		e.failUnreachable(err)
		return false
	}
	if mismatch, same := DaemonVersion(health.Version); !same {
		e.checks = append(e.checks, mismatch)
		return false
	}
	e.pass(hopDaemon, "version %s is running", health.Version)
	return true
}

func (e *checker) failUnreachable(err error) {
	e.fail(hopDaemon, "daemon_unreachable", "cannot ask the daemon: "+err.Error(),
		"Run this as the daemon's user. If it hangs, end the process named in daemon.json in the home folder, and run `relayd setup`.")
}

// checkPortIsFree binds rather than connects, so another program is sent nothing.
func (e *checker) checkPortIsFree(listen string) bool {
	const move = "set server.listen in config.toml to another port, and enter that as the popup's relay address."
	listener, err := net.Listen("tcp", listen)
	switch {
	case err == nil:
		_ = listener.Close()
		e.pass(hopPort, "%s is free", listen)
	case errors.Is(err, os.ErrPermission):
		e.fail(hopPort, "port_forbidden", "this user may not listen on "+listen, "Choose a port above 1023: "+move)
	default:
		e.fail(hopPort, "port_taken", fmt.Sprintf("%s is in use by another program, or by the relayd of another home folder (%v)", listen, errors.Unwrap(err)),
			"End that program, or "+move)
	}
	return err == nil
}
