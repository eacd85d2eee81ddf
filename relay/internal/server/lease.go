package server

import (
	"net/http"
	"time"

	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/internal/bearer"
)

const (
	// leaseLength makes a waiting client come back, which keeps its session from going idle.
	leaseLength = time.Hour
	// leaseGrace lets a client that is alive take a broken lease up again.
	leaseGrace = 2 * time.Second
)

// Lease ties a session to its client's life. A killed client says no goodbye,
// but the system closes its connections.
func (s *Server) Lease(w http.ResponseWriter, r *http.Request) (any, error) {
	session, err := s.Store.Authenticate(bearer.Token(r))
	if err != nil {
		return nil, err
	}
	release, err := s.Quotas.Of(session).Acquire()
	if err != nil {
		return nil, err
	}
	defer release()
	keepOpen(r)
	// The server notices a closed connection only once the body has been read.
	if err := readBody(w, r, &struct{}{}); err != nil {
		return nil, err
	}
	leases := &s.Quotas.Of(session).Leases
	leases.Add(1)
	defer leases.Add(-1)
	select {
	case <-time.After(leaseLength):
	case <-s.Life.Stopping:
	case <-r.Context().Done():
		s.Life.Workers.Go(func() {
			select {
			case <-s.Life.Stopping:
			case <-time.After(leaseGrace):
				if _, live := s.Store.Current(session); live && leases.Load() == 0 {
					_ = s.Sessions.RevokeAs(pairing.ByOwner, session.ID) // it takes effect even if it is not saved
				}
			}
		})
	}
	return struct{}{}, nil
}
