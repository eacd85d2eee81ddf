package pairing

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	guestPrefix      = "guest:"
	maxRevokedGuests = 4096
)

// A Guest names a session of another machine. Parent is set for a child of another of that caller's sessions.
type Guest struct{ Caller, Session, Parent string }

// key is derived, so that a child can name a parent that has made no call yet.
func (g Guest) key() string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q", g.Caller, g.Session))
	return fmt.Sprintf("%x", digest[:12])
}

func (g Guest) id() string { return guestPrefix + g.Caller + ":" + g.key() }

func (g Guest) parent() Guest { return Guest{Caller: g.Caller, Session: g.Parent} }

// Guest looks up a guest's live session.
func (s *Store) Guest(caller, session string) (Session, bool) {
	found, ok := s.Session(Guest{Caller: caller, Session: session}.id())
	return found, ok && found.Guest.Caller == caller
}

// AdmitGuest gives the guest a session with this grant, and says whether that changed anything. The session
// has no token and is never written. A guest that was revoked, or whose parent was, gets ErrUnauthorized.
func (s *Store) AdmitGuest(g Guest, grant Grant, maxGuests int) (_ Session, changed bool, _ error) {
	id, now := g.id(), s.now()
	if existing, ok := s.current.Load().session(id, now); ok && existing.guest == g && grant.equal(Grant(existing.Grant)) {
		existing.use(now)
		return existing.export(), false, nil
	}
	if g.Caller == "" || g.Session == "" || g.Session == g.Parent {
		return Session{}, false, fail(ErrInvalid, "a guest needs a caller, and a session other than its parent")
	}
	if err := cmp.Or(checkLabel("session id", id), checkLabel("session", g.Session), checkLabel("parent", g.Parent), grant.check()); err != nil {
		return Session{}, false, err
	}
	s.mu.Lock()
	defer s.unlock()
	next := s.current.Load().clone()
	next.dropEndedSessions(now)
	existing, live := next.sessions[id]
	switch {
	case slices.Contains(next.revokedGuests, g.key()), slices.Contains(next.revokedGuests, g.parent().key()):
		return Session{}, false, fail(ErrUnauthorized, "the session was revoked by the user or the owner of the browser's machine")
	case live && existing.guest != g, next.sessions[g.parent().id()].guest.Parent != "":
		return Session{}, false, fail(ErrInvalid, "a session keeps its parent, and a child has no children")
	case live && grant.equal(Grant(existing.Grant)):
		return existing.export(), false, nil
	case live:
		next.dropGuest(g)
	default:
		if err := cmp.Or(next.checkGuestRoom(maxGuests), next.checkRoom()); err != nil {
			return Session{}, false, err
		}
	}
	session := next.put(sessionRecord{
		ID: id, Key: g.key(), Epoch: randomID(), Grant: grantRecord(grant.clone()), CreatedAt: cmp.Or(existing.CreatedAt, now), guest: g,
	}, now)
	s.current.Store(next)
	s.notify = true
	return session.export(), true, nil
}

// EndGuest drops a guest and its children. Unlike Revoke, it lets them come back.
func (s *Store) EndGuest(caller, session string) {
	s.mu.Lock()
	defer s.unlock()
	next := s.current.Load().clone()
	before := len(next.sessions)
	next.dropGuest(Guest{Caller: caller, Session: session})
	s.current.Store(next)
	s.notify = len(next.sessions) < before
}

func (st *state) dropGuest(g Guest) {
	maps.DeleteFunc(st.sessions, func(_ string, l liveSession) bool {
		return g.Session != "" && l.guest.Caller == g.Caller && (l.guest.Session == g.Session || l.guest.Parent == g.Session)
	})
}

// revokeSession remembers a guest, whose next call would otherwise bring it back.
func (st *state) revokeSession(id string, by Revoker) {
	if g := st.sessions[id].guest; g.Caller != "" {
		st.dropGuest(g)
		st.revokedGuests = append(slices.Clone(st.revokedGuests[max(0, len(st.revokedGuests)+1-maxRevokedGuests):]), g.key())
	}
	st.endSession(id, by)
}

func (st *state) checkGuestRoom(maxGuests int) error {
	guests := 0
	for _, session := range st.sessions {
		if session.guest.Caller != "" {
			guests++
		}
	}
	if guests >= maxGuests {
		return fail(ErrFull, "there is no room for more than %d sessions of other machines", maxGuests)
	}
	return nil
}

func checkNotGuestID(id string) error {
	if strings.HasPrefix(id, guestPrefix) {
		return fail(ErrInvalid, "session ids that start with %q belong to other machines; choose another session id", guestPrefix)
	}
	return nil
}

// Place saves the node that was chosen for the session's browser. The session keeps it, and its tokens,
// until it is given another browser.
func (s *Store) Place(session Session, node string) error {
	if err := checkLabel("node name", node); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.unlock()
	next := s.current.Load().clone()
	live, ok := next.session(session.ID, s.now())
	if !ok || live.Key != session.Key || live.Grant.Browser != session.Browser || live.Node != "" {
		return fail(ErrUnauthorized, "the session ended or changed while it was being placed")
	}
	live.Node = node
	next.sessions[live.ID] = live
	err := s.commit(next)
	s.notify = err == nil
	return err
}
