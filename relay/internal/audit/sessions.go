package audit

import (
	"errors"
	"slices"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/relayd/relayd/pairing"
)

const maxSiteBytes = 300

// SiteOf keeps only the origin of a web address, and nothing of any other.
func SiteOf(address string) string {
	url, err := whatwg.Parse(address)
	if err != nil || !slices.Contains([]string{"http", "https", "ws", "wss"}, url.Scheme()) || len(url.Host()) > maxSiteBytes {
		return ""
	}
	return url.Scheme() + "://" + url.Host()
}

// RecordOf begins a record about a session.
func RecordOf(kind, what string, session pairing.Session) Record {
	browser := session.Browser
	if _, name, found := strings.Cut(browser, "/"); found && session.Node != "" {
		browser = session.Node + "/" + name
	}
	return Record{Kind: kind, Action: what, Session: session.ID, Name: session.Name, Browser: browser, Outcome: OK}
}

// GrantRecord says that a session was given its scopes.
func GrantRecord(what string, session pairing.Session) Record {
	record := RecordOf(Token, what, session)
	record.Scopes = strings.Join(session.Scopes, ",")
	return record
}

type recordedError struct{ error }

func (e recordedError) Unwrap() error { return e.error }

// Recorded marks a refusal that is in the log already.
func Recorded(err error) error { return recordedError{err} }

// IsRecorded reports whether [Recorded] marked the error.
func IsRecorded(err error) bool {
	_, marked := errors.AsType[recordedError](err)
	return marked
}
