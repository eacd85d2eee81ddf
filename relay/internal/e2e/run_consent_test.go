package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/relayd/relayd/relay"
	"github.com/relayd/relayd/relay/action"
)

func TestThePersonsWordOnACallerBindsItsRun(t *testing.T) {
	t.Parallel()
	// The test stands in for the model, and acts through the run's own session.
	starters := make(chan action.RunStarter, 1)
	r := newRig(t, func(o *relay.Options) {
		o.Runs = func(_ http.ResponseWriter, _ *http.Request, start action.RunStarter) { starters <- start }
	})
	r.browser = startBrowser(t, browserOptions{})
	r.pair(t, r.browser, "")
	s, popup, caller := newSite(t), popupPage{r.openPopup(t)}, r.agent(t)
	popup.saveAllowlist(t, listNamingNoHost)
	popup.close(t)
	popup = popupPage{r.openPopup(t)}

	request := must(http.NewRequest(http.MethodGet, r.daemon.URL()+"/ws", nil))
	request.Header = http.Header{"Authorization": {"Bearer " + caller.RelayToken}, "Upgrade": {"websocket"}}
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	check(t, response.Body.Close())
	life, run, err := (<-starters)(t.Context(), 1)
	check(t, err)
	defer run.End()
	outcome := func(name string, payload obj) action.Code {
		reply, err := run.Doer.Do(context.Background(), action.Request{Action: name, Payload: payload})
		if refusal, ok := errors.AsType[*action.Error](err); ok {
			return refusal.Code
		}
		return reply.Code
	}
	const succeeds = action.Code("")

	welcome, barred := s.page("Welcome"), s.url("c.test/unsent")
	caller.fails(action.CodeApprovalPending, "open_tab", obj{"url": welcome})
	popup.answerRequest(t, s.originOf("a.test"), "session")
	wantEqual(t, outcome("open_tab", obj{"url": welcome}), succeeds)
	caller.fails(action.CodeApprovalPending, "open_tab", obj{"url": barred})
	popup.answerRequest(t, s.originOf("c.test"), "no")
	wantEqual(t, outcome("open_tab", obj{"url": barred}), action.CodeDenied)
	wantEqual(t, s.received("c.test/unsent"), []string{})

	key := popup.stateOf(t, fmt.Sprintf("sessions.find(({id}) => id === %q).key", caller.SessionID))
	popup.tellWorker(t, fmt.Sprintf(`{type: "pause", session: %q}`, key))
	wantEqual(t, outcome("snapshot", obj{}), action.CodePaused)
	popup.tellWorker(t, fmt.Sprintf(`{type: "resume", session: %q}`, key))
	wantEqual(t, outcome("snapshot", obj{}), succeeds)

	caller.open(welcome)
	caller.do("ask_person", obj{"message": "Sign in"})
	wantEqual(t, outcome("snapshot", obj{}), action.CodePaused)
	popup.tellWorker(t, fmt.Sprintf(`{type: "handBack", session: %q}`, key))
	wantEqual(t, outcome("snapshot", obj{}), succeeds)

	popup.tellWorker(t, fmt.Sprintf(`{type: "revoke", session: %q}`, key))
	wantEqual(t, outcome("snapshot", obj{}), action.CodeUnauthorized)
	eventually(t, "the run ends", func() bool { return life.Err() != nil })
}
