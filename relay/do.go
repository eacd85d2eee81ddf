package relay

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/audit"
	"github.com/relayd/relayd/relay/internal/link"
)

const (
	// answerGrace lets the extension, which knows more, report a timeout first.
	answerGrace = 1500 * time.Millisecond
	// These stretch the default timeouts of wait and type to fit what was asked.
	waitMargin       = 5 * time.Second
	timePerKeystroke = 15 * time.Millisecond
)

// Doer returns the way in for callers inside this process. It makes the same
// checks as the actions route.
func (d *Daemon) Doer(token string) action.Doer { return tokenDoer{d, token} }

type tokenDoer struct {
	daemon *Daemon
	token  string
}

func (t tokenDoer) Do(ctx context.Context, request action.Request) (*action.Reply, error) {
	reply, err := t.daemon.do(ctx, t.token, request.Checked)
	if err != nil {
		return nil, asRefusal(err)
	}
	return reply, nil
}

// A call is a validated request of a known session.
type call struct {
	action.Request
	spec    action.Spec
	session pairing.Session
	// step counts the steps of a batch from 1.
	step int
	// batchDeadline is set for the steps of a batch that has a timeout.
	batchDeadline time.Time
}

func (d *Daemon) do(ctx context.Context, token string, read func() (action.Request, error)) (*action.Reply, error) {
	return d.doAs(ctx, func() (pairing.Session, error) { return d.store.Authenticate(token) }, read)
}

// doAs is the one way in. Whatever it returns is in the audit log by then.
func (d *Daemon) doAs(ctx context.Context, identify func() (pairing.Session, error), read func() (action.Request, error)) (*action.Reply, error) {
	if d.options.AfterCall != nil {
		defer d.options.AfterCall()
	}
	c := &call{}
	refuse := func(err error) (*action.Reply, error) {
		record := recordOf(audit.Refusal, cmp.Or(c.spec.Name, "actions"), c.session)
		record.Outcome = string(asRefusal(err).Code)
		d.audit.WriteOrCount(record)
		d.traceRefusal(&call{spec: c.spec, session: c.session}, err)
		return nil, err
	}
	var err error
	if c.session, err = identify(); err != nil {
		return refuse(err)
	}
	release, err := d.spend(c.session)
	if err != nil {
		return refuse(err)
	}
	defer release()
	var readErr error
	c.Request, readErr = read()
	c.spec, err = action.Lookup(c.Action)
	if err = cmp.Or(readErr, err); err != nil {
		return refuse(err)
	}
	return d.perform(ctx, c)
}

func (d *Daemon) perform(ctx context.Context, c *call) (*action.Reply, error) {
	start := time.Now()
	outcome, err := link.Outcome{}, cmp.Or(d.authorize(c), d.auditReady())
	if err == nil {
		outcome, err = d.execute(ctx, c)
	}
	d.auditCall(c, outcome, err, time.Since(start))
	if err != nil {
		d.logRefusal(slog.LevelInfo, "refused", "session", c.session.ID, "action", c.Action, "code", asRefusal(err).Code)
		d.traceRefusal(c, err)
		return nil, err
	}
	reply := replyOfOutcome(c, outcome, time.Since(start))
	d.log.Info("action", "session", c.session.ID, "action", c.Action, "outcome", cmp.Or(reply.Code, "ok"), "ms", reply.ElapsedMS)
	d.traceReply(ctx, c, reply, outcome.TabID, start)
	return reply, nil
}

func replyOfOutcome(c *call, outcome link.Outcome, took time.Duration) *action.Reply {
	reply := &action.Reply{
		Success: outcome.Code == "", Action: c.Action, Error: outcome.Error, Code: outcome.Code, Hint: outcome.Hint,
		Result: outcome.Result, Events: finishEvents(c, outcome.Events), ElapsedMS: took.Milliseconds(),
	}
	if len(reply.Result) == 0 {
		reply.Result = noResult
	}
	return reply
}

func (c *call) timeout() time.Duration {
	asked, usual := c.TimeoutMS, c.spec.Timeout
	switch p := c.Payload.(type) {
	case *action.OpenTab:
		asked = cmp.Or(p.TimeoutMS, asked)
	case *action.Wait:
		usual = max(usual, time.Duration(p.MS)*time.Millisecond+waitMargin)
	case *action.Type:
		usual += time.Duration(utf8.RuneCountInString(p.Text)) * timePerKeystroke
	}
	timeout := cmp.Or(time.Duration(asked)*time.Millisecond, usual)
	if !c.batchDeadline.IsZero() {
		return min(timeout, time.Until(c.batchDeadline).Truncate(time.Millisecond))
	}
	return timeout
}

