package allowlist

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
)

var (
	// An escape, or a character that has to become one. That includes the characters which mean
	// something in a list (comma, quote, *), and | and ^, which only some parsers escape.
	pathSpelling = regexp.MustCompile(`%[0-9A-Fa-f]{2}|[^\w.~/!$&()+:;=@\[\]-]`)
	unreserved   = regexp.MustCompile(`^[\w.~-]$`)
	// Two dots between separators, under any depth of escaping. Some servers also end a segment at a
	// semicolon, a space, a control character, or a decoded ? or #.
	encodedDotDot = regexp.MustCompile(`(?i)(/|%(25)*(2f|5c))(\.|%(25)*2e){2}($|[/;]|%(25)*(2f|5c|3b|3f|23|20|[01][0-9a-f]))`)
)

// comparablePath gives the equivalent spellings of a path one form. An escaped slash stays escaped.
func comparablePath(path string) string {
	return pathSpelling.ReplaceAllStringFunc(path, func(found string) string {
		raw := []byte(found)
		if len(found) == len("%00") && found[0] == '%' {
			raw, _ = hex.DecodeString(found[1:]) // pathSpelling matched two hex digits
		}
		if unreserved.Match(raw) {
			return string(raw)
		}
		var escaped strings.Builder
		for _, b := range raw {
			fmt.Fprintf(&escaped, "%%%02X", b)
		}
		return escaped.String()
	})
}

// mayTraverse reports whether a server could find a ".." in a comparable path where the browser sees none.
func mayTraverse(path string) bool {
	return encodedDotDot.MatchString(path)
}
