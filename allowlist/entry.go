package allowlist

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

const (
	anyPort       = -1
	maxEntryBytes = 2048
)

var (
	entryParts     = regexp.MustCompile(`^(?:([A-Za-z][A-Za-z0-9+.-]*)://)?([^/]*)(.*)$`)
	authorityParts = regexp.MustCompile(`^(\*\.)?(\[[^\]]*\]|[^:]*)(?::(\*|[1-9]\d{0,4}))?$`)
	// These would parse, to something that nobody means: "3001" is the address 0.0.11.185.
	loneNumber   = regexp.MustCompile(`^\d+$`)
	addressRange = regexp.MustCompile(`^([\d.]+|\[.*\])/\d{1,3}$`)

	errEntryTooLong = fmt.Errorf("it is longer than %d bytes; shorten its path", maxEntryBytes)
	errBadPort      = errors.New("it is not a host with an optional port from 1 to 65535 or *; write it like https://example.com:8443 or http://[::1]:*")
)

type entry struct {
	scheme     string
	host       string // empty for any public host
	subdomains bool
	port       int
	path       string // as comparablePath gives it, without a trailing slash; empty for every path
}

func parseEntry(typed string) (entry, error) {
	if err := checkEntryText(typed); err != nil {
		return entry{}, err
	}
	parts := entryParts.FindStringSubmatch(typed)
	scheme, authority, path := strings.ToLower(parts[1]), parts[2], parts[3]
	if scheme != "" && !isWebScheme(scheme) {
		return entry{}, errors.New("only HTTP and HTTPS can be allowed; start it with https:// or http://")
	}
	if scheme != "" && authority == "" && path == "" {
		return entry{scheme: scheme, port: anyPort}, nil
	}
	e, err := parseAuthority(scheme, authority)
	if err != nil {
		return entry{}, err
	}
	if e.path, err = parseEntryPath(path); err != nil {
		return entry{}, err
	}
	if len(e.String()) > maxEntryBytes {
		return entry{}, errEntryTooLong
	}
	return e, nil
}

func checkEntryText(typed string) error {
	switch {
	case len(typed) > maxEntryBytes:
		return errEntryTooLong
	case !utf8.ValidString(typed):
		return errors.New("it is not valid UTF-8; type it again")
	case strings.ContainsFunc(typed, isBlank):
		return errors.New("it contains a space or an invisible character; separate entries with commas, and write a space in a path as %20")
	case strings.Contains(typed, `\`):
		return errors.New("it contains a backslash; use / instead")
	case strings.ContainsAny(typed, "?#"):
		return errors.New("an entry has no query or fragment; remove everything from the ? or # on")
	case strings.EqualFold(typed, aboutBlank):
		return errors.New("about:blank is always allowed; remove this entry")
	case loneNumber.MatchString(typed):
		return errors.New("a port needs its host; write it like localhost:3000")
	case addressRange.MatchString(typed):
		return errors.New("an address range cannot be allowed; list each address")
	}
	return nil
}

// parseAuthority reads "*.host:port". An empty scheme is filled in as for a typed URL.
func parseAuthority(scheme, authority string) (entry, error) {
	if strings.Contains(authority, "@") {
		return entry{}, errors.New("a user name or password is never allowed; remove everything up to the @")
	}
	parts := authorityParts.FindStringSubmatch(authority)
	if parts == nil {
		return entry{}, errBadPort
	}
	host, typedPort := parts[2], parts[3]
	if strings.Contains(host, "*") {
		return entry{}, errors.New("a * can only stand before a domain; write https://*.example.com, or https:// for any public host")
	}
	site, err := parseAbsolute("http://" + host + "/")
	if err != nil || (scheme == "" && isWebScheme(site.host)) {
		return entry{}, errors.New("its host is not a valid name or address; write it like https://example.com or https://*.example.com")
	}
	e := entry{scheme: scheme, host: site.host, subdomains: parts[1] != ""}
	if e.scheme == "" {
		e.scheme = impliedScheme(e.host, typedPort)
	}
	if e.port, err = e.parsePort(typedPort); err != nil {
		return entry{}, err
	}
	if e.subdomains {
		return e, checkWildcard(e.host)
	}
	return e, nil
}

func (e entry) parsePort(typed string) (int, error) {
	switch typed {
	case "":
		return e.impliedPort(), nil
	case "*":
		return anyPort, nil
	}
	port, err := strconv.ParseUint(typed, 10, 16)
	if err != nil {
		return 0, errBadPort
	}
	return int(port), nil
}

func (e entry) impliedPort() int {
	if e.host == "" || isLoopback(e.host) {
		return anyPort
	}
	return defaultPort(e.scheme)
}

func checkWildcard(host string) error {
	if _, isAddress := parseAddress(host); isAddress {
		return errors.New("an IP address has no subdomains; remove the *")
	}
	if slices.Contains(privateSuffixes, host) {
		return nil
	}
	// Asking about a child also catches a domain such as kawasaki.jp, whose children are all suffixes.
	own, _ := publicsuffix.PublicSuffix(host)
	child, _ := publicsuffix.PublicSuffix("_." + host)
	if own == host || len(child) >= len(host) {
		return fmt.Errorf("%s is a public suffix, shared by unrelated sites; name one of them, like *.example.%[1]s", host)
	}
	return nil
}

func parseEntryPath(typed string) (string, error) {
	typed = strings.TrimSuffix(typed, "/*")
	if strings.Contains(typed, "*") {
		return "", errors.New("a path takes no * inside it; end the path before the *, which admits everything below")
	}
	path := comparablePath(typed)
	if mayTraverse(path) || strings.Contains(path+"/", "/./") {
		return "", errors.New("its path has a . or .. segment; write the path that it leads to")
	}
	return strings.TrimRight(path, "/"), nil
}

// String returns the canonical form: always with a scheme, and with a port only where one is needed.
func (e entry) String() string {
	text := e.scheme + "://"
	if e.subdomains {
		text += "*."
	}
	text += e.host
	switch e.port {
	case e.impliedPort():
	case anyPort:
		text += ":*"
	default:
		text += ":" + strconv.Itoa(e.port)
	}
	return text + e.path
}

func (e entry) admits(u URL) bool {
	return e.scheme == u.scheme &&
		(e.port == anyPort || e.port == u.port) &&
		e.admitsHost(u.host) &&
		(e.path == "" || (strings.HasPrefix(u.path+"/", e.path+"/") && !mayTraverse(u.path)))
}

func (e entry) admitsHost(host string) bool {
	if e.host == "" {
		return !isPrivate(host)
	}
	return host == e.host || (e.subdomains && isWithin(host, e.host))
}
