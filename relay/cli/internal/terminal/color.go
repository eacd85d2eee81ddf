package terminal

import (
	"io"
	"os"
	"regexp"
	"runtime"
)

const red, cyan, reset = "\x1b[31m", "\x1b[36m", "\x1b[0m"

func colorWanted() bool {
	// The old Windows console would print the sequences as they are.
	understood := runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "" || os.Getenv("TERM") != ""
	return understood && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// Alert prints text as Printf does, in red where there is colour.
func (w *Writer) Alert(text string) {
	if text = escape(text, "\n\t"); w.colored {
		text = red + text + reset
	}
	_, _ = io.WriteString(w.to, text)
}

var quoteOrRef = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|\[e\d+\]`)

// Outline prints text as Printf does. Where there is colour its refs stand out,
// but not their likeness in a quoted string, which a page wrote.
func (w *Writer) Outline(text string) {
	if text = escape(text, "\n\t"); w.colored {
		text = quoteOrRef.ReplaceAllStringFunc(text, func(match string) string {
			if match[0] == '"' {
				return match
			}
			return cyan + match + reset
		})
	}
	_, _ = io.WriteString(w.to, text)
}
