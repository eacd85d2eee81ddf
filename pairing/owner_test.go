package pairing

import (
	"io/fs"
	"testing"
	"time"
)

func TestOwnerTokensExpireAndAreRevoked(t *testing.T) {
	r := newRig(t)
	fails(t, errOf(r.MintOwner(-time.Second)), ErrInvalid)
	lasting, brief := must(r.MintOwner(0)), must(r.MintOwner(time.Hour))
	r.restart()
	same(t, "first listed", r.Owners()[0], OwnerToken{ID: lasting.ID})
	same(t, "second listed", r.Owners()[1], OwnerToken{ID: brief.ID, ExpiresAt: start.Add(time.Hour)})
	r.advance(time.Hour - time.Millisecond)
	succeeds(t, r.AuthenticateOwner(brief.Token))
	r.advance(time.Millisecond)
	same(t, "listed", len(r.Owners()), 1)
	succeeds(t, r.Sweep())
	fails(t, r.AuthenticateOwner(brief.Token), ErrExpired)

	succeeds(t, r.AuthenticateOwner(lasting.Token))
	succeeds(t, r.Revoke(lasting.ID, ByOwner))
	r.restart()
	fails(t, r.AuthenticateOwner(lasting.Token), ErrUnauthorized)
	fails(t, r.Revoke(lasting.ID, ByOwner), ErrNotFound)
}

func TestOwnerTokensAreBounded(t *testing.T) {
	r := newRig(t)
	for range maxOwners {
		must(r.MintOwner(time.Hour))
	}
	fails(t, errOf(r.MintOwner(0)), ErrFull)
	r.advance(time.Hour)
	succeeds(t, errOf(r.MintOwner(0)))
}

func TestReadingTheFileMakesAnOwnerForAMinute(t *testing.T) {
	r := newRig(t)
	stored, before := r.stored(), time.Now()
	token := must(must(ReadOwner(r.file)).Token())
	after := time.Now()
	r.millis.Store(before.Add(time.Minute - time.Millisecond).UnixMilli())
	succeeds(t, r.AuthenticateOwner(token))
	r.millis.Store(after.Add(time.Minute).UnixMilli())
	fails(t, r.AuthenticateOwner(token), ErrExpired)
	fails(t, newRig(t).AuthenticateOwner(token), ErrUnauthorized)
	same(t, "file", r.stored(), stored)

	_, err := ReadOwner(r.file + ".missing")
	fails(t, err, ErrNotFound)
	fails(t, err, fs.ErrNotExist)
	mentions(t, err, "relayd serve")
}

func TestDaemonProofIsBoundToSecretNonceAndAddress(t *testing.T) {
	const address = "127.0.0.1:7142"
	r := newRig(t)
	owner := must(ReadOwner(r.file))
	same(t, "true proof", owner.CheckDaemon("n", address, r.ProveDaemon("n", address)), true)
	for what, proof := range map[string]string{
		"no proof":       "",
		"other nonce":    r.ProveDaemon("m", address),
		"other address":  r.ProveDaemon("n", "127.0.0.1:7143"),
		"moved boundary": r.ProveDaemon("n1", address[1:]),
		"other daemon":   newRig(t).ProveDaemon("n", address),
	} {
		same(t, what, owner.CheckDaemon("n", address, proof), false)
	}
}
