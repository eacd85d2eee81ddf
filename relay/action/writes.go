package action

import (
	"fmt"
	"strings"
)

// A WriteMode says what becomes of a session's writes. The empty one leaves it to
// the user's choice for each site, and allows them in the managed browser.
type WriteMode string

// The modes. In a user's browser, the stricter of this and the site's mode decides.
const (
	WritesAsk   WriteMode = "ask"
	WritesDeny  WriteMode = "deny"
	WritesAllow WriteMode = "allow"
)

// Limits reports whether the mode can stop a write that the site's own mode would let through.
func (m WriteMode) Limits() bool { return m != "" && m != WritesAllow }

// A Write is a change to an account or its data that follows from an agent's input.
type Write struct {
	ID      string `json:"id"`
	Method  string `json:"method,omitempty"`
	URL     string `json:"url,omitempty" cap:"url"`
	Outcome string `json:"outcome,omitempty" doc:"sent, or denied. Left out while the write is held."`
	Status  int    `json:"status,omitempty" doc:"The site's HTTP status."`
}

// HoldsWrite reports whether the reply leaves a write waiting for the user: the
// action's own, or one that began since the last reply.
func (r *Reply) HoldsWrite() bool {
	held := map[string]bool{}
	for _, event := range r.Events {
		if write := event.Write; write != nil && write.Outcome == "" {
			held[write.ID] = true
		} else if write != nil {
			delete(held, write.ID)
		}
	}
	return r.Code == CodeWriteHeld || len(held) > 0
}

func (w *lines) write(prefix string, write *Write) {
	if write == nil {
		return
	}
	subject := "The write " + write.ID
	if request := strings.TrimSpace(write.Method + " " + write.URL); request != "" {
		subject += " (" + request + ")"
	}
	switch write.Outcome {
	case "":
		w.add("%s%s waits for the user's approval.", prefix, subject)
		w.advice("Do not repeat the action: on a yes relayd completes it. Use `wait person=true`.")
	case "sent":
		status := ""
		if write.Status != 0 {
			status = fmt.Sprintf(" The site answered %d.", write.Status)
		}
		w.add("%s%s was approved and sent.%s", prefix, subject, status)
	default:
		w.add("%s%s was not sent: %s.", prefix, subject, write.Outcome)
	}
}
