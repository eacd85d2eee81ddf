package poll

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestUntilEndsAtSuccessTimeoutOrCancellation(t *testing.T) {
	for name, c := range map[string]struct {
		timeout, cancelAfter time.Duration
		doneAt               int
		want                 string
	}{
		"success":      {time.Hour, time.Hour, 3, "true after 3 calls"},
		"timeout":      {3 * time.Second, time.Hour, 0, "false after 2 calls"},
		"no time":      {0, time.Hour, 0, "false after 1 calls"},
		"cancellation": {time.Hour, 5 * time.Second, 0, "false after 3 calls"},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.cancelAfter)
			defer cancel()
			calls := 0
			done := Until(ctx, 2*time.Second, c.timeout, func() bool { calls++; return calls == c.doneAt })
			if got := fmt.Sprintf("%v after %d calls", done, calls); got != c.want {
				t.Errorf("%s: got %s, want %s", name, got, c.want)
			}
		})
	}
}
