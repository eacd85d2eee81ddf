package natsnet

import (
	"time"
)

type guestKey struct{ caller, session string }

// An absence counts since a guest was last listed or used. It counts events and
// not time, so a node that sleeps or is cut off counts nothing against its callers.
type absence struct{ beats, lists int }

// One list can be older than a session that it leaves out.
const maxOmissions = 3

func (m *member) maintain(connect func() error) {
	pulse, beat := time.NewTicker(m.pulse), time.NewTicker(m.beat)
	defer pulse.Stop()
	defer beat.Stop()
	for {
		select {
		case <-m.life.Done():
			return
		case <-pulse.C:
			// The client reconnects by itself, but gives up at a server's error that it does not know.
			if m.conn.Load().IsClosed() {
				m.report(connect())
				continue
			}
			m.updateOffer()
			m.probeLost()
		case <-beat.C:
			m.claim()
			for node, sessions := range m.host.Placed() {
				// A fault marks the node as lost, and the next beat tries again.
				m.spawn(func() { _, _, _ = m.exchange(m.life, node, opAlive, question{Sessions: sessions}, nil) })
			}
		}
	}
}

func (m *member) probeLost() {
	var lost []string
	m.mu.Lock()
	for node, peer := range m.peers {
		if peer.lost {
			lost = append(lost, node)
		}
	}
	m.mu.Unlock()
	for _, node := range lost {
		_ = m.send(node, opPing, "probe", frame{}) // any answer clears the mark
	}
}

// ageGuests runs when this daemon's own claim comes back, which shows that callers could reach it.
func (m *member) ageGuests() {
	now := time.Now().Round(0) // the wall clock, as the monotonic one stops during sleep
	m.mu.Lock()
	gap := now.Sub(m.lastEcho).Abs()
	if gap < m.beat/2 {
		m.mu.Unlock()
		return
	}
	if m.lastEcho = now; gap > m.beat+m.patience {
		clear(m.guests)
	}
	m.mu.Unlock()
	m.reviewGuests(func(_ guestKey, a *absence) { a.beats++ })
}

func (m *member) keepAlive(caller string, sessions []string) {
	listed := map[string]bool{}
	for _, session := range sessions {
		listed[session] = true
	}
	m.reviewGuests(func(guest guestKey, a *absence) {
		switch {
		case guest.caller != caller:
		case listed[guest.session]:
			*a = absence{}
		default:
			a.lists++
		}
	})
}

// reviewGuests updates each guest's absence, and ends those that have been away too long.
func (m *member) reviewGuests(update func(guestKey, *absence)) {
	guests, staying := m.host.Guests(), map[guestKey]absence{}
	var gone []guestKey
	m.mu.Lock()
	for caller, sessions := range guests {
		for _, session := range sessions {
			guest := guestKey{caller, session}
			away := m.guests[guest]
			if update(guest, &away); away.beats > m.beats || away.lists >= maxOmissions {
				gone = append(gone, guest)
			} else {
				staying[guest] = away
			}
		}
	}
	m.guests = staying
	m.mu.Unlock()
	for _, guest := range gone {
		m.host.End(guest.caller, guest.session)
	}
}

func (m *member) touch(caller, session string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.guests, guestKey{caller, session})
}
