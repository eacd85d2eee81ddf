// Package quota keeps one session from crowding out the others.
package quota

import (
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
)

const (
	callsPerSecond = 500
	callBurst      = 1000
	// MaxCalls is how many calls a session may have in flight.
	MaxCalls = 32
	// maxReplyBytes is the most that a session may have in batches under way and in unread replies, and still start a call.
	maxReplyBytes = 64 << 20
)

// A Quota counts what one session uses.
type Quota struct {
	Calls, Leases, Requests, StreamReaders, RunSockets atomic.Int32
	BodyBytes, ReplyBytes                              atomic.Int64

	session pairing.Session
	rate    *rate.Limiter
}

// A Table has a quota for each session. Its zero value is ready to use.
type Table struct {
	quotas sync.Map // by session key: *Quota
}

// Of makes the session's quota on first use.
func (t *Table) Of(session pairing.Session) *Quota {
	entry, ok := t.quotas.Load(session.Key)
	if !ok {
		entry, _ = t.quotas.LoadOrStore(session.Key, &Quota{session: session, rate: rate.NewLimiter(callsPerSecond, callBurst)})
	}
	return entry.(*Quota)
}

// DropEnded forgets the sessions that the store no longer has.
func (t *Table) DropEnded(store *pairing.Store) {
	for key, entry := range t.quotas.Range {
		if _, live := store.Current(entry.(*Quota).session); !live {
			t.quotas.Delete(key)
		}
	}
}

// Acquire makes room for one call.
func (q *Quota) Acquire() (release func(), err error) {
	if !q.rate.Allow() {
		return nil, action.Errorf(action.CodeRateLimited, "the session sent more than %d requests a second", callsPerSecond).WithHint("Wait a second.")
	}
	if err := q.CheckReplyRoom(); err != nil {
		return nil, err
	}
	if q.Calls.Add(1) > MaxCalls {
		q.Calls.Add(-1)
		return nil, action.Errorf(action.CodeRateLimited, "the session has %d calls in flight", MaxCalls).WithHint("Wait for one to end.")
	}
	return func() { q.Calls.Add(-1) }, nil
}

// CheckReplyRoom fails while the session has too much that it has not read.
func (q *Quota) CheckReplyRoom() error {
	if q.ReplyBytes.Load() <= maxReplyBytes {
		return nil
	}
	return action.Errorf(action.CodeRateLimited, "the session has over %d MiB of results that it has not read", maxReplyBytes>>20).
		WithHint("Read the replies to earlier calls, and send fewer large batches at once.")
}

// CountReply counts a result against the session until it is released.
func (q *Quota) CountReply(result []byte) (release func()) {
	size := int64(len(result))
	q.ReplyBytes.Add(size)
	return func() { q.ReplyBytes.Add(-size) }
}
