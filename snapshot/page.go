package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"
)

var (
	// ErrCursor means that a cursor points at no place in its walk.
	ErrCursor = errors.New("the cursor points at no place in this page")
	// ErrBudget means that nothing fits on a page, so that paging would never end.
	ErrBudget = errors.New("the next character does not fit in the budget")
)

// A Format is a way to write a page.
type Format int

// The formats. For Markdown, each node's name is a piece of the text.
const (
	Outline Format = iota
	JSON
	Markdown
)

// A Walk is a run of a page's nodes, as the extension sends it.
type Walk struct {
	ID string `json:"walk"`
	// Start is the index of the first of Nodes, and Done is whether the last is the page's last.
	Start int    `json:"start"`
	Nodes []Node `json:"nodes"`
	Done  bool   `json:"done"`
	// Before, when not nil, asks for the difference from it. Both lists then start at the top.
	Before []Node `json:"before"`
	// Partial is whether Before and Nodes are only the start of the page.
	Partial bool `json:"partial"`
}

// A Page is as much of a walk as fits a budget. The texts of a walk's pages join into the whole.
type Page struct {
	Text string
	// Nodes is not nil in the JSON format.
	Nodes []Node
	// Cursor is empty on the last page.
	Cursor string
}

// Page writes what follows from, in at most maxBytes. A JSON page has at least one node, if any is left.
func (w Walk) Page(format Format, from Cursor, maxBytes int) (Page, error) {
	nodes, done, next := w.Nodes, w.Done, Cursor{Walk: w.ID, Index: w.Start}
	piece := func(i int) string { return nodes[i].indentedLine() }
	switch {
	case format == Markdown:
		piece = func(i int) string { return strings.ToValidUTF8(nodes[i].Name, "\uFFFD") }
	case w.Before != nil:
		edits := compare(w.Before, w.Nodes, w.Partial)
		if from.Index > len(edits) {
			return Page{}, ErrCursor
		}
		edits = edits[from.Index:]
		nodes, done, next.Index = markedNodes(edits), true, from.Index
		piece = func(i int) string { return edits[i].line() }
	}

	var page Page
	var taken int
	if format == JSON {
		page.Nodes = fitNodes(nodes, maxBytes)
		taken = len(page.Nodes)
	} else {
		if next.Index == from.Index {
			next.Offset = from.Offset
		}
		var err error
		if page.Text, taken, next.Offset, err = fitText(piece, len(nodes), next.Offset, maxBytes); err != nil {
			return Page{}, err
		}
	}
	if taken == len(nodes) && done {
		return page, nil
	}
	next.Index += taken
	page.Cursor = next.String()
	if _, ok := ParseCursor(page.Cursor); !ok {
		return Page{}, errors.New("the walk has no valid id and start")
	}
	return page, nil
}

// fitText joins pieces, skipping offset bytes of the first. It returns how many it finished, and how
// far it got into the next. Only a piece that opens the page is ever cut.
func fitText(piece func(int) string, count, offset, maxBytes int) (text string, taken, nextOffset int, err error) {
	var joined strings.Builder
	for ; taken < count; taken, offset = taken+1, 0 {
		rest := piece(taken)
		if offset > 0 && (offset >= len(rest) || !utf8.RuneStart(rest[offset])) {
			return "", 0, 0, ErrCursor
		}
		rest = rest[offset:]
		if joined.Len()+len(rest) <= maxBytes {
			joined.WriteString(rest)
			continue
		}
		if joined.Len() > 0 {
			break
		}
		if rest, _ = Clamp(rest, maxBytes); rest == "" {
			return "", 0, 0, ErrBudget
		}
		return rest, taken, offset + len(rest), nil
	}
	return joined.String(), taken, offset, nil
}

func fitNodes(nodes []Node, maxBytes int) []Node {
	// The encoder's line ends weigh as much as the commas and the closing bracket.
	list := bytes.NewBufferString("[")
	encoder := json.NewEncoder(list)
	encoder.SetEscapeHTML(false)
	kept := []Node{}
	for _, node := range nodes {
		node = node.cleaned()
		_ = encoder.Encode(node)
		if list.Len() > maxBytes && len(kept) > 0 {
			break
		}
		kept = append(kept, node)
	}
	return kept
}
