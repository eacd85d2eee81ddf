package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/cli/internal/poll"
	"github.com/relayd/relayd/relay/cli/internal/settings"
	"github.com/relayd/relayd/relay/client"
)

const extensionWait = 15 * time.Second

// A goalRun is one `relayd run`, from its checked command line to its result.
type goalRun struct {
	*app
	start   action.RunMessage
	grant   action.TokenRequest
	engine  string
	timeout time.Duration
	profile bool

	result runResult
}

func (r *goalRun) execute(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	home, err := settings.Home()
	if err != nil {
		return err
	}
	loaded, err := settings.Load(home, "", nil)
	if err != nil {
		return err
	}
	if r.start.Model == "" && os.Getenv("RELAYD_MODEL_NAME") != "" {
		r.start.Model = loaded.Model.Name
	}
	hasModel := loaded.Model.BaseURL != "" && cmp.Or(r.start.Model, loaded.Model.Name) != ""
	_, err = findDaemon(ctx, 0)
	wasRunning := err == nil
	// A running daemon may have a model from its own variables or --config.
	if !hasModel && !wasRunning {
		return noModelError(home)
	}
	owner, err := r.ensureDaemon(ctx)
	if err == nil {
		err = r.runWhenConnected(ctx, owner)
	}
	if errors.Is(err, errNoPairedBrowser) && !hasModel {
		err = noModelError(home)
	}
	if failure, ok := errors.AsType[*action.Error](err); ok && wasRunning && r.result.Reason == "model" {
		failure.Hint = strings.TrimSpace(failure.Hint + "\n" + staleEnvironmentHint(loaded.Model))
	}
	if err != nil && ctx.Err() != nil && !isNoExtension(err) {
		err = r.contextError(ctx)
	}
	return r.finish(err)
}

// runWhenConnected tries first and waits second, so that a mistake in the model's settings shows at once.
func (r *goalRun) runWhenConnected(ctx context.Context, owner *client.Owner) error {
	began := time.Now()
	err := r.attempt(ctx, owner)
	if skip := os.Getenv("RELAYD_SKIP_EXTENSION_WAIT"); !isNoExtension(err) || r.usesManaged() || isRemote(r.grant.Browser) ||
		slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(skip))) {
		return err
	}
	r.err.Printf("Waiting up to %s for the extension to connect.\n", min(extensionWait, r.timeout))
	waiting, cancel := context.WithDeadline(ctx, began.Add(extensionWait))
	defer cancel()
	if poll.Until(waiting, pairingPollInterval, extensionWait, func() bool { return r.extensionConnected(waiting, owner) }) {
		return r.attempt(ctx, owner)
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return errRunStopped
	}
	return err
}

func (r *goalRun) usesManaged() bool { return r.grant.Browser == managedBrowser }

func (r *goalRun) extensionConnected(ctx context.Context, owner *client.Owner) bool {
	list, _ := owner.Browsers(ctx)
	return slices.ContainsFunc(list.Browsers, func(b action.Browser) bool {
		return b.Connected && b.Name != managedBrowser && (r.grant.Browser == "" || r.grant.Browser == b.Name)
	})
}

var errNoPairedBrowser = action.Errorf(action.CodeNoExtension, "no browser is paired").
	WithHint("`relayd setup` pairs yours, and --engine cdp uses the managed one.")

// pairedBrowser names one even where the managed browser is the daemon's default.
func pairedBrowser(ctx context.Context, owner *client.Owner) (string, error) {
	list, err := owner.Browsers(ctx)
	if err != nil {
		return "", err
	}
	paired := slices.DeleteFunc(list.Browsers, func(b action.Browser) bool { return b.Name == managedBrowser })
	switch {
	case list.Default != "" && list.Default != managedBrowser:
		return list.Default, nil
	case len(paired) == 0:
		return "", errNoPairedBrowser
	case len(paired) > 1:
		return "", action.Errorf(action.CodeValidation, "several browsers are paired").
			WithHint("Name one with --browser; `relayd browsers` lists them.")
	}
	return paired[0].Name, nil
}

func (r *goalRun) attempt(ctx context.Context, owner *client.Owner) (err error) {
	grant := r.grant
	if r.engine == engineExtension && grant.Browser == "" {
		if grant.Browser, err = pairedBrowser(ctx, owner); err != nil {
			return err
		}
	}
	session, err := r.openSession(ctx, grant)
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
		defer cancel()
		// If this fails, the session still ends with the process.
		_ = session.Close(ctx)
	}()
	deadline, _ := ctx.Deadline()
	r.start.TimeoutMS = max(1, time.Until(deadline).Milliseconds())
	for message, err := range session.Run(ctx, r.start) {
		if err == nil {
			err = r.showMessage(message)
		}
		if err != nil {
			return err
		}
	}
	return r.result.err()
}
