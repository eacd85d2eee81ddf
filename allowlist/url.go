package allowlist

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

const (
	maxURLBytes = 8192
	aboutBlank  = "about:blank"
	schemeAbout = "about"
	schemeHTTP  = "http"
	schemeHTTPS = "https"
)

// ErrNeverAllowed marks a well-formed URL that no list can admit: its scheme is not HTTP or HTTPS, or it
// contains a user name or password.
var ErrNeverAllowed = errors.New("never allowed")

// No error repeats the URL: in a malformed one, there is no telling which part is a password.
var (
	errMalformedURL = errors.New("the URL is malformed; check its host and port, and write it like https://example.com/page")
	errURLTooLong   = fmt.Errorf("the URL is longer than %d bytes; use a shorter one", maxURLBytes)
)

var (
	browserParser = whatwg.NewParser(
		whatwg.WithPathPercentEncodeSet(whatwg.PathPercentEncodeSet.Set('^', '|')), // as Chromium does
		whatwg.WithPreParseHostFunc(rejectMisreadHost),
	)
	misreadHost = regexp.MustCompile(`^\[\[|\]\]$|(^|\.)(0[xX]?)?[+-][0-9A-Fa-f]+(\.[0-9.]*)?$`)
	// Parsers differ on other characters in a host, and DNS has no empty labels.
	validHost = regexp.MustCompile(`^(\[[0-9a-f:]+\]|[a-z0-9_-]+(\.[a-z0-9_-]+)*)$`)

	anyScheme   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:`)
	knownScheme = regexp.MustCompile(`(?i)^(https?|about|blob|data|file|javascript|mailto|sms|tel|urn|view-source):`)
	// What looks like a scheme is a host in "wiki:8080" and "a.test:x", and a user in "me:secret@a.test".
	falseScheme = regexp.MustCompile(`(?i)^([^:]+:\d+([/?#]|$)|(localhost|[^:]*\.[^:]*):([^/]|$)|[^:]+:[^/]*@)`)

	dropTabsAndLineEnds = strings.NewReplacer("\t", "", "\r", "", "\n", "")
)

// URL is an HTTP or HTTPS URL without credentials, or about:blank. No list allows the zero URL.
type URL struct {
	text   string
	origin string
	scheme string
	host   string // without a trailing dot
	port   int
	path   string // as comparablePath gives it
}

// ParseURL reads a URL as people type it, of at most 8192 bytes. Spaces, quotes or angle brackets around
// it are dropped. Without a scheme it is HTTPS, or HTTP for this machine and for port 80.
// Send the browser the result's String, which is what a List judged, and not the typed text.
func ParseURL(typed string) (URL, error) {
	if len(typed) > maxURLBytes {
		return URL{}, errURLTooLong
	}
	if !utf8.ValidString(typed) {
		return URL{}, errors.New("the URL is not valid UTF-8; percent-encode its other bytes")
	}
	text := dropTabsAndLineEnds.Replace(unwrap(typed))
	if text == "" {
		return URL{}, errors.New("the URL is empty; give one like https://example.com/page")
	}
	if !hasScheme(text) {
		// FTP parses like HTTP, but does not drop port 80 or 443 as its default.
		probe, err := browserParser.Parse("ftp://" + text)
		if err != nil || strings.ContainsAny(text[:1], `/\`) || isWebScheme(probe.Hostname()) {
			return URL{}, errMalformedURL
		}
		text = impliedScheme(strings.TrimSuffix(probe.Hostname(), "."), probe.Port()) + "://" + text
	}
	u, err := parseAbsolute(text)
	if len(u.text) > maxURLBytes {
		return URL{}, errURLTooLong
	}
	return u, err
}

// String returns the URL as a browser writes it.
func (u URL) String() string { return u.text }

// Origin returns the scheme, the host and any port but the default one, such as "http://localhost:3000".
// For about:blank it returns "about:blank".
func (u URL) Origin() string { return u.origin }

// ReachesLoopbackPort reports whether u leads to that port of this machine, however the host is spelled.
func (u URL) ReachesLoopbackPort(port int) bool {
	return u.port == port && isThisMachine(u.host)
}

func parseAbsolute(text string) (URL, error) {
	parsed, err := browserParser.Parse(text)
	if err != nil {
		return URL{}, errMalformedURL
	}
	scheme, host := parsed.Scheme(), strings.TrimSuffix(parsed.Hostname(), ".")
	switch {
	case scheme == schemeAbout && parsed.Pathname() == "blank":
		return URL{text: parsed.String(), origin: aboutBlank, scheme: scheme}, nil
	case !isWebScheme(scheme):
		return URL{}, fmt.Errorf("the scheme %.32s: is %w; use an https:// or http:// URL", scheme, ErrNeverAllowed)
	case parsed.Username() != "" || parsed.Password() != "":
		return URL{}, fmt.Errorf("a user name or password in a URL is %w; remove it and sign in on the page", ErrNeverAllowed)
	case !validHost.MatchString(host):
		return URL{}, errMalformedURL
	}
	port, err := strconv.Atoi(parsed.Port())
	if err != nil {
		port = defaultPort(scheme)
	}
	return URL{
		text:   parsed.String(),
		origin: scheme + "://" + parsed.Host(),
		scheme: scheme,
		host:   host,
		port:   port,
		path:   comparablePath(parsed.Pathname()),
	}, nil
}

// rejectMisreadHost makes the parser refuse hosts that it would take for an address although a browser
// does not: doubled brackets, and numbers with a sign.
func rejectMisreadHost(_ *whatwg.Url, host string) string {
	if misreadHost.MatchString(host) {
		return "["
	}
	return host
}

func hasScheme(text string) bool {
	return anyScheme.MatchString(text) && (knownScheme.MatchString(text) || !falseScheme.MatchString(text))
}

func impliedScheme(host, port string) string {
	if port == "80" || (port != "443" && isThisMachine(host)) {
		return schemeHTTP
	}
	return schemeHTTPS
}

func isWebScheme(scheme string) bool {
	return scheme == schemeHTTP || scheme == schemeHTTPS
}

func defaultPort(scheme string) int {
	if scheme == schemeHTTPS {
		return 443
	}
	return 80
}

// unwrap drops quotes and brackets only in pairs, because a URL may end in one.
func unwrap(typed string) string {
	text := strings.TrimFunc(typed, isBlank)
	for _, pair := range [][2]string{{`"`, `"`}, {"'", "'"}, {"`", "`"}, {"“", "”"}, {"<", ">"}} {
		rest, opened := strings.CutPrefix(text, pair[0])
		if inner, closed := strings.CutSuffix(rest, pair[1]); opened && closed {
			text = strings.TrimFunc(inner, isBlank)
		}
	}
	return text
}

// isBlank covers what copying brings along unseen: spaces, controls, direction marks and the BOM.
func isBlank(r rune) bool {
	return r <= ' ' || unicode.Is(unicode.Z, r) || strings.ContainsRune("\u200b\u200e\u200f\ufeff", r)
}
