package cli

import (
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/cli/internal/terminal"
)

func TestWhatANodeSaysOfItselfStaysText(t *testing.T) {
	const forged = "x\x1b[2J\nforged\t"
	var out strings.Builder
	terminal.New(&out).Table(nodeRows(action.Nodes{Nodes: []action.Node{{
		Name: forged, Version: forged, Capabilities: []action.Scope{forged}, Browsers: []action.Browser{{Name: forged}}, Sessions: 1, MaxSessions: 2,
	}}}), "")
	if got := out.String(); strings.Count(got, "\n") != 2 || strings.Count(got, `x\u001b[2J\u000aforged\u0009`) != 4 ||
		!strings.HasSuffix(got, " (not connected)  1/2\n") {
		t.Errorf("got %q", got)
	}
}
