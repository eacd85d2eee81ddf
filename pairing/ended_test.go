package pairing

import (
	"fmt"
	"reflect"
	"testing"
)

func TestARevokedSessionIsNotResumed(t *testing.T) {
	r := newRig(t)
	tokens := r.mint("cli", Grant{Scopes: []string{"read"}})
	succeeds(t, r.Revoke("cli", ByUser))
	r.restart()
	resume := MintRequest{SessionID: " cli", Resume: true}
	for _, err := range []error{errOf(r.Mint(resume)), errOf(r.Authenticate(tokens.Access)), errOf(r.Refresh(tokens.Refresh))} {
		fails(t, err, ErrRevoked)
		mentions(t, err, `"cli" was revoked by the user`)
	}
	r.mint("cli", Grant{})
	succeeds(t, errOf(r.Mint(resume)))
	same(t, "ended sessions", len(r.EndedSessions()), 0)
}

func TestAnIdleSessionLeavesItsGrantAndCanBeResumed(t *testing.T) {
	r := newRig(t)
	grant := Grant{Scopes: []string{"read"}, Allow: []string{"https://example.com"}, Browser: "managed"}
	r.mint("cli", grant)
	r.advance(maxIdle)
	same(t, "ended sessions", reflect.DeepEqual(r.EndedSessions(), []EndedSession{{ID: "cli", Grant: grant}}), true)
	succeeds(t, errOf(r.Mint(MintRequest{SessionID: "cli", Grant: grant, Resume: true})))
}

func TestGeneratedSessionsDoNotPushOutARevocation(t *testing.T) {
	st := newState(nil)
	end := func(id string) {
		st.put(sessionRecord{ID: id}, 0)
		st.endSession(id, ByOwner)
	}
	end("cli")
	for i := range 2 * maxEndedNamed {
		end(fmt.Sprintf("s-%08d", i))
	}
	fails(t, st.checkNotRevoked("cli"), ErrRevoked)
	same(t, "records", len(st.endedSessions), 1+maxEndedGenerated)
}

func TestVersion2StateKeepsItsEndedSessions(t *testing.T) {
	r := newRig(t)
	r.restartWith(fixture("state-v2.json"))
	fails(t, errOf(r.Mint(MintRequest{SessionID: "cli", Resume: true})), ErrRevoked)
	same(t, "allowlist", r.EndedSessions()[0].Allow[0], "http://localhost")
	same(t, "write mode", r.EndedSessions()[0].Writes, "deny")
}
