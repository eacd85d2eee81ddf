// Package terminal writes text that may come from pages or users, so that none
// of it can control the terminal.
package terminal

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"

	"github.com/relayd/relayd/relay/internal/plainjson"
)

// A Writer prints inert text.
type Writer struct {
	to                io.Writer
	terminal, colored bool
}

// New wraps a stream.
func New(to io.Writer) *Writer {
	file, isFile := to.(*os.File)
	terminal := isFile && term.IsTerminal(int(file.Fd()))
	return &Writer{to: to, terminal: terminal, colored: terminal && colorWanted()}
}

// Binary returns the bare stream, unless it is a terminal, which bytes could control.
func (w *Writer) Binary() (stream io.Writer, ok bool) {
	if w.terminal {
		return nil, false
	}
	return w.to, true
}

// Printf shows control characters, but for line ends and tabs, as escapes.
func (w *Writer) Printf(format string, args ...any) {
	_, _ = io.WriteString(w.to, escape(fmt.Sprintf(format, args...), "\n\t"))
}

// JSON prints one line. The escapes are JSON's own, so the value is unchanged.
func (w *Writer) JSON(value any) error {
	line, err := plainjson.Marshal(value)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w.to, escape(string(line), "")+"\n")
	return err
}

// Table prints rows under their heading, or the note if there is only that.
func (w *Writer) Table(rows [][]string, emptyNote string) {
	if len(rows) < 2 {
		w.Printf("%s\n", emptyNote)
		return
	}
	table := tabwriter.NewWriter(w.to, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(escape(cell, ""), "-")
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush()
}

func escape(text, keep string) string {
	var safe strings.Builder
	safe.Grow(len(text))
	for _, r := range text {
		if isControl(r) && !strings.ContainsRune(keep, r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// isControl includes the overrides and isolates that reorder text.
func isControl(r rune) bool {
	return unicode.IsControl(r) || (r >= 0x202A && r <= 0x202E) || (r >= 0x2066 && r <= 0x2069)
}
