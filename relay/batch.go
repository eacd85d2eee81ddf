package relay

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/link"
)

const maxBatchResultBytes = 32 << 20

var noResult = json.RawMessage("null")

func (d *Daemon) runBatch(ctx context.Context, c *call, batch *action.Batch) (outcome link.Outcome, err error) {
	steps, err := d.planSteps(c, batch)
	if err != nil {
		return outcome, err
	}
	var result action.BatchResult
	room, budget := maxBatchResultBytes, d.budgetOf(c.session)
	for i, step := range steps {
		reply := d.runStep(ctx, step)
		if room -= len(reply.Result); room < 0 {
			dropResult(reply)
		}
		result.Steps = append(result.Steps, *reply)
		release := budget.holdReply(reply.Result)
		defer release()
		if !reply.Success {
			outcome = link.Outcome{Code: reply.Code, Error: aboutStep(i, step.Action, reply.Error), Hint: reply.Hint}
			break
		}
	}
	outcome.Result, err = marshalPlain(result)
	return outcome, err
}

// planSteps authorises every step, so that a batch that cannot finish does not begin.
func (d *Daemon) planSteps(c *call, batch *action.Batch) ([]*call, error) {
	var deadline time.Time
	if c.TimeoutMS > 0 {
		deadline = time.Now().Add(c.timeout())
	}
	steps := make([]*call, len(batch.Steps))
	for i, request := range batch.Steps {
		request.TabID = cmp.Or(request.TabID, c.TabID)
		request.MaxPayloadBytes = cmp.Or(request.MaxPayloadBytes, c.MaxPayloadBytes)
		spec, err := action.Lookup(request.Action)
		if err == nil {
			steps[i] = &call{Request: request, spec: spec, session: c.session, step: i + 1, batchDeadline: deadline}
			if err = d.authorize(steps[i]); err != nil {
				d.auditCall(steps[i], link.Outcome{}, err, 0)
			}
		}
		if err != nil {
			refusal := asRefusal(err)
			refusal.Message = aboutStep(i, request.Action, refusal.Message)
			return nil, refusal
		}
	}
	return steps, nil
}

// runStep turns a refusal into a reply, since earlier steps have run and their replies must arrive.
func (d *Daemon) runStep(ctx context.Context, step *call) *action.Reply {
	var reply *action.Reply
	err := d.readmit(ctx, step)
	if err == nil {
		reply, err = d.perform(ctx, step)
	} else {
		d.auditCall(step, link.Outcome{}, err, 0)
		d.traceRefusal(step, err)
	}
	if err != nil {
		refusal := asRefusal(err)
		return &action.Reply{Action: step.Action, Code: refusal.Code, Error: refusal.Message, Hint: refusal.Hint, Result: noResult}
	}
	return reply
}

// readmit gives a step the session as it is now, so that revoking it stops a batch at once.
func (d *Daemon) readmit(ctx context.Context, step *call) error {
	if ctx.Err() != nil || step.timeout() <= 0 {
		return action.Errorf(action.CodeTimeout, "the batch's time ran out before this step began").
			WithHint("Send the remaining steps again, with a larger timeout_ms.")
	}
	session, ok := d.store.Session(step.session.ID)
	if !ok || session.Key != step.session.Key {
		return action.Errorf(action.CodeUnauthorized, "the session ended before this step began").WithHint("Start a new one with `relayd token`.")
	}
	step.session = session
	return d.budgetOf(session).roomForReply()
}

func dropResult(reply *action.Reply) {
	reply.Result = noResult
	if reply.Success {
		reply.Success, reply.Code = false, action.CodeTooLarge
		reply.Error = fmt.Sprintf("the step ran, but its result was left out: a batch's results may total %d bytes", maxBatchResultBytes)
		reply.Hint = "Split the batch, or ask for smaller results."
	}
}

func aboutStep(index int, name, message string) string {
	return fmt.Sprintf("batch.steps[%d] (%s): %s", index, name, message)
}
