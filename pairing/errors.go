package pairing

import (
	"errors"
	"fmt"
)

// The kinds of failure, for errors.Is. The errors that this package returns
// wrap them, and their own text is fit to show to a user.
var (
	// ErrUnauthorized means that a token or proof is wrong or no longer valid.
	ErrUnauthorized = errors.New("unauthorized")
	// ErrExpired means that a token or pairing code was good but is too old.
	ErrExpired = errors.New("expired")
	// ErrReused comes with ErrUnauthorized when a spent refresh token ended its session.
	ErrReused = errors.New("refresh token reused")
	// ErrRevoked means that the session was ended on purpose. It wraps ErrUnauthorized.
	ErrRevoked = fmt.Errorf("%w: revoked", ErrUnauthorized)
	// ErrNotFound means that there is no such session, owner token, browser or state file.
	ErrNotFound = errors.New("not found")
	// ErrInvalid means that the input is malformed.
	ErrInvalid = errors.New("invalid input")
	// ErrFull means that a limit on sessions, owner tokens or browsers is reached.
	ErrFull = errors.New("limit reached")
	// ErrWrongCode means that a pairing attempt did not prove a live code.
	ErrWrongCode = errors.New("wrong pairing code")
	// ErrOtherDaemon means that an extension's token was not signed by this daemon.
	ErrOtherDaemon = errors.New("paired with another daemon")
	// ErrUnpaired means that this daemon once knew the browser but no longer does.
	ErrUnpaired = errors.New("unpaired")
)

// failure keeps the text of its kind out of the message.
type failure struct {
	kind    error
	message string
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.kind }

func fail(kind error, format string, args ...any) error {
	return &failure{kind: kind, message: fmt.Sprintf(format, args...)}
}
