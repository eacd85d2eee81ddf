package goal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime/pprof"
	"strings"
	"time"

	"github.com/relayd/relayd/allowlist"
	"github.com/relayd/relayd/relay/action"
)

const (
	maxAskedGoalBytes  = 16 << 10
	maxAskedModelBytes = 256
	maxAskedSteps      = 1000
	maxAskedTime       = 24 * time.Hour
)

func checkStart(start action.RunMessage) error {
	switch {
	case len(start.Goal) > maxAskedGoalBytes:
		return fmt.Errorf("the goal has %d bytes; shorten it to %d", len(start.Goal), maxAskedGoalBytes)
	case len(start.Model) > maxAskedModelBytes:
		return fmt.Errorf("the model's name has %d bytes; give one of at most %d", len(start.Model), maxAskedModelBytes)
	case start.MaxSteps < 0 || start.MaxSteps > maxAskedSteps:
		return fmt.Errorf("max_steps is %d; give 1 to %d, or leave it out", start.MaxSteps, maxAskedSteps)
	case start.MaxTokens < 0:
		return fmt.Errorf("max_tokens is %d; give a positive number, or leave it out", start.MaxTokens)
	case start.TimeoutMS < 0 || start.TimeoutMS > maxAskedTime.Milliseconds():
		return fmt.Errorf("timeout_ms is %d; give 1 to %d, or leave it out", start.TimeoutMS, maxAskedTime.Milliseconds())
	case start.URL == "":
		return nil
	}
	if _, err := allowlist.ParseURL(start.URL); err != nil {
		return fmt.Errorf("url: %w; give one such as https://example.com", err)
	}
	return nil
}

func (s *socket) start(ctx context.Context, start action.RunMessage) {
	start.Goal, start.URL = strings.TrimSpace(start.Goal), strings.TrimSpace(start.URL)
	if start.Goal == "" {
		s.refuse("MISSING_GOAL", "start_session has no goal; say in goal what to do")
		return
	}
	if err := checkStart(start); err != nil {
		s.refuse("PARSE_ERROR", "%v", err)
		return
	}
	var r *run
	settings, err := s.settings()
	if err == nil {
		r, err = newRun(settings, start)
	}
	if err != nil {
		s.send(action.RunMessage{Type: "status", Status: "failed", Reason: "model", Message: withNextStep(err)})
		return
	}
	ctx, session, err := s.startSession(ctx, max(settings.MaxRuns, 1))
	if err != nil {
		code := action.CodeUnavailable
		if refusal, ok := errors.AsType[*action.Error](err); ok {
			code = refusal.Code
		}
		s.refuse(strings.ToUpper(string(code)), "%s", withNextStep(err))
		return
	}
	ctx, stop := context.WithCancelCause(ctx)
	s.mu.Lock()
	s.stops[session.ID] = stop
	s.mu.Unlock()
	// Sent from here, so that starts are answered in their order.
	s.send(action.RunMessage{Type: "status", Status: "running", SessionID: session.ID})
	s.runs.Go(func() {
		defer stop(nil)
		s.execute(ctx, r, session, start.DeepProfile)
	})
}

func (s *socket) execute(ctx context.Context, r *run, session Session, deepProfile bool) {
	report := func(message action.RunMessage) {
		message.SessionID = session.ID
		s.send(message)
	}
	var profile bytes.Buffer
	profiling := deepProfile && pprof.StartCPUProfile(&profile) == nil
	if deepProfile && !profiling {
		report(action.RunMessage{Type: "status", Status: "running", Message: "This run gets no CPU profile, since another is being taken."})
	}
	last := r.drive(ctx, session.Doer, session.Scopes, report)
	if ctx.Err() != nil && last.Status != "completed" {
		last.Status, last.Reason, last.Message = "stopped", "", context.Cause(ctx).Error()
	}
	if profiling {
		pprof.StopCPUProfile()
		last.Profile = profile.Bytes()
	}
	// Whoever reads the last status finds the run's place free.
	s.mu.Lock()
	delete(s.stops, session.ID)
	s.mu.Unlock()
	session.End()
	report(last)
}

func withNextStep(err error) string {
	if refusal, ok := errors.AsType[*action.Error](err); ok && refusal.Hint != "" {
		return err.Error() + ". " + refusal.Hint
	}
	return err.Error()
}
