package terminal

import (
	"encoding/json"
	"strings"
	"testing"
)

const (
	hostile = "é\x1b[2J\r\a\u009b\u202e\x7f"
	inert   = `é\u001b[2J\u000d\u0007\u009b\u202e\u007f`
)

func TestPrintfKeepsOnlyLineEndsAndTabs(t *testing.T) {
	var out strings.Builder
	New(&out).Printf("%s\t\n", hostile)
	if out.String() != inert+"\t\n" {
		t.Errorf("got %q", out.String())
	}
}

func TestCellCannotForgeARow(t *testing.T) {
	var out strings.Builder
	New(&out).Table([][]string{{"NAME"}, {hostile + "\n\t"}}, "")
	if out.String() != "NAME\n"+inert+`\u000a\u0009`+"\n" {
		t.Errorf("got %q", out.String())
	}
}

func TestJSONIsInertAndKeepsItsValue(t *testing.T) {
	var out strings.Builder
	var value string
	if err := New(&out).JSON(hostile); err != nil || strings.ContainsAny(out.String(), "\x1b\r\a\u009b\u202e\x7f") {
		t.Errorf("got %q, %v", out.String(), err)
	}
	if err := json.Unmarshal([]byte(out.String()), &value); err != nil || value != hostile {
		t.Errorf("it reads back as %q, %v", value, err)
	}
}

func TestColorIsTheOnlySequence(t *testing.T) {
	var out strings.Builder
	w := &Writer{to: &out, colored: true}
	w.Outline(`link "a \" [e1]" [e2] ` + hostile)
	w.Alert(hostile)
	if want := `link "a \" [e1]" ` + cyan + "[e2]" + reset + " " + inert + red + inert + reset; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
