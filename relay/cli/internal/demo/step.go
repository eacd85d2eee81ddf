package demo

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/plainjson"
)

// A Step is one request and its reply.
type Step struct {
	Request action.Request `json:"request"`
	Reply   *action.Reply  `json:"reply"`
}

var (
	longData     = regexp.MustCompile(`("data": "[^"]{40})[^"]+"`)
	fieldOfLines = regexp.MustCompile(`(?m)^( *)("(?:text|changes|markdown)":) (".+"),?$`)
)

// Text shows the step as a person would like to read it.
func (s Step) Text() string {
	request, _ := json.Marshal(s.Request)
	var encoded bytes.Buffer
	encoder := plainjson.NewEncoder(&encoded)
	encoder.SetIndent("  ", "  ")
	_ = encoder.Encode(s.Reply)
	reply := fieldOfLines.ReplaceAllStringFunc(longData.ReplaceAllString(encoded.String(), `$1…"`), unfold)
	return fmt.Sprintf("POST %s/actions\n→ %s\n← %s\n", action.Route, request, reply)
}

// unfold writes a field's string as lines. Each gets a bar, so that none can pass for part of the reply.
func unfold(field string) string {
	parts := fieldOfLines.FindStringSubmatch(field)
	indent, name := parts[1], parts[2]
	var text string
	if json.Unmarshal([]byte(parts[3]), &text) != nil {
		return field
	}
	bar := "\n" + indent + "  │ "
	return indent + name + bar + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", bar)
}
