package goal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	maxTries     = 5
	firstBackOff = 500 * time.Millisecond
)

// withRetries repeats try while it fails in a way that may pass.
func (m *model) withRetries(ctx context.Context, notify func(string), try func() (completion, error)) (completion, error) {
	var failure *modelError
	tries := 0
	exponential := &backoff.ExponentialBackOff{InitialInterval: firstBackOff, Multiplier: 2, MaxInterval: time.Minute}
	// backoff.RetryAfter would also start the doubling over.
	schedule := backOffFunc(func() time.Duration {
		wait := cmp.Or(failure.after, exponential.NextBackOff())
		if end, limited := ctx.Deadline(); limited && failure.after > 0 && wait > time.Until(end) {
			failure.cause += fmt.Sprintf(". It asks for a wait of %v, which is more than the run has left", wait.Round(time.Second))
			return backoff.Stop
		}
		notify(fmt.Sprintf("%s. Trying again in %v.", failure.cause, wait.Round(time.Millisecond)))
		return m.delay(wait)
	})
	return backoff.Retry(ctx, func() (completion, error) {
		answer, err := try()
		if !errors.As(err, &failure) || !failure.retry {
			return answer, backoff.Permanent(err)
		}
		if tries++; tries == maxTries {
			failure.cause += fmt.Sprintf(" (tried %d times)", tries)
		}
		return answer, failure
	}, backoff.WithBackOff(schedule), backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(0))
}

type backOffFunc func() time.Duration

func (f backOffFunc) NextBackOff() time.Duration { return f() }
func (backOffFunc) Reset()                       {}

// retryAfter is zero where the headers ask for no wait.
func retryAfter(header http.Header, now time.Time) time.Duration {
	count := func(name string, unit time.Duration) time.Duration {
		if n, err := strconv.ParseFloat(header.Get(name), 64); err == nil && n > 0 {
			return time.Duration(min(n, 1e9) * float64(unit))
		}
		return 0
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return cmp.Or(count("Retry-After-Ms", time.Millisecond), max(0, date.Sub(now)))
	}
	return cmp.Or(count("Retry-After-Ms", time.Millisecond), count("Retry-After", time.Second))
}
