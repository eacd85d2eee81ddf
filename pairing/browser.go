package pairing

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	maxBrowsers = 64
	// maxNameBytes leaves room for a number within the limit on labels.
	maxNameBytes = 64

	defaultName = "chrome"
	managedName = "managed"
	anyName     = "any"
)

// Browser is one extension instance that may connect.
type Browser struct {
	ID, Name string
	PairedAt time.Time
}

func (b browserRecord) export() Browser {
	return Browser{ID: b.ID, Name: b.Name, PairedAt: time.UnixMilli(b.PairedAt)}
}

// browserName makes typed text fit to be a command's argument. A leading dash
// is dropped because it would read as a flag.
func browserName(typed string) string {
	return strings.TrimLeft(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) || r == '.' || r == '_' {
			return unicode.ToLower(r)
		}
		return '-'
	}, strings.TrimSpace(typed)), "-")
}

func newBrowserName(typed string) string {
	name := browserName(typed)
	return strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], "")
}

func named(name string) func(browserRecord) bool {
	return func(b browserRecord) bool { return b.Name == name }
}

func (st *state) freeName(typed string) string {
	known := slices.Concat(st.browsers, st.admitted)
	base := cmp.Or(newBrowserName(typed), defaultName)
	name := base
	for n := 2; name == managedName || name == anyName || slices.ContainsFunc(known, named(name)); n++ {
		name = base + "-" + strconv.Itoa(n)
	}
	return name
}

// Browsers lists the paired browsers, oldest first.
func (s *Store) Browsers() []Browser {
	list := []Browser{}
	for _, browser := range s.current.Load().browsers {
		list = append(list, browser.export())
	}
	return list
}

// EverPaired reports whether Pair has ever succeeded with this state file.
func (s *Store) EverPaired() bool { return s.current.Load().everPaired }

// Unpair forgets a paired browser and ends the sessions bound to it. Like
// Revoke, it takes effect even if the state cannot be saved.
func (s *Store) Unpair(name string) error {
	tidy := browserName(name)
	s.mu.Lock()
	defer s.unlock()
	next := s.current.Load().clone()
	if !slices.ContainsFunc(next.browsers, named(tidy)) {
		if err := s.flush(); err != nil {
			return err
		}
		return fail(ErrNotFound, "no paired browser is named %.128q; see the names with `relayd browsers`", name)
	}
	next.dropBrowser(tidy)
	s.notify = true
	return s.withdraw(next)
}

func (st *state) dropBrowser(name string) {
	st.browsers = slices.DeleteFunc(st.browsers, named(name))
	for id, session := range st.sessions {
		if session.Grant.Browser == name {
			st.revokeSession(id, "")
		}
	}
}

// Admit lets a browser that the daemon starts itself connect without a code.
// It is kept in memory only, replaces an admitted browser of the same name, and
// keeps its secret. Browsers and EverPaired do not count it.
func (s *Store) Admit(name string) (token string, secret []byte, err error) {
	browser := browserRecord{
		ID: randomID(), Name: newBrowserName(name), PairedAt: s.now(), Secret: randomBytes(secretBytes),
	}
	s.mu.Lock()
	defer s.unlock()
	next := s.current.Load().clone()
	if browser.Name == "" || browser.Name == anyName || slices.ContainsFunc(next.browsers, named(browser.Name)) {
		return "", nil, fail(ErrInvalid, "the browser name %.128q is empty, reserved or taken; choose another", name)
	}
	next.admitted = append(slices.DeleteFunc(next.admitted, named(browser.Name)), browser)
	if len(next.admitted) > maxBrowsers {
		return "", nil, fail(ErrFull, "relayd has already started %d browsers; reuse one of their names", maxBrowsers)
	}
	if token, err = s.keys.sign(audienceExtension, browser.ID, claims{}); err != nil {
		return "", nil, err
	}
	s.current.Store(next)
	s.notify = true
	return token, slices.Clone(browser.Secret), nil
}
