// Package doctor tests each hop between an agent and a browser, and names the
// next step for the one that is broken. It starts neither daemon nor browser.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/relayd/relayd/relay/client"
)

// hopTimeout bounds each question to the daemon, which may hang.
const hopTimeout = 15 * time.Second

// A Status is the verdict on one hop. Only Failed makes the report fail.
type Status string

// The verdicts.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// The hops, in order.
const (
	hopSettings  = "settings"
	hopPort      = "port"
	hopDaemon    = "daemon"
	hopNATS      = "nats"
	hopManaged   = "managed_browser"
	hopBrowser   = "browser"
	hopVersion   = "extension_version"
	hopPairing   = "pairing"
	hopRoundTrip = "round_trip"
	hopToken     = "token"
)

// A Check is one finding.
type Check struct {
	Hop    string `json:"hop"`
	Status Status `json:"status"`
	// Problem is a keyword for scripts, set on a warning or a failure.
	Problem string `json:"problem,omitempty"`
	Message string `json:"message"`
	Next    string `json:"next,omitempty"`
}

// A Report has at least one check for each hop.
type Report struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

// Options say what to examine.
type Options struct {
	// Config is a settings file; empty means the home folder's.
	Config string
	// Browser narrows the test to one browser.
	Browser string
	// Token, if not nil, is tested too.
	Token *string
	// ConnectTimeout is how long a paired browser gets to connect.
	ConnectTimeout time.Duration
}

type checker struct {
	Options
	checks []Check
	owner  *client.Owner

	usesNATS, sharesManaged bool
}

// Run examines the daemon of the home folder.
func Run(ctx context.Context, options Options) Report {
	options.Browser = strings.ToLower(strings.TrimSpace(options.Browser))
	e := &checker{Options: options, usesNATS: strings.Contains(options.Browser, "/")}
	if home, loaded, ok := e.checkSettings(); ok && e.checkDaemon(ctx, home, loaded.Listen) {
		e.checkPathsToBrowsers(ctx, loaded.Managed.Path)
		if e.Token != nil {
			e.checkToken(ctx, *e.Token)
		}
	}
	return e.report()
}

func (e *checker) checkPathsToBrowsers(ctx context.Context, managedPath string) {
	if e.usesNATS {
		nodes, ok := e.checkNATS(ctx)
		if strings.Contains(e.Browser, "/") {
			if ok {
				e.checkRemoteBrowser(ctx, nodes)
			}
			return
		}
	}
	for _, name := range e.checkBrowsers(ctx, managedPath) {
		e.checkRoundTrip(ctx, name)
	}
}

func (e *checker) report() Report {
	hops := []string{hopSettings, hopPort, hopDaemon, hopManaged, hopBrowser, hopVersion, hopPairing, hopRoundTrip}
	if e.usesNATS {
		hops = slices.Insert(hops, slices.Index(hops, hopManaged), hopNATS)
	}
	if e.Token != nil {
		hops = append(hops, hopToken)
	}
	report := Report{OK: !slices.ContainsFunc(e.checks, func(c Check) bool { return c.Status == Failed })}
	for _, hop := range hops {
		found := slices.DeleteFunc(slices.Clone(e.checks), func(c Check) bool { return c.Hop != hop })
		if len(found) == 0 {
			found = []Check{{Hop: hop, Status: Skipped, Message: "not tested"}}
		}
		report.Checks = append(report.Checks, found...)
	}
	return report
}

func (e *checker) pass(hop, format string, args ...any) {
	e.checks = append(e.checks, Check{Hop: hop, Status: OK, Message: fmt.Sprintf(format, args...)})
}

func (e *checker) note(hop string, status Status, problem, message, next string) {
	e.checks = append(e.checks, Check{hop, status, problem, message, next})
}

func (e *checker) fail(hop, problem, message, next string) {
	e.note(hop, Failed, problem, message, next)
}

func failedIf(fatal bool) Status {
	if fatal {
		return Failed
	}
	return Warning
}
