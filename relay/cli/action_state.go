package cli

import (
	"encoding/json"
	"errors"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/cli/internal/cmdline"
	"github.com/relayd/relayd/relay/cli/internal/localfile"
)

// openStateFile gives nil when the state goes to standard output.
func (a *app) openStateFile(call cmdline.Call) (*localfile.Draft, error) {
	switch {
	case a.json && call.File == cmdline.Stdout:
		return nil, errors.New("--json and - both need standard output; name a file")
	case call.File == "" || call.File == cmdline.Stdout:
		return nil, nil
	}
	return localfile.BeginPrivate(call.File)
}

// receiveState writes the state and the details about it to different places.
func (a *app) receiveState(reply *action.Reply, draft *localfile.Draft) error {
	if draft == nil && a.json {
		return a.showReply(reply)
	}
	var saved action.SaveStateResult
	if err := json.Unmarshal(reply.Result, &saved); err != nil {
		return err
	}
	details := *reply
	details.Result, _ = json.Marshal(struct {
		Omitted []string `json:"omitted,omitempty"`
	}{saved.Omitted})
	if draft == nil {
		err := a.out.JSON(saved.State)
		a.err.Printf("%s", details.Text())
		return err
	}
	if _, err := draft.File().Write(append(saved.State, '\n')); err != nil {
		return err
	}
	file, err := draft.Keep("state.json")
	if err != nil {
		return err
	}
	return a.show(struct {
		*action.Reply
		Path string `json:"path"`
	}{&details, file}, func() { a.out.Printf("Saved %s\n%s", file, details.Text()) })
}
