package snapshot

import (
	"fmt"
	"strings"
)

const (
	maxStringBytes = 4 << 10
	maxWordBytes   = 64
	maxStates      = 16
	maxIndent      = 12
	ellipsis       = "…"
)

// A Node is one line of an outline. Plain text has the role "text".
type Node struct {
	Ref    string   `json:"ref,omitempty"`
	Role   string   `json:"role"`
	Name   string   `json:"name"`
	Value  string   `json:"value,omitempty"`
	States []string `json:"states,omitempty"`
	Depth  int      `json:"depth"`
}

// cleaned limits a node to what may be written: short strings, and bare words that need no quotes.
func (n Node) cleaned() Node {
	clean := Node{Name: Shorten(n.Name, maxStringBytes), Value: Shorten(n.Value, maxStringBytes), Depth: max(n.Depth, 0)}
	if isWord(n.Ref) {
		clean.Ref = n.Ref
	}
	if isWord(n.Role) {
		clean.Role = n.Role
	}
	for _, state := range n.States {
		if isWord(state) && len(clean.States) < maxStates {
			clean.States = append(clean.States, state)
		}
	}
	return clean
}

func isWord(text string) bool {
	return text != "" && len(text) <= maxWordBytes && !strings.ContainsFunc(text, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '=' && c != '_' && c != '-'
	})
}

// line writes a node without its indent.
func (n Node) line() string {
	n = n.cleaned()
	if n.Role == "text" && n.Ref == "" {
		return quote(n.Name) + "\n"
	}
	named := n.Name != "" || n.Ref != "" || n.Role == ""
	parts := make([]string, 0, 4+len(n.States))
	if n.Role == "listitem" && !named {
		parts = append(parts, "-")
	} else if n.Role != "" {
		parts = append(parts, n.Role)
	}
	if named {
		parts = append(parts, quote(n.Name))
	}
	if n.Ref != "" {
		parts = append(parts, "["+n.Ref+"]")
	}
	if n.Value != "" {
		parts = append(parts, "="+quote(n.Value))
	}
	return strings.Join(append(parts, n.States...), " ") + "\n"
}

func (n Node) indentedLine() string {
	return strings.Repeat(" ", min(max(n.Depth, 0), maxIndent)) + n.line()
}

// quote writes a JSON string. encoding/json would leave C1 and bidi controls as they are.
func quote(text string) string {
	if isPlainASCII(text) {
		return `"` + text + `"`
	}
	var quoted strings.Builder
	quoted.Grow(len(text) + 2)
	quoted.WriteByte('"')
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			quoted.WriteByte('\\')
			quoted.WriteRune(c)
		case c == '\n':
			quoted.WriteString(`\n`)
		case c == '\t':
			quoted.WriteString(`\t`)
		case breaksOrReordersLine(c):
			fmt.Fprintf(&quoted, `\u%04x`, c)
		default:
			quoted.WriteRune(c)
		}
	}
	quoted.WriteByte('"')
	return quoted.String()
}

func isPlainASCII(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}

func breaksOrReordersLine(c rune) bool {
	return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069)
}
