package pairing

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxLabelBytes   = 128
	maxScopes       = 32
	maxAllowEntries = 256
	maxAllowBytes   = 16 << 10
)

var extensionIDPattern = regexp.MustCompile(`^[A-Za-z0-9._-]*$`)

// Grant is what a session may do. This package bounds and stores it, and
// leaves its meaning to the caller.
type Grant struct {
	Name          string
	Scopes, Allow []string
	Strict        bool
	Writes        string
	Browser       string
	ExtensionID   string
}

func (g Grant) check() error {
	if len(g.Scopes) > maxScopes {
		return fail(ErrInvalid, "there are %d scopes; give at most %d", len(g.Scopes), maxScopes)
	}
	labels := [][2]string{{"name", g.Name}, {"write mode", g.Writes}, {"browser name", g.Browser}, {"extension id", g.ExtensionID}}
	for _, scope := range g.Scopes {
		labels = append(labels, [2]string{"scope", scope})
	}
	for _, label := range labels {
		if err := checkLabel(label[0], label[1]); err != nil {
			return err
		}
	}
	if !extensionIDPattern.MatchString(g.ExtensionID) {
		return fail(ErrInvalid, "the extension id %q may contain only A-Z, a-z, 0-9, dots, dashes and underscores", g.ExtensionID)
	}
	size := 0
	for _, entry := range g.Allow {
		if !utf8.ValidString(entry) {
			return fail(ErrInvalid, "the session's allowlist is not valid UTF-8; send it in that encoding")
		}
		size += len(entry)
	}
	if len(g.Allow) > maxAllowEntries || size > maxAllowBytes {
		return fail(ErrInvalid, "the session's allowlist has %d entries in %d bytes; shorten it to %d entries in %d bytes",
			len(g.Allow), size, maxAllowEntries, maxAllowBytes)
	}
	return nil
}

// checkLabel admits text that can be shown on one line of a terminal or a log.
func checkLabel(what, text string) error {
	switch {
	case len(text) > maxLabelBytes:
		return fail(ErrInvalid, "the %s has %d bytes; shorten it to %d", what, len(text), maxLabelBytes)
	case !utf8.ValidString(text):
		return fail(ErrInvalid, "the %s %q is not valid UTF-8; send it in that encoding", what, text)
	case strings.ContainsFunc(text, isControl):
		return fail(ErrInvalid, "the %s %q contains a control character; remove it", what, text)
	}
	return nil
}

func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

func (g Grant) clone() Grant {
	g.Scopes, g.Allow = slices.Clone(g.Scopes), slices.Clone(g.Allow)
	return g
}

func (g Grant) equal(other Grant) bool {
	return g.Name == other.Name && g.Strict == other.Strict && g.Writes == other.Writes && g.Browser == other.Browser &&
		g.ExtensionID == other.ExtensionID && sameSet(g.Scopes, other.Scopes) && sameSet(g.Allow, other.Allow)
}

func sameSet(a, b []string) bool {
	set := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	return slices.Equal(set(a), set(b))
}
