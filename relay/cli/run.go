package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/relayd/relayd/allowlist"
	"github.com/relayd/relayd/relay/action"
)

const (
	engineAuto      = "auto"
	engineExtension = "extension"
	engineCDP       = "cdp"
	managedBrowser  = "managed"
)

// runFlags are the command line of a goal run.
type runFlags struct {
	start           action.RunMessage
	grant           grantFlags
	engine, timeout string
	profile         bool
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:     "run GOAL",
		Aliases: []string{"launch"},
		Short:   "Let a model drive the browser towards a goal",
		Example: "  relayd run 'Find the opening hours' --url example.com\n  relayd run 'Summarise this page' --url example.com --scope read,navigate --engine cdp",
		RunE: func(command *cobra.Command, args []string) error {
			run, err := f.read(command, args)
			if err != nil {
				return withUsage(command, err)
			}
			run.app = a
			return run.execute(command.Context())
		},
	}
	flags := command.Flags()
	f.grant.addTo(flags)
	flags.StringVar(&f.start.URL, "url", "", "the `address` to start at")
	flags.StringVar(&f.engine, "engine", engineAuto, "which `browser`: extension (the paired one), cdp (the managed one) or auto")
	flags.StringVar(&f.start.Model, "model", "", "the model's `name` (default: the setting model.name)")
	flags.IntVar(&f.start.MaxSteps, "max-steps", 20, "the most `steps` to take")
	flags.IntVar(&f.start.MaxTokens, "max-tokens", 0, "the most `tokens` to spend in all (default: the daemon's limit)")
	flags.StringVar(&f.timeout, "timeout", "10m", "the longest `time` to take; a bare number is seconds")
	flags.BoolVar(&f.start.Vision, "vision", false, "show the model screenshots too")
	flags.BoolVar(&f.start.Debug, "debug", false, "save each step's screenshot in a new folder")
	flags.BoolVar(&f.profile, "profile", false, "print where each step spent its time")
	flags.BoolVar(&f.start.DeepProfile, "deep-profile", false, "as --profile, and write a pprof file of the daemon")
	_ = command.RegisterFlagCompletionFunc("engine", cobra.FixedCompletions([]string{engineAuto, engineExtension, engineCDP}, cobra.ShellCompDirectiveNoFileComp))
	_ = command.RegisterFlagCompletionFunc("browser", completeFromDaemon(browserNames))
	_ = command.RegisterFlagCompletionFunc("scope", completeScopes)
	return command
}

// read repeats the daemon's checks, so that a mistake does not start a daemon.
func (f *runFlags) read(command *cobra.Command, args []string) (*goalRun, error) {
	run := &goalRun{start: f.start, engine: strings.ToLower(strings.TrimSpace(f.engine)), profile: f.profile || f.start.DeepProfile}
	run.start.Type, run.start.Goal = "start_session", strings.TrimSpace(strings.Join(args, " "))
	var grantErr, urlErr error
	run.grant, grantErr = (&sessionFlags{id: "run", grantFlags: f.grant}).grant()
	// Without an id, the session ends with this process.
	run.grant.SessionID, run.grant.Name = "", "relayd run"
	if f.start.URL != "" {
		// What is allowed is for the daemon to say.
		if _, err := allowlist.ParseURL(f.start.URL); !errors.Is(err, allowlist.ErrNeverAllowed) {
			urlErr = err
		}
	}
	timeout := strings.TrimSpace(f.timeout)
	if _, err := strconv.ParseFloat(timeout, 64); err == nil {
		timeout += "s"
	}
	run.timeout, _ = time.ParseDuration(timeout)
	browser := run.grant.Browser
	managed := strings.EqualFold(strings.TrimSpace(path.Base(browser)), managedBrowser)
	switch {
	case run.start.Goal == "":
		return nil, errors.New("the goal is missing; say in words what should be done")
	case run.timeout <= 0:
		return nil, fmt.Errorf("--timeout must be a time such as 90s or 5m, not %q", f.timeout)
	case f.start.MaxSteps < 1:
		return nil, errors.New("--max-steps must be at least 1")
	case command.Flags().Changed("max-tokens") && f.start.MaxTokens < 1:
		return nil, errors.New("--max-tokens must be at least 1")
	case run.engine != engineAuto && run.engine != engineExtension && run.engine != engineCDP:
		return nil, fmt.Errorf("--engine must be auto, extension or cdp, not %q", f.engine)
	case run.engine == engineCDP && browser != "" && !managed, run.engine == engineExtension && managed:
		return nil, fmt.Errorf("--engine %s and --browser %s name different browsers; give only one", run.engine, browser)
	case run.engine == engineCDP && !isRemote(browser):
		run.grant.Browser = managedBrowser
	}
	return run, cmp.Or(grantErr, urlErr)
}

// errRunStopped is a failure of the goal, not of relayd.
var errRunStopped = &action.Error{Code: "stopped", Message: "the run was stopped"}

// contextError names the cause of a context's end.
func (r *goalRun) contextError(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return action.Errorf(action.CodeTimeout, "time ran out after %s", r.timeout).WithHint("Allow more with --timeout.")
	}
	return errRunStopped
}
