package pairing

import (
	"cmp"
	"strings"
)

// AnyNode stands for whichever node has room, as in any/managed.
const AnyNode = "any"

// IsRemote reports whether a browser's name has the form NODE/BROWSER.
func IsRemote(browser string) bool { return strings.Contains(browser, "/") }

// NodeName is empty for a local session, and for one that is yet to be placed.
func (s Session) NodeName() string {
	if node, _, found := strings.Cut(s.Browser, "/"); found && node != AnyNode {
		return node
	}
	return s.Node
}

// DisplayName is what the user sees.
func (s Session) DisplayName() string { return cmp.Or(s.Name, s.ID) }

// Current gives a session as it is now. A later one with the same ID does not count.
func (s *Store) Current(session Session) (Session, bool) {
	if now, ok := s.Session(session.ID); ok && now.Key == session.Key {
		return now, true
	}
	return Session{}, false
}
