package rig

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// A Reply is any answer of the actions route.
type Reply struct {
	Status int
	Raw    string
	Body   any
}

var refPattern = regexp.MustCompile(`" \[(e\d+)\]`)

type Obj = map[string]any

// Get follows a path such as "result.tabs.0.url", and gives nil where it ends early.
func (r Reply) Get(path string) any {
	value := r.Body
	for key := range strings.SplitSeq(path, ".") {
		items, _ := value.([]any)
		members, _ := value.(Obj)
		if i, err := strconv.Atoi(key); err == nil && i < len(items) {
			value = items[i]
		} else {
			value = members[key]
		}
	}
	return value
}

func (r Reply) Text(path string) string {
	text, _ := r.Get(path).(string)
	return text
}

func (r Reply) List(path string) []any {
	items, _ := r.Get(path).([]any)
	return items
}

// RefIn finds the ref on the first line of a snapshot that contains a text such as `button "Save"`.
func RefIn(t testing.TB, snapshot, text string) string {
	t.Helper()
	for line := range strings.Lines(snapshot) {
		if match := refPattern.FindStringSubmatch(line); match != nil && strings.Contains(line, text) {
			return match[1]
		}
	}
	t.Fatalf("no ref for %s in:\n%.4000s", text, snapshot)
	return ""
}
