package snapshot

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// briefStringBytes keeps one long paragraph from crowding out every other change.
	briefStringBytes = 200
	// What has gone cannot be acted on, so a sample of it is enough.
	maxRemovedLines = 10
	// The first few changed lines, such as a column's new sort order, explain a flood of added ones.
	leadingTouchedLines = 3
)

// An Effect is a page's outline on both sides of an action.
type Effect struct {
	Before []Node `json:"before"`
	After  []Node `json:"after"`
	// Touched has the nodes that stayed, but have another value, state or text now.
	Touched []Node `json:"touched"`
	// Partial is whether Before and After are only the start of the page.
	Partial bool `json:"partial"`
	// Omitted counts further changes that the page did not send.
	Omitted int `json:"omitted"`
}

// Changes writes the difference in at most maxBytes: added lines, then changed ones, then removed ones.
// What is left out is counted, in missing and in a last line. Removed lines are the first to go.
func (e Effect) Changes(maxBytes int) (text string, missing int) {
	edits := e.edits()
	total := len(edits) + max(e.Omitted, 0)
	if first := slices.IndexFunc(edits, marked(removed)); first >= 0 {
		edits = edits[:min(len(edits), first+maxRemovedLines)]
	}
	if whole, ok := joinWithin(edits, total, maxBytes); ok {
		return whole, total - len(edits)
	}
	for i := range edits {
		node := &edits[i].node
		node.Name, node.Value = Shorten(node.Name, briefStringBytes), Shorten(node.Value, briefStringBytes)
	}
	if brief, ok := joinWithin(edits, total, maxBytes); ok {
		return brief, total - len(edits)
	}
	room := maxBytes - len(moreLine(total))
	if room < 0 {
		return "", total
	}
	kept, missing := make([]string, len(edits)), total
	keep := func(i int) bool {
		if line := edits[i].line(); kept[i] == "" && len(line) <= room {
			kept[i], room, missing = line, room-len(line), missing-1
		}
		return kept[i] != ""
	}
	keep(0)
	if first := slices.IndexFunc(edits, marked(touched)); first >= 0 {
		for i := first; i < min(len(edits), first+leadingTouchedLines) && edits[i].mark == touched; i++ {
			keep(i)
		}
	}
	for i := range edits {
		if !keep(i) {
			break
		}
	}
	return strings.Join(kept, "") + moreLine(missing), missing
}

func marked(mark string) func(edit) bool { return func(e edit) bool { return e.mark == mark } }

func (e Effect) edits() []edit {
	var edits, gone []edit
	shown := map[string]bool{}
	for _, change := range compare(e.Before, e.After, e.Partial) {
		if change.mark == removed {
			gone = append(gone, change)
			continue
		}
		shown[change.node.line()] = true
		edits = append(edits, change)
	}
	for _, node := range e.Touched {
		if line := node.line(); !shown[line] {
			shown[line] = true
			edits = append(edits, edit{touched, node})
		}
	}
	return append(edits, gone...)
}

// joinWithin writes all the edits, and counts the rest of the total.
func joinWithin(edits []edit, total, maxBytes int) (text string, fits bool) {
	var joined strings.Builder
	for _, change := range edits {
		if joined.WriteString(change.line()); joined.Len() > maxBytes {
			return "", false
		}
	}
	if total > len(edits) {
		joined.WriteString(moreLine(total - len(edits)))
	}
	return joined.String(), joined.Len() <= maxBytes
}

func moreLine(count int) string { return fmt.Sprintf("%s %d more\n", ellipsis, count) }
