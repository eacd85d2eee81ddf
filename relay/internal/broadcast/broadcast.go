// Package broadcast wakes every goroutine that waits for a change.
package broadcast

import "sync"

// A Signal is ready to use as its zero value.
type Signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// Next is closed at the next Send. Take it before you read the state that it guards, or a change can be missed.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

// Send wakes all who have taken Next.
func (s *Signal) Send() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}
