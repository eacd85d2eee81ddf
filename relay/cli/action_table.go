package cli

import (
	"context"
	"encoding/json"
	"io"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/plainjson"
	"github.com/relayd/relayd/relay/internal/table"
)

// saveTable follows the cursor to the end. It writes only then, because a later part can add columns.
func (a *app) saveTable(ctx context.Context, session action.Doer, request action.Request, sink *byteSink) error {
	input := *request.Payload.(*action.Extract)
	format := input.Format
	input.Format, request.Payload = "json", &input
	var whole action.ExtractResult
	saved := &action.Reply{Success: true, Action: request.Action}
	for {
		reply, err := session.Do(ctx, request)
		if err == nil && !reply.Success && whole.Rows == nil {
			return a.showReply(reply)
		}
		if err == nil {
			saved.Events, saved.ElapsedMS = append(saved.Events, reply.Events...), saved.ElapsedMS+reply.ElapsedMS
			err = reply.Err()
		}
		var part action.ExtractResult
		if err == nil {
			err = json.Unmarshal(reply.Result, &part)
		}
		if err != nil && whole.Rows == nil {
			return err
		}
		if err != nil { // the pages that were turned cannot be read again, so their rows are kept
			whole.Note = "It stopped early: " + err.Error()
			break
		}
		if whole.Rows != nil {
			part.Rows = append(whole.Rows, part.Rows...)
		}
		whole = part
		if input.Cursor = part.Cursor; input.Cursor == "" {
			break
		}
	}
	for i, row := range whole.Rows {
		whole.Rows[i] = table.Widen(row, len(whole.Columns))
	}
	whole.Count = len(whole.Rows)
	var err error
	if format == "csv" {
		_, err = io.WriteString(sink, table.CSV(whole.Columns, whole.Rows))
	} else {
		err = plainjson.NewEncoder(sink).Encode(whole)
	}
	if err != nil {
		return err
	}
	summary := whole.Summary() + (&action.Reply{Success: true, Events: saved.Events}).Text()
	if sink.draft == nil {
		a.err.Printf("%s", summary)
		return nil
	}
	file, err := sink.draft.Keep("extract." + format)
	if err != nil {
		return err
	}
	whole.Rows = nil
	saved.Result, _ = plainjson.Marshal(whole) // it was JSON a moment ago
	return a.show(struct {
		*action.Reply
		Path string `json:"path"`
	}{saved, file}, func() { a.out.Printf("Saved %s\n%s", file, summary) })
}
