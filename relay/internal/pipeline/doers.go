package pipeline

import (
	"context"

	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
)

type doer struct {
	pipeline *Pipeline
	identify func() (pairing.Session, error)
	quiet    bool
}

func (d doer) Do(ctx context.Context, request action.Request) (*action.Reply, error) {
	return d.pipeline.Do(ctx, Entry{Identify: d.identify, Read: request.Checked, quiet: d.quiet})
}

// Doer is the way in for a caller inside this process.
func (p *Pipeline) Doer(token string) action.Doer {
	return doer{pipeline: p, identify: func() (pairing.Session, error) { return p.Store.Authenticate(token) }}
}

// QuietDoer is for an observer that reads a page itself, within the session's own grant.
func (p *Pipeline) QuietDoer(session pairing.Session) action.Doer {
	return doer{pipeline: p, quiet: true, identify: func() (pairing.Session, error) {
		now, live := p.Store.Current(session)
		if !live {
			return now, action.Errorf(action.CodeUnauthorized, "The session had ended.")
		}
		return now, nil
	}}
}
