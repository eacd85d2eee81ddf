package cli

import (
	"fmt"
	"strconv"
)

// profileRows gives a row for each timed step, then the totals and their shares.
func profileRows(steps []runStep) [][]string {
	rows := [][]string{{"STEP", "MODEL", "SCREENSHOT", "ACTION", "VERIFICATION", "SETTLING", "TOTAL"}}
	const phases = 5
	var totals [phases + 1]float64
	for _, step := range steps {
		if t := step.Timing; t != nil {
			times := [phases + 1]float64{t.ModelMS, t.ScreenshotMS, t.ActionMS, t.VerificationMS, t.SettlingMS}
			for i := range phases {
				times[phases] += times[i]
				totals[i] += times[i]
			}
			totals[phases] += times[phases]
			rows = append(rows, profileRow(strconv.Itoa(step.Number)+" "+step.Action, "%.0f ms", times[:], 1))
		}
	}
	if totals[phases] == 0 {
		return rows
	}
	return append(rows, profileRow("total", "%.0f ms", totals[:], 1), profileRow("share", "%.1f%%", totals[:], 100/totals[phases]))
}

func profileRow(name, format string, values []float64, scale float64) []string {
	row := []string{name}
	for _, value := range values {
		row = append(row, fmt.Sprintf(format, value*scale))
	}
	return row
}
