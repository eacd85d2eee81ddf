package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/cli/internal/cmdline"
	"github.com/relayd/relayd/relay/cli/internal/poll"
	"github.com/relayd/relayd/relay/cli/internal/settings"
	"github.com/relayd/relayd/relay/cli/internal/terminal"
	"github.com/relayd/relayd/relay/client"
)

const (
	// startingGrace lets `relayd serve & relayd status` work without a sleep.
	startingGrace = 2 * time.Second
	adminTimeout  = 15 * time.Second
	pollInterval  = 20 * time.Millisecond
)

// app has what all commands share.
type app struct {
	json     bool
	out, err *terminal.Writer
	// started is set once the command line has passed; an earlier error is one of usage.
	started bool
}

// show prints value under --json, and otherwise calls plain.
func (a *app) show(value any, plain func()) error {
	if a.json {
		return a.out.JSON(value)
	}
	plain()
	return nil
}

// reported is an error that its command has printed already.
type reported struct{ error }

func (r reported) Unwrap() error { return r.error }

func (a *app) report(err error) {
	if _, done := errors.AsType[reported](err); done {
		return
	}
	failure, ok := errors.AsType[*action.Error](err)
	if !ok {
		failure = action.Errorf(action.CodeUnavailable, "%v", err)
	}
	if a.json {
		_ = a.out.JSON(failure)
	}
	a.err.Printf("relayd: %s\n", failure.Message)
	if failure.Hint != "" {
		a.err.Printf("%s\n", cmdline.Wording.Render(failure.Hint))
	}
}

func usageError(command *cobra.Command, err error) error {
	return action.Errorf(action.CodeValidation, "%s", strings.TrimSpace(err.Error())).WithHint("See `%s --help`.", command.CommandPath())
}

func argumentCount(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("wrong number of arguments; usage: %s", command.UseLine())
		}
		return nil
	}
}

// findDaemon keeps looking until the timeout, in case a daemon is starting.
func findDaemon(ctx context.Context, timeout time.Duration) (owner *client.Owner, err error) {
	home, err := settings.Home()
	if err != nil {
		return nil, err
	}
	poll.Until(ctx, pollInterval, timeout, func() bool {
		owner, err = client.Find(ctx, home)
		return !errors.Is(err, client.ErrNoDaemon)
	})
	return owner, err
}

// asOwner makes the body of a command that administers a running daemon.
func asOwner(body func(ctx context.Context, owner *client.Owner, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		ctx, cancel := context.WithTimeout(command.Context(), adminTimeout)
		defer cancel()
		owner, err := findDaemon(ctx, startingGrace)
		if err != nil {
			return err
		}
		return body(ctx, owner, args)
	}
}