func (d *Daemon) execute(ctx context.Context, c *call) (link.Outcome, error) {
	if isRemote(c.session.Browser) {
		return d.sendToNode(ctx, c)
	}
	switch p := c.Payload.(type) {
	case *action.Batch:
		return d.runBatch(ctx, c, p)
	case *action.Trace:
		return ownOutcome(d.runTrace(c, p))
	case *action.Download:
		if traceIDShape.MatchString(p.ID) {
			return ownOutcome(d.downloadTrace(c, p))
		}
	}
	lowerCaps(c)
	outcome, err := d.send(ctx, c)
	if err != nil {
		return outcome, err
	}
	outcome = finishOutcome(c, outcome)
	// Only the browser's answer settles some refusals, such as a bad selector or another session's tab.
	if outcome.Code.Status() != http.StatusOK {
		return outcome, action.Errorf(outcome.Code, "%s", outcome.Error).WithHint("%s", outcome.Hint)
	}
	return outcome, nil
}

// ownOutcome is the outcome of an action that the daemon answers without a browser.
func ownOutcome(result any, err error) (outcome link.Outcome, _ error) {
	if err == nil {
		outcome.Result, err = marshalPlain(result)
	} else if failure := asRefusal(err); failure.Code.Status() == http.StatusOK {
		return link.Outcome{Code: failure.Code, Error: failure.Message, Hint: failure.Hint}, nil
	}
	return outcome, err
}

// finishOutcome keeps the events whatever becomes of the result, since they are told only once.
func finishOutcome(c *call, outcome link.Outcome) link.Outcome {
	var err error
	if outcome.Code != "" {
		outcome.Result = finishFailure(c, outcome.Result)
	} else if len(outcome.Result) > 0 {
		outcome.Result, err = finishResult(c, outcome.Result)
	}
	if failure, ok := errors.AsType[*action.Error](err); ok {
		outcome.Code, outcome.Error, outcome.Hint = failure.Code, failure.Message, failure.Hint
	} else if err != nil {
		outcome.Code, outcome.Error = action.CodeOutcomeUnknown, "the extension's answer was not valid: "+err.Error()
		outcome.Hint = "Run `relayd extension`, and reload the extension."
	}
	for _, label := range []any{&outcome.Code, &outcome.Error, &outcome.Hint} {
		capLabels(reflect.ValueOf(label), "")
	}
	return outcome
}

// send tries a second link only for a call that certainly did not leave on the first.
func (d *Daemon) send(ctx context.Context, c *call) (link.Outcome, error) {
	deadline := time.Now().Add(c.timeout())
	for {
		l, err := d.linkFor(ctx, c.session, time.Until(deadline))
		if err != nil {
			return link.Outcome{}, err
		}
		if d.syncState(l) != nil {
			l.Close()
			<-l.Done()
			continue
		}
		left := max(time.Until(deadline), min(c.timeout(), time.Second), time.Millisecond)
		callCtx, cancel := context.WithTimeout(ctx, left+answerGrace)
		outcome, err := l.Call(callCtx, link.Call{
			Session: c.session.Key, Action: c.Action, Payload: c.Payload, TabID: c.TabID, TimeoutMS: left.Milliseconds(),
		})
		cancel()
		if !errors.Is(err, link.ErrNotSent) {
			return explainSilence(c, outcome, err), nil
		}
	}
}

const lookFirst = "It was not repeated. Look at the page before you try again."

func explainSilence(c *call, outcome link.Outcome, err error) link.Outcome {
	switch {
	case err == nil:
		return outcome
	case errors.Is(err, link.ErrDropped):
		return unknownOutcome("the link to the browser dropped during "+c.Action, lookFirst)
	case c.spec.Changes:
		return unknownOutcome("the browser did not say how "+c.Action+" ended", lookFirst)
	default:
		return link.Outcome{Code: action.CodeTimeout, Error: "the browser did not answer in time", Hint: "Try again, or raise timeout_ms."}
	}
}

func unknownOutcome(message, hint string) link.Outcome {
	return link.Outcome{Code: action.CodeOutcomeUnknown, Error: message, Hint: hint}
}
