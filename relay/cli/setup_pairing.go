package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/cli/internal/doctor"
	"github.com/relayd/relayd/relay/cli/internal/poll"
	"github.com/relayd/relayd/relay/cli/internal/unpacked"
	"github.com/relayd/relayd/relay/client"
)

const pairingPollInterval = 200 * time.Millisecond

// pair leads through the first three steps.
func (s *setup) pair(ctx context.Context, owner *client.Owner) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout+adminTimeout)
	defer cancel()
	health, err := owner.Health(ctx)
	if err != nil {
		return err
	}
	s.guide.Printf("1. The daemon is running at %s\n", owner.URL())
	s.warnUnless(doctor.DaemonVersion(health.Version))
	s.guide.Printf("\n2. The extension is in %s\n", s.Extension)
	paired, err := s.findPaired(ctx, owner)
	if err != nil {
		return err
	}
	if len(paired) > 0 {
		s.guide.Printf("\n3. Already paired with %s. For another browser, load that folder and run `relayd pair`.\n", strings.Join(s.Paired, ", "))
	} else {
		s.guide.Printf("%s\n3. Open the relayd popup from the browser's extensions menu, and enter:\n", indented(unpacked.LoadingAdvice(s.Extension)))
		if paired, err = s.awaitPairing(ctx, owner); err != nil {
			return err
		}
	}
	for _, browser := range paired {
		s.warnUnless(doctor.ExtensionVersion(browser))
	}
	return nil
}

func (s *setup) findPaired(ctx context.Context, owner *client.Owner) (paired []action.Browser, err error) {
	list, err := owner.Browsers(ctx)
	for _, browser := range list.Browsers {
		if browser.Name != "managed" {
			paired, s.Paired = append(paired, browser), append(s.Paired, browser.Name)
		}
	}
	return paired, err
}

func (s *setup) awaitPairing(ctx context.Context, owner *client.Owner) (paired []action.Browser, err error) {
	if err := s.renewExpiredCode(ctx, owner); err != nil || s.noWait {
		return nil, err
	}
	poll.Until(ctx, pairingPollInterval, s.timeout, func() bool {
		if paired, err = s.findPaired(ctx, owner); err == nil && len(paired) == 0 {
			err = s.renewExpiredCode(ctx, owner)
		}
		return len(paired) > 0 || err != nil
	})
	switch {
	case len(paired) > 0:
		s.Code = nil
		s.guide.Printf("   Paired with %s.\n", strings.Join(s.Paired, ", "))
		return paired, nil
	case errors.Is(err, client.ErrNoDaemon):
		return nil, errors.New("the daemon stopped before a browser was paired; run `relayd setup` again")
	case err != nil:
		return nil, err
	}
	return nil, action.Errorf(action.CodeTimeout, "no browser was paired within %s; run `relayd setup` again, or `relayd doctor` to see why", s.timeout)
}

func (s *setup) renewExpiredCode(ctx context.Context, owner *client.Owner) error {
	if s.Code != nil && time.Now().UnixMilli() < s.Code.ExpiresAtUnixMS {
		return nil
	}
	code, err := owner.NewPairingCode(ctx)
	if err != nil {
		return err
	}
	if s.Code != nil {
		s.guide.Printf("   That code has expired. Use this one:\n")
	}
	s.Code = &code
	s.guide.Printf("   Relay address  %s\n   Pairing code   %s\n   It works once, until %s.\n",
		code.URL, code.Code, time.UnixMilli(code.ExpiresAtUnixMS).Format("15:04"))
	if !s.noWait {
		s.guide.Printf("   Waiting for the browser...\n")
	}
	return nil
}

func (s *setup) warnUnless(check doctor.Check, fine bool) {
	if !fine {
		s.Warnings = append(s.Warnings, check.Message+". "+check.Next)
		s.guide.Printf("   Warning: %s.\n   %s\n", check.Message, check.Next)
	}
}
