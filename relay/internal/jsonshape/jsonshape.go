// Package jsonshape refuses JSON that would be costly to decode, before it is decoded.
package jsonshape

import "fmt"

const (
	maxNesting = 32
	// Each value costs far more memory decoded than as text.
	maxValues = 100_000
)

// A Fault says what is wrong with a body, and what to do about it.
type Fault struct{ Cause, Hint string }

// Check returns nil unless the body is too deep or has too many values.
func Check(body []byte) *Fault {
	depth, values, inString := 0, 0, false
	for i := 0; i < len(body); i++ {
		switch c := body[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			if depth++; depth > maxNesting {
				return &Fault{fmt.Sprintf("the body is nested more than %d levels deep", maxNesting), "Flatten it."}
			}
		case c == '}' || c == ']':
			depth--
		case c == ',':
			if values++; values > maxValues {
				return &Fault{fmt.Sprintf("the body has more than %d values", maxValues), "Send fewer at a time."}
			}
		}
	}
	return nil
}
