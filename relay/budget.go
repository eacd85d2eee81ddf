package relay

import (
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
)

const (
	callsPerSecond   = 500
	callBurst        = 1000
	maxCallsInFlight = 32
	// A session starts nothing new while it holds more than this in batches under way and in unread replies.
	maxHeldReplyBytes = 2 * maxBatchResultBytes
)

// A budget keeps one session from crowding out the others.
type budget struct {
	sessionID string
	rate      *rate.Limiter
	inFlight  atomic.Int32
	leases    atomic.Int32
	requests  atomic.Int32
	bodyBytes atomic.Int64

	replyBytes atomic.Int64

	streamReaders atomic.Int32
	runSockets    atomic.Int32
}

func (d *Daemon) budgetOf(session pairing.Session) *budget {
	entry, ok := d.budgets.Load(session.Key)
	if !ok {
		entry, _ = d.budgets.LoadOrStore(session.Key, &budget{sessionID: session.ID, rate: rate.NewLimiter(callsPerSecond, callBurst)})
	}
	return entry.(*budget)
}

func (d *Daemon) spend(session pairing.Session) (release func(), err error) {
	b := d.budgetOf(session)
	if !b.rate.Allow() {
		return nil, action.Errorf(action.CodeRateLimited, "the session sent more than %d requests a second", callsPerSecond).WithHint("Wait a second.")
	}
	if err := b.roomForReply(); err != nil {
		return nil, err
	}
	if b.inFlight.Add(1) > maxCallsInFlight {
		b.inFlight.Add(-1)
		return nil, action.Errorf(action.CodeRateLimited, "the session has %d calls in flight", maxCallsInFlight).WithHint("Wait for one to end.")
	}
	return func() { b.inFlight.Add(-1) }, nil
}

func (b *budget) roomForReply() error {
	if b.replyBytes.Load() <= maxHeldReplyBytes {
		return nil
	}
	return action.Errorf(action.CodeRateLimited, "the session has over %d MiB of results that it has not read", maxHeldReplyBytes>>20).
		WithHint("Read the replies to earlier calls, and send fewer large batches at once.")
}

// holdReply counts a result against the session until it is released.
func (b *budget) holdReply(result []byte) (release func()) {
	size := int64(len(result))
	b.replyBytes.Add(size)
	return func() { b.replyBytes.Add(-size) }
}

func (d *Daemon) dropEndedBudgets() {
	d.budgets.Range(func(key, entry any) bool {
		if session, _ := d.store.Session(entry.(*budget).sessionID); session.Key != key {
			d.budgets.Delete(key)
		}
		return true
	})
}
