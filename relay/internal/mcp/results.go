package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	jsonv1 "github.com/go-json-experiment/json/v1"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/toolcall"
)

// result marks the whole reply as untrusted, since errors, hints and file names can quote a page too.
func (t *translation) result(ctx context.Context, request action.Request, reply *action.Reply) *sdk.CallToolResult {
	t.adapt(ctx, request, reply)
	lines := append([]string{strings.TrimRight(reply.TextIn(wording), "\n")}, t.saved...)
	text := &sdk.TextContent{Text: toolcall.Untrusted(strings.Join(lines, "\n"))}
	return &sdk.CallToolResult{IsError: !reply.Success, Content: append([]sdk.Content{text}, t.attachments...)}
}

// adapt takes the images and files out of a reply, and words its hint for a tool caller.
func (t *translation) adapt(ctx context.Context, request action.Request, reply *action.Reply) {
	reply.Hint = t.hint(reply.Code, reply.Hint, reply.Remedy)
	spec, err := action.Lookup(request.Action)
	switch batch, isBatch := request.Payload.(*action.Batch); {
	case isBatch:
		err = t.adaptSteps(ctx, batch, reply)
	case !reply.Success:
	case spec.Gives == action.GivesSavedFile && t.local:
		err = t.saveDownload(ctx, request, reply)
	case spec.Gives == action.GivesImage:
		err = t.attachImage(reply)
	case spec.Gives == action.GivesFile, spec.Gives == action.GivesSavedFile:
		t.attachFile(request.Action, reply.Result)
	}
	if err != nil {
		failure := t.explain(err)
		reply.Success, reply.Result = false, json.RawMessage("null")
		reply.Code, reply.Error, reply.Hint = failure.Code, failure.Message, failure.Hint
	}
}

func (t *translation) adaptSteps(ctx context.Context, batch *action.Batch, reply *action.Reply) (err error) {
	var result action.BatchResult
	if err := json.Unmarshal(reply.Result, &result); err != nil {
		// A batch that failed as a whole has no steps to show.
		return cmp.Or(reply.Err(), err)
	}
	for i := range min(len(result.Steps), len(batch.Steps)) {
		step := &result.Steps[i]
		t.adapt(ctx, batch.Steps[i], step)
		if !step.Success && reply.Success {
			reply.Success, reply.Code, reply.Hint = false, step.Code, step.Hint
			reply.Error = fmt.Sprintf("every step ran, but batch.steps[%d] (%s) then failed: %s", i, step.Action, step.Error)
		}
	}
	reply.Result, err = json.Marshal(result)
	return err
}

// attachImage takes the bytes out of the reply, which is read again for its text.
func (t *translation) attachImage(reply *action.Reply) (err error) {
	var image action.ScreenshotResult
	if err := jsonv1.Unmarshal(reply.Result, &image); err != nil || len(image.Data) == 0 {
		return err
	}
	t.attachments = append(t.attachments, &sdk.ImageContent{MIMEType: image.MIMEType, Data: image.Data})
	image.Data = nil
	reply.Result, err = json.Marshal(image)
	return err
}

func (t *translation) attachFile(name string, result json.RawMessage) {
	var file action.DownloadResult
	if jsonv1.Unmarshal(result, &file) != nil || len(file.Data) == 0 {
		return
	}
	t.attachments = append(t.attachments, &sdk.EmbeddedResource{Resource: &sdk.ResourceContents{
		URI: "relayd://" + name + "/" + url.PathEscape(file.Name), MIMEType: file.MIMEType, Blob: file.Data,
	}})
}

func (c *caller) refusal(err error) *sdk.CallToolResult {
	failure := c.explain(err)
	reply := action.Reply{Code: failure.Code, Error: failure.Message, Hint: failure.Hint}
	return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: reply.TextIn(wording)}}}
}

func (c *caller) explain(err error) action.Error {
	failure, ok := errors.AsType[*action.Error](err)
	if !ok {
		failure = action.Errorf(action.CodeUnavailable, "%v", err).WithHint("`relayd doctor` finds what is wrong.")
	}
	explained := *failure
	explained.Hint = c.hint(failure.Code, failure.Hint, failure.Remedy)
	return explained
}

// hint rewords advice that was written for someone with a shell and a token.
func (c *caller) hint(code action.Code, hint string, remedy *action.Remedy) string {
	ended := code == action.CodeUnauthorized || code == action.CodeTokenExpired
	switch {
	case ended && c.local:
		return "The session has ended. Ask the user to restart this MCP server."
	case ended:
		return "Ask the user for a new token from `relayd token --key`."
	case !strings.Contains(hint, "`relayd "):
		return hint
	case c.local && remedy != nil:
		hint = remedy.Hint("start this server with", "relayd mcp")
	}
	return "Tell the user: " + hint
}
