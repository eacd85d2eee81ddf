package relay

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
)

const (
	maxActionBodyBytes = 16 << 20
	maxOtherBodyBytes  = 64 << 10
	bodyTimeout        = 10 * time.Second
)

// handle is the one place where an error becomes a reply and a log line.
func (d *Daemon) handle(handler func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := handler(w, r)
		if err == nil {
			return
		}
		d.auditRequest(r, err)
		refusal := asRefusal(err)
		// The message may quote the request, so only a fault of ours is logged with it.
		if refusal.Code == action.CodeUnavailable {
			d.logRefusal(slog.LevelWarn, "unavailable", "cause", refusal.Message)
		} else {
			d.logRefusal(slog.LevelDebug, "refused", "code", refusal.Code)
		}
		switch refusal.Code.Status() {
		case http.StatusUnauthorized:
			w.Header().Set("WWW-Authenticate", "Bearer")
		case http.StatusTooManyRequests, http.StatusServiceUnavailable:
			w.Header().Set("Retry-After", "1")
		}
		// Or the server would wait for the rest of a body that nobody reads.
		if r.ContentLength != 0 {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Second))
		}
		writeJSON(w, refusal.Code.Status(), refusal)
	}
}

// logRefusal leaves it to the audit log to count a flood.
func (d *Daemon) logRefusal(level slog.Level, message string, attributes ...any) {
	if ctx := context.Background(); d.log.Enabled(ctx, level) && d.refusalLogs.Allow() {
		d.log.Log(ctx, level, message, attributes...)
	}
}

// reply serves what a handler returns as JSON.
func (d *Daemon) reply(handler func(http.ResponseWriter, *http.Request) (any, error)) http.HandlerFunc {
	return d.handle(func(w http.ResponseWriter, r *http.Request) error {
		body, err := handler(w, r)
		if err == nil {
			writeJSON(w, http.StatusOK, body)
		}
		return err
	})
}

func asRefusal(err error) *action.Error {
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

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // fails only when the client has gone
}

func readBody(w http.ResponseWriter, r *http.Request, into any) error {
	body, err := readBytes(w, r, maxOtherBodyBytes, nil)
	if err != nil {
		return err
	}
	return action.Decode(body, into)
}

// readBytes asks reserve before it holds more than maxOtherBodyBytes. The gate has set the deadline.
func readBytes(w http.ResponseWriter, r *http.Request, limit int64, reserve func(size int64) error) ([]byte, error) {
	tooLarge := func() error {
		return action.Errorf(action.CodeTooLarge, "the body is larger than %d bytes", limit).WithHint("Send less at a time.")
	}
	if r.ContentLength > limit {
		return nil, tooLarge()
	}
	source := http.MaxBytesReader(w, r.Body, limit)
	body, err := io.ReadAll(io.LimitReader(source, maxOtherBodyBytes+1))
	if err == nil && len(body) > maxOtherBodyBytes {
		size := r.ContentLength
		if size < 0 {
			size = limit
		}
		if err := reserve(size); err != nil {
			return nil, err
		}
		body, err = io.ReadAll(io.MultiReader(bytes.NewReader(body), source))
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge()
	}
	if err != nil {
		return nil, action.Errorf(action.CodeValidation, "the body did not arrive whole within %v", bodyTimeout).WithHint("Send it again.")
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
	return body, nil
}
