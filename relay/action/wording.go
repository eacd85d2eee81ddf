package action

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/relayd/relayd/relay/internal/fields"
)

// A Mention is a call or a field that a hint or a note names in backticks, as in
// `snapshot`, `navigate history=reload` or `timeout_ms`.
type Mention struct {
	// Action is empty where only fields are named.
	Action string
	Fields []MentionedField
}

// A MentionedField has a Value only if the hint gives one.
type MentionedField struct{ Name, Value string }

// A Wording writes a mention as the users of one entrance would. Nil keeps the API's own names.
type Wording func(Mention) string

// Text from a page is always in quotes, and is matched only to be passed over.
var quotedOrMention = regexp.MustCompile(`"(?:\\.|[^\\"])*"|` + "`[a-z_]+(?:=\\w+)?(?: [a-z_]+(?:=\\w+)?)*`")

// Render writes out the mentions in a hint or a note.
func (w Wording) Render(advice string) string {
	if w == nil {
		return advice
	}
	return quotedOrMention.ReplaceAllStringFunc(advice, func(found string) string {
		if mention, ok := parseMention(found); ok {
			return w(mention)
		}
		return found
	})
}

func parseMention(marked string) (mention Mention, ok bool) {
	if marked[0] != '`' {
		return mention, false
	}
	words, specs := strings.Fields(strings.Trim(marked, "`")), Catalogue()
	if spec, err := Lookup(words[0]); err == nil {
		mention.Action, words, specs = spec.Name, words[1:], []Spec{spec}
	}
	for _, word := range words {
		name, value, _ := strings.Cut(word, "=")
		if !slices.ContainsFunc(specs, func(spec Spec) bool { return spec.takes(name) }) {
			return mention, false
		}
		mention.Fields = append(mention.Fields, MentionedField{name, value})
	}
	return mention, true
}

func (s Spec) takes(name string) bool {
	known := slices.Concat(fields.Of(reflect.TypeOf(s.NewInput()).Elem()), fields.Of(reflect.TypeFor[Options]()))
	return slices.ContainsFunc(known, func(f fields.Field) bool { return f.Name == name })
}
