// Package poll waits for a state that the daemon does not announce.
package poll

import (
	"context"
	"time"
)

// Until calls done at each interval until it returns true, the timeout passes or ctx ends,
// and returns its last answer. It calls done at least once, and never interrupts it.
func Until(ctx context.Context, interval, timeout time.Duration, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for !done() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(interval):
		}
	}
	return true
}
