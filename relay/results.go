package relay

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"reflect"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/link"
	"github.com/relayd/relayd/relay/internal/quickjson"
	"github.com/relayd/relayd/snapshot"
)

// finishResult turns the extension's answer into the action's result. An
// *action.Error is meant for the agent; any other error is a fault in the answer.
func finishResult(c *call, answer json.RawMessage) (json.RawMessage, error) {
	var result any
	var err error
	switch p := c.Payload.(type) {
	case *action.Snapshot:
		result, err = finishSnapshot(p, answer)
	case *action.ReadPage:
		result, err = finishReadPage(p, answer)
	case *action.Download:
		result, err = finishDownload(p, answer)
	default:
		return finishAs(c, c.spec.NewResult(), answer)
	}
	if err != nil {
		return nil, err
	}
	return marshalBounded(c, result)
}

func finishAs(c *call, result any, answer json.RawMessage) (json.RawMessage, error) {
	if err := quickjson.Unmarshal(answer, result); err != nil {
		return nil, err
	}
	if receipt, ok := result.(*action.Receipt); ok {
		var extra struct{ Outline *snapshot.Effect }
		if err := json.Unmarshal(answer, &extra); err != nil {
			return nil, err
		}
		if extra.Outline != nil {
			receipt.Changes = extra.Outline.Changes(c.textLimit(maxChangesBytes))
			receipt.Changed = receipt.Changed || receipt.Changes != ""
		}
	}
	return marshalBounded(c, result)
}

// finishFailure keeps what is valid in a failed action's answer: parts of a
// receipt, such as the dialog in the way, or of the action's own result. It
// adds no zero values, since `changed:false` would be a claim that nobody made.
func finishFailure(c *call, answer json.RawMessage) json.RawMessage {
	var given map[string]json.RawMessage
	if json.Unmarshal(answer, &given) != nil {
		return nil
	}
	shapes := []any{&action.Receipt{}}
	switch own := c.spec.NewResult(); own.(type) {
	case *action.Receipt, *action.SnapshotResult, *action.ReadPageResult, *action.DownloadResult:
	default:
		shapes = append(shapes, own)
	}
	kept := map[string]json.RawMessage{}
	for _, shape := range shapes {
		if finished, err := finishAs(c, shape, answer); err == nil {
			_ = json.Unmarshal(finished, &kept)
		}
	}
	maps.DeleteFunc(kept, func(name string, _ json.RawMessage) bool { return given[name] == nil && name != "changes" })
	if len(kept) == 0 {
		return nil
	}
	result, _ := marshalPlain(kept)
	return result
}

func finishEvents(c *call, told []link.Event) (events []action.Event) {
	for _, event := range told {
		if back := event.HandBack; back != nil {
			limit := c.textLimit(maxChangesBytes)
			if event.Outline != nil {
				back.Changes = event.Outline.Changes(limit)
			}
			back.Changes, _ = snapshot.Clamp(back.Changes, limit)
		}
		events = append(events, event.Event)
	}
	capLabels(reflect.ValueOf(events), "")
	return events
}

// A walkAnswer is the extension's answer to snapshot and read_page.
type walkAnswer struct {
	URL, Title, Note string
	snapshot.Walk
}

func readWalk(answer json.RawMessage, format snapshot.Format, paging action.Paging) (walk walkAnswer, page snapshot.Page, err error) {
	if err := quickjson.Unmarshal(answer, &walk); err != nil {
		return walk, page, err
	}
	from, _ := snapshot.ParseCursor(paging.Cursor)
	page, err = walk.Page(format, from, paging.MaxBytes)
	switch {
	case errors.Is(err, snapshot.ErrCursor):
		err = action.Errorf(action.CodeValidation, "%v", err).WithHint("Use the last result's cursor, or leave it out to start at the top.")
	case errors.Is(err, snapshot.ErrBudget):
		err = action.Errorf(action.CodeValidation, "%v", err).WithHint("Raise max_payload_bytes.")
	}
	return walk, page, err
}

func finishSnapshot(p *action.Snapshot, answer json.RawMessage) (*action.SnapshotResult, error) {
	format := snapshot.Outline
	if p.Format == "json" {
		format = snapshot.JSON
	}
	walk, page, err := readWalk(answer, format, p.Paging)
	if err != nil {
		return nil, err
	}
	result := &action.SnapshotResult{
		URL: walk.URL, Title: walk.Title, Nodes: page.Nodes, Truncated: page.Cursor != "", Cursor: page.Cursor, Note: walk.Note,
	}
	if walk.Partial {
		result.Note = "Only the part of the page that was read so far was compared."
	}
	if format == snapshot.Outline {
		result.Text = &page.Text
	}
	return result, nil
}

func finishReadPage(p *action.ReadPage, answer json.RawMessage) (*action.ReadPageResult, error) {
	walk, page, err := readWalk(answer, snapshot.Markdown, p.Paging)
	return &action.ReadPageResult{URL: walk.URL, Title: walk.Title, Markdown: page.Text, Truncated: page.Cursor != "", Cursor: page.Cursor}, err
}

func marshalBounded(c *call, result any) (json.RawMessage, error) {
	if err := enforceCaps(c, result); err != nil {
		return nil, err
	}
	return marshalPlain(result)
}

// marshalPlain leaves < and > alone, which would otherwise take six bytes each.
func marshalPlain(value any) (json.RawMessage, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), err
}
