package pairing

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Sessions with generated ids come and go with every MCP client, so they are
// counted apart and cannot push a named session's record out.
const (
	maxEndedNamed     = maxSessions
	maxEndedGenerated = 100
)

var generatedID = regexp.MustCompile(`^s-[0-9a-z]{8}$`)

// A Revoker says who ended a session on purpose.
type Revoker string

// The revokers. A session that went idle, or lost its browser, has none.
const (
	ByUser  Revoker = "user"
	ByOwner Revoker = "owner"
	ByReuse Revoker = "token_reuse"
)

var revokerPhrases = map[Revoker]string{
	ByUser:  "by the user, in the browser",
	ByOwner: "by relayd's owner",
	ByReuse: "because a refresh token was used twice",
}

// An EndedSession is what remains of a session, so that a client can neither
// undo a revocation nor widen a grant just by using the id again.
type EndedSession struct {
	ID string
	Grant
	RevokedBy Revoker
}

type endedRecord struct {
	ID        string      `json:"id"`
	Grant     grantRecord `json:"grant"`
	RevokedBy Revoker     `json:"revoked_by,omitempty"`
}

// EndedSessions lists the latest sessions that have ended and were not started again, oldest first.
func (s *Store) EndedSessions() []EndedSession {
	st := s.current.Load().clone()
	st.dropEndedSessions(s.now())
	var list []EndedSession
	for _, record := range st.endedSessions {
		list = append(list, EndedSession{record.ID, Grant(record.Grant).clone(), record.RevokedBy})
	}
	return list
}

// endSession keeps no record of a child or a guest, whose ids nobody can mint.
func (st *state) endSession(id string, by Revoker) {
	session, live := st.sessions[id]
	delete(st.sessions, id)
	if !live || !session.stored() {
		return
	}
	generated := generatedID.MatchString(id)
	sameKind := func(record endedRecord) bool { return generatedID.MatchString(record.ID) == generated }
	st.endedSessions = append(st.endedSessions, endedRecord{id, session.Grant, by})
	room := maxEndedNamed
	if generated {
		room = maxEndedGenerated
	}
	for i, record := range slices.Backward(st.endedSessions) {
		if sameKind(record) {
			if room--; room < 0 {
				st.endedSessions = slices.Delete(st.endedSessions, i, i+1)
				return
			}
		}
	}
}

func (st *state) forgetEnded(id string) {
	st.endedSessions = slices.DeleteFunc(st.endedSessions, func(record endedRecord) bool { return record.ID == id })
}

// checkNotRevoked refuses the id of a session that was revoked and not started again.
func (st *state) checkNotRevoked(id string) error {
	for _, record := range st.endedSessions {
		if record.ID == strings.TrimSpace(id) && record.RevokedBy != "" {
			return fail(ErrRevoked, "the session %q was revoked %s", record.ID, cmp.Or(revokerPhrases[record.RevokedBy], "earlier"))
		}
	}
	return nil
}
