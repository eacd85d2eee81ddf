package snapshot

import (
	"fmt"
	"strings"
)

// briefStringBytes keeps one long paragraph from crowding out every other change.
const briefStringBytes = 200

// An Effect is a page's outline on both sides of an action.
type Effect struct {
	Before []Node `json:"before"`
	After  []Node `json:"after"`
	// Touched has the nodes that changed in a way that their lines do not show.
	Touched []Node `json:"touched"`
	// Partial is whether Before and After are only the start of the page.
	Partial bool `json:"partial"`
}

// Changes writes the difference in at most maxBytes. What does not fit is counted in a last line,
// and removed lines are the first to go.
func (e Effect) Changes(maxBytes int) string {
	edits := e.edits()
	if whole, ok := joinWithin(edits, maxBytes); ok {
		return whole
	}
	for i := range edits {
		node := &edits[i].node
		node.Name, node.Value = Shorten(node.Name, briefStringBytes), Shorten(node.Value, briefStringBytes)
	}
	if brief, ok := joinWithin(edits, maxBytes); ok {
		return brief
	}
	room := maxBytes - len(moreLine(len(edits)))
	if room < 0 {
		return ""
	}
	kept, left := make([]string, len(edits)), len(edits)
choosing:
	for _, mark := range []string{added, touched, removed} {
		for i, change := range edits {
			if change.mark != mark {
				continue
			}
			line := change.line()
			if room -= len(line); room < 0 {
				break choosing
			}
			kept[i], left = line, left-1
		}
	}
	return strings.Join(kept, "") + moreLine(left)
}

func (e Effect) edits() []edit {
	edits := compare(e.Before, e.After, e.Partial)
	shown := map[string]bool{}
	for _, change := range edits {
		if change.mark == added {
			shown[change.node.line()] = true
		}
	}
	for _, node := range e.Touched {
		if line := node.line(); !shown[line] {
			shown[line] = true
			edits = append(edits, edit{touched, node})
		}
	}
	return edits
}

func joinWithin(edits []edit, maxBytes int) (text string, whole bool) {
	var joined strings.Builder
	for _, change := range edits {
		if joined.WriteString(change.line()); joined.Len() > maxBytes {
			return "", false
		}
	}
	return joined.String(), true
}

func moreLine(count int) string { return fmt.Sprintf("%s %d more\n", ellipsis, count) }
