package pipeline

import (
	"encoding/json"
	"fmt"
	"sort"

	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/plainjson"
	"github.com/relayd/relayd/relay/internal/table"
)

// finishExtract keeps the rows that fit, and points the cursor at the first one that does not.
func finishExtract(p *action.Extract, answer json.RawMessage) (*action.ExtractResult, error) {
	var found struct {
		ID, Note      string
		Start, Total  int
		Columns       []string
		Data          [][]string
		More, Lacking bool
	}
	if err := jsonv1.Unmarshal(answer, &found); err != nil {
		return nil, err
	}
	columns, rows := append([]string{}, found.Columns...), append([][]string{}, found.Data[:min(len(found.Data), p.MaxRows)]...)
	for i, row := range rows {
		rows[i] = table.Widen(row, len(columns))
	}
	result := &action.ExtractResult{Total: found.Total, Note: found.Note}
	fits := func(count int) bool {
		if result.Count = count; p.Format == "csv" {
			result.CSV = new(table.CSV(columns, rows[:count]))
			return len(*result.CSV) <= p.MaxBytes
		}
		result.Columns, result.Rows = columns, rows[:count]
		encoded, _ := plainjson.Marshal([]any{columns, result.Rows}) // they are strings
		return len(encoded) <= p.MaxBytes
	}
	if !fits(len(rows)) {
		count := sort.Search(len(rows), func(last int) bool { return !fits(last + 1) })
		if count == 0 || !fits(count) {
			return nil, action.Errorf(action.CodeValidation, "the columns' names and one row take more than %d bytes", p.MaxBytes).
				WithHint("Raise `max_bytes` and `max_payload_bytes`.")
		}
	}
	if found.More || result.Count < len(found.Data) {
		result.Cursor = fmt.Sprintf("%s.%d", found.ID, found.Start+result.Count)
	}
	result.Complete = result.Cursor == "" && !found.Lacking
	return result, nil
}
