package snapshot

import (
	"strings"
	"unicode/utf8"
)

// Clamp returns the longest run of whole characters from the start of text that fits in maxBytes,
// and whether anything was left out. The result is valid UTF-8: each invalid byte becomes U+FFFD,
// which counts as three bytes. A cap of zero or less admits nothing.
func Clamp(text string, maxBytes int) (string, bool) {
	if len(text) <= maxBytes && utf8.ValidString(text) {
		return text, false
	}
	var kept strings.Builder
	kept.Grow(max(0, min(len(text), maxBytes)))
	for _, character := range text {
		if kept.Len()+utf8.RuneLen(character) > maxBytes {
			return kept.String(), true
		}
		kept.WriteRune(character)
	}
	return kept.String(), false
}

// Shorten is Clamp for text that has no flag beside it to say that it was cut. Cut text ends in an
// ellipsis, which counts towards maxBytes.
func Shorten(text string, maxBytes int) string {
	text, cut := Clamp(text, maxBytes)
	if !cut {
		return text
	}
	text, _ = Clamp(text, maxBytes-len(ellipsis))
	return text + ellipsis
}
