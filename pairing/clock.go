package pairing

import "time"

const (
	// missedSweeps in a row mean that the machine slept, or that its clock was set.
	missedSweeps = 5
	// clockSlack forgives the small steps by which a clock is kept right.
	clockSlack = time.Minute
)

// now is in Unix milliseconds, the precision of every stored time. It also makes sure
// that a long gap since the clock was last read does not count as idle time.
func (s *Store) now() int64 {
	if s.sweepInterval == 0 {
		return s.clock().UnixMilli()
	}
	s.looking.Lock()
	defer s.looking.Unlock()
	now := s.clock().UnixMilli()
	if s.lastLook != 0 && elapsed(s.lastLook, now).Abs() > missedSweeps*s.sweepInterval {
		for _, session := range s.current.Load().sessions {
			session.excused.Add(now - s.lastLook)
		}
	}
	s.lastLook = now
	return now
}

// exceedsLifetime is true when more is left than was ever given, so the clock has gone back.
func exceedsLifetime(expiry, now int64, longest time.Duration) bool {
	return expiry != 0 && elapsed(now, expiry)-clockSlack > longest
}
