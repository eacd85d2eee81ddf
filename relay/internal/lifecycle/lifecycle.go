// Package lifecycle lets the daemon's parts run in the background, and end with it.
package lifecycle

import (
	"context"
	"errors"
	"sync"
)

// ErrStopping is the cause of whatever the shutdown ends.
var ErrStopping = errors.New("relayd is shutting down")

// A Life is a context that ends late in the shutdown, once calls in flight have had their time.
type Life struct {
	context.Context
	// End ends the context.
	End context.CancelFunc
	// Workers are waited for after that.
	Workers sync.WaitGroup
	// Stopping is closed as the shutdown begins.
	Stopping chan struct{}
}

// New begins a life.
func New() *Life {
	ctx, end := context.WithCancel(context.Background())
	return &Life{Context: ctx, End: end, Stopping: make(chan struct{})}
}

// Bound gives a context that ends with ctx or with the life.
func (l *Life) Bound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(l, cancel)
	return ctx, func() { stop(); cancel() }
}
