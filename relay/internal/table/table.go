// Package table writes extracted rows as CSV.
package table

import (
	"encoding/csv"
	"regexp"
	"strings"
)

// A spreadsheet reads these as numbers and runs nothing, although they begin with a sign.
var signedNumber = regexp.MustCompile(`^[-+]\p{Sc}?[0-9.,]*[0-9][0-9.,]*([eE][-+]?[0-9]+)? ?[%\p{Sc}]?$`)

// inert keeps a spreadsheet from running a cell as a formula.
func inert(cell string) string {
	start := strings.TrimSpace(cell)
	if strings.IndexAny(start, "=+-@＝＋－＠") != 0 || start == "-" || signedNumber.MatchString(start) {
		return cell
	}
	return "'" + cell
}

// CSV gives the rows below a line with the columns' names.
func CSV(columns []string, rows [][]string) string {
	var text strings.Builder
	writer := csv.NewWriter(&text)
	for _, row := range append([][]string{columns}, rows...) {
		if len(row) == 1 && row[0] == "" {
			writer.Flush()
			text.WriteString("\"\"\n") // readers skip an empty line
			continue
		}
		safe := make([]string, len(row))
		for i, cell := range row {
			safe[i] = inert(cell)
		}
		_ = writer.Write(safe) // a Builder does not fail
	}
	writer.Flush()
	return text.String()
}

// Widen adds empty cells to a row that was read before the last columns were found.
func Widen(row []string, width int) []string {
	return append(row, make([]string, max(0, width-len(row)))...)
}
