package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"path"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/cli/internal/cmdline"
	"github.com/relayd/relayd/relay/cli/internal/localfile"
	"github.com/relayd/relayd/relay/cli/internal/terminal"
	"github.com/relayd/relayd/relay/internal/download"
)

// A byteSink takes an image or a file. Without a draft, it is standard output.
type byteSink struct {
	io.Writer
	draft *localfile.Draft
}

// openByteSink gives nil when the bytes stay in the JSON reply.
func (a *app) openByteSink(call cmdline.Call) (*byteSink, error) {
	switch {
	case a.json && call.File == "":
		return nil, nil
	case a.json && call.File == cmdline.Stdout:
		return nil, errors.New("--json and - both need standard output; name a file")
	case call.Spec.Gives == action.GivesSavedFile:
		call.File = cmp.Or(call.File, ".")
	}
	sink, to := &byteSink{}, a.out
	if call.File != "" && call.File != cmdline.Stdout {
		draft, err := localfile.Begin(call.File)
		if err != nil {
			return nil, err
		}
		sink.draft, to = draft, terminal.New(draft.File())
	}
	var ok bool
	if sink.Writer, ok = to.Binary(); !ok {
		sink.discard()
		return nil, errors.New("the result is binary, and will not be written to a terminal; name a file")
	}
	return sink, nil
}

func (s *byteSink) discard() {
	if s != nil && s.draft != nil {
		s.draft.Discard()
	}
}

// receiveBytes writes out the first reply's bytes, and fetches any that follow.
func (a *app) receiveBytes(ctx context.Context, session action.Doer, request action.Request, first *action.Reply, sink *byteSink) error {
	var part action.DownloadResult
	var err error
	_, inParts := request.Payload.(*action.Download)
	if inParts {
		part, err = download.Copy(ctx, sink, session, request, first)
	} else if err = json.Unmarshal(first.Result, &part); err == nil {
		_, err = sink.Write(part.Data)
	}
	if failure, ok := errors.AsType[*action.Error](err); ok && failure.Category == "" {
		return a.showReply(&action.Reply{Action: request.Action, Code: failure.Code, Error: failure.Message, Hint: failure.Hint, Events: first.Events})
	}
	if err != nil {
		return err
	}
	details := *first
	if inParts {
		details.Result = nil // it describes only the first part
	}
	if sink.draft == nil {
		a.err.Printf("%s", details.TextIn(cmdline.Wording))
		return nil
	}
	file, err := sink.draft.Keep(cmp.Or(part.Name, request.Action+"."+path.Base(part.MIMEType)))
	if err != nil {
		return err
	}
	return a.show(struct {
		*action.Reply
		Path string `json:"path"`
	}{first, file}, func() { a.out.Printf("Saved %s\n%s", file, details.TextIn(cmdline.Wording)) })
}
