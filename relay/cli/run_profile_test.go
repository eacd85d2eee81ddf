package cli

import (
	"fmt"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

func TestProfileAddsUp(t *testing.T) {
	rows := profileRows([]runStep{
		{Number: 1, Action: "click", Timing: &action.StepTime{ModelMS: 60, ScreenshotMS: 10, ActionMS: 20, VerificationMS: 4, SettlingMS: 6}},
		{Number: 2, Action: "untimed"},
		{Number: 3, Action: "done", Timing: &action.StepTime{ModelMS: 100}},
	})
	want := "[[1 click 60 ms 10 ms 20 ms 4 ms 6 ms 100 ms] [3 done 100 ms 0 ms 0 ms 0 ms 0 ms 100 ms] " +
		"[total 160 ms 10 ms 20 ms 4 ms 6 ms 200 ms] [share 80.0% 5.0% 10.0% 2.0% 3.0% 100.0%]]"
	if got := fmt.Sprint(rows[1:]); got != want {
		t.Errorf("got %s", got)
	}
}
