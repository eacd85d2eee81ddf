package goal

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/fields"
	"github.com/relayd/relayd/snapshot"
)

// clip tells the reader in words that text was cut.
func clip(text string, maxBytes int) string {
	text, cut := snapshot.Clamp(text, maxBytes)
	if cut {
		text += "… (cut)"
	}
	return text
}

func oneLine(text string, maxBytes int) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return clip(strings.Join(words, " "), maxBytes)
}

// summarize leaves out all that was typed, since any field may contain a secret.
func summarize(request action.Request, reply *action.Reply) string {
	var receipt action.Receipt
	_ = json.Unmarshal(reply.Result, &receipt) // other results leave it empty
	subject := request.Subject()
	for kind, address := range fields.Addresses(request.Payload) {
		if kind == fields.Page {
			subject = withoutQuery(address.String())
		}
	}
	if target := receipt.Target; subject == "" && target != nil && !hasText(request, fields.Key) {
		subject = fmt.Sprintf("%s %.80q", target.Role, target.Name)
	}
	if subject != "" {
		subject += ": "
	}
	return oneLine(subject+effectOf(request, reply, receipt), 300)
}

func effectOf(request action.Request, reply *action.Reply, receipt action.Receipt) string {
	switch {
	case !reply.Success:
		return string(reply.Code)
	case receipt.Blocked != nil:
		return "the allowlists blocked " + withoutQuery(receipt.Blocked.URL)
	case receipt.Navigation != nil:
		return "went to " + withoutQuery(receipt.Navigation.URL)
	case receipt.Dialog != nil:
		return "a dialog opened"
	case receipt.Popup != nil:
		return "a tab opened"
	case receipt.Changed:
		return "the page changed"
	case specOf(request).GivesReceipt():
		return "nothing changed"
	}
	return "done"
}

func specOf(request action.Request) action.Spec {
	spec, _ := action.Lookup(request.Action) // the request was checked
	return spec
}

func hasText(request action.Request, kind fields.Kind) bool {
	for f := range fields.Values(request.Payload) {
		if f.Kind == kind {
			return true
		}
	}
	return false
}

// withoutQuery drops the parts of an address where a form puts what was typed.
func withoutQuery(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	parsed.User, parsed.RawQuery, parsed.Fragment = nil, "", ""
	return parsed.String()
}
