// Package refusal turns errors into what a caller is told, and logs them.
package refusal

import (
	"context"
	"errors"
	"log/slog"

	"golang.org/x/time/rate"

	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
)

// From words any error for a caller. A fault of the daemon's own is service_unavailable.
func From(err error) *action.Error {
	if refusal, ok := errors.AsType[*action.Error](err); ok {
		return refusal
	}
	as := func(code action.Code) *action.Error { return action.Errorf(code, "%v", err) }
	switch {
	case errors.Is(err, pairing.ErrExpired):
		return as(action.CodeTokenExpired).WithHint("Post the refresh token to %s/tokens/refresh, or run `relayd token`.", action.Route)
	case errors.Is(err, pairing.ErrRevoked):
		return as(action.CodeUnauthorized).WithHint("Stop, and tell the user. If they want it back, they can run `relayd token --session-id NAME` with the limits that it should have.")
	case errors.Is(err, pairing.ErrUnauthorized):
		return as(action.CodeUnauthorized).WithHint("Send `Authorization: Bearer TOKEN`. Agents get one from `relayd token`, owners from `relayd token --owner`.")
	case errors.Is(err, pairing.ErrInvalid):
		return as(action.CodeValidation)
	case errors.Is(err, pairing.ErrNotFound):
		return as(action.CodeNotFound).WithHint("`relayd sessions` and `relayd browsers` list what there is.")
	case errors.Is(err, pairing.ErrFull):
		return as(action.CodeRateLimited)
	default:
		return as(action.CodeUnavailable)
	}
}

// Refusals come in floods, so the log gets one a second after this many.
const logBurst = 50

// A Log writes refusals to the daemon's log, and leaves it to the audit log to count a flood.
type Log struct {
	logger *slog.Logger
	Rate   *rate.Limiter
}

// NewLog writes to logger.
func NewLog(logger *slog.Logger) *Log { return &Log{logger, rate.NewLimiter(1, logBurst)} }

// Write drops the line if too many came before it.
func (l *Log) Write(level slog.Level, message string, attributes ...any) {
	if ctx := context.Background(); l.logger.Enabled(ctx, level) && l.Rate.Allow() {
		l.logger.Log(ctx, level, message, attributes...)
	}
}
