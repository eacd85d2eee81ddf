package cli

import (
	"context"
	"runtime"
	"runtime/debug"
	"time"
)

const quietBeforeRelease = 500 * time.Millisecond

// releaseIdleMemory suits a process that mostly waits. Left alone, the runtime
// would keep what one large page took for minutes.
func releaseIdleMemory(ctx context.Context) {
	collected := make(chan struct{}, 1)
	var quiet <-chan time.Time
	for notifyOfCollection(collected); ; {
		select {
		case <-ctx.Done():
			return
		case <-collected:
			notifyOfCollection(collected)
			quiet = time.After(quietBeforeRelease)
		case <-quiet:
			debug.FreeOSMemory()
			// That collection is no sign of work.
			<-collected
			notifyOfCollection(collected)
		}
	}
}

func notifyOfCollection(collected chan<- struct{}) {
	runtime.AddCleanup(new([32]byte), func(struct{}) { collected <- struct{}{} }, struct{}{})
}
