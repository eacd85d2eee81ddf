package policy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/relayd/relayd/relay"
	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

func TestThePersonsWordOnACallerBindsItsRun(t *testing.T) {
	t.Parallel()
	// The test stands in for the model, and acts through the run's own session.
	starters := make(chan action.RunStarter, 1)
	r := NewRig(t, func(o *relay.Options) {
		o.Runs = func(_ http.ResponseWriter, _ *http.Request, start action.RunStarter) { starters <- start }
	})
	r.Browser = StartBrowser(t, BrowserOptions{})
	r.Pair(t, r.Browser, "")
	s, popup, caller := NewSite(t), r.OpenPopup(t), r.Agent(t)
	popup.SaveAllowlist(t, AllowlistWithoutHosts)
	popup.Close(t)
	popup = r.OpenPopup(t)

	request := Must(http.NewRequest(http.MethodGet, r.Daemon.URL()+"/ws", nil))
	request.Header = http.Header{"Authorization": {"Bearer " + caller.RelayToken}, "Upgrade": {"websocket"}}
	response, err := http.DefaultClient.Do(request)
	Check(t, err)
	Check(t, response.Body.Close())
	life, run, err := (<-starters)(t.Context(), 1)
	Check(t, err)
	defer run.End()
	outcome := func(name string, payload Obj) action.Code {
		reply, err := run.Doer.Do(context.Background(), action.Request{Action: name, Payload: payload})
		if refusal, ok := errors.AsType[*action.Error](err); ok {
			return refusal.Code
		}
		return reply.Code
	}
	const succeeds = action.Code("")

	welcome, barred := s.Page("Welcome"), s.URL("c.test/unsent")
	caller.Fails(action.CodeApprovalPending, "open_tab", Obj{"url": welcome})
	popup.AnswerRequest(t, s.OriginOf("a.test"), "session")
	WantEqual(t, outcome("open_tab", Obj{"url": welcome}), succeeds)
	caller.Fails(action.CodeApprovalPending, "open_tab", Obj{"url": barred})
	popup.AnswerRequest(t, s.OriginOf("c.test"), "no")
	WantEqual(t, outcome("open_tab", Obj{"url": barred}), action.CodeDenied)
	WantEqual(t, s.Received("c.test/unsent"), []string{})

	key := popup.StateOf(t, fmt.Sprintf("sessions.find(({id}) => id === %q).key", caller.SessionID))
	popup.TellWorker(t, fmt.Sprintf(`{type: "pause", session: %q}`, key))
	WantEqual(t, outcome("snapshot", Obj{}), action.CodePaused)
	popup.TellWorker(t, fmt.Sprintf(`{type: "resume", session: %q}`, key))
	WantEqual(t, outcome("snapshot", Obj{}), succeeds)

	caller.Open(welcome)
	caller.Do("ask_person", Obj{"message": "Sign in"})
	WantEqual(t, outcome("snapshot", Obj{}), action.CodePaused)
	popup.TellWorker(t, fmt.Sprintf(`{type: "handBack", session: %q}`, key))
	WantEqual(t, outcome("snapshot", Obj{}), succeeds)

	popup.TellWorker(t, fmt.Sprintf(`{type: "revoke", session: %q}`, key))
	WantEqual(t, outcome("snapshot", Obj{}), action.CodeUnauthorized)
	Eventually(t, "the run ends", func() bool { return life.Err() != nil })
}
