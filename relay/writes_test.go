package relay

import (
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

func TestASessionKeepsItsWriteModeUntilItIsGivenAnother(t *testing.T) {
	r := start(t, Options{})
	if got := r.post(action.Route+"/tokens", r.owner, `{"writes":"never"}`); !strings.Contains(string(got.body), "ask, deny, allow") {
		t.Errorf("an unknown mode gave %d %s", got.status, got.body)
	}
	for _, step := range []struct {
		body string
		want action.WriteMode
	}{{`,"writes":"deny"`, action.WritesDeny}, {``, action.WritesDeny}, {`,"writes":"allow"`, action.WritesAllow}} {
		r.session(`{"session_id":"kept"` + step.body + `}`)
		r = r.restart()
		listed := decoded[action.Sessions](r.exchange(r.request("GET", action.Route+"/sessions", r.owner, "")))
		if got := listed.Sessions[0].Writes; got != step.want {
			t.Errorf("after %q the mode is %q, want %q", step.body, got, step.want)
		}
	}
}

func TestAnotherVersionOfTheExtensionServesNoSessionThatLimitsWrites(t *testing.T) {
	r := start(t, Options{})
	r.extensionVersion = "0.1.0"
	r.pair().obliging()
	r.open(r.session(`{}`).RelayToken, "https://a.test").succeeded()
	if got := r.open(r.session(`{"writes":"deny"}`).RelayToken, "https://a.test"); !strings.Contains(string(got.body), "limits writes") {
		t.Errorf("got %d %s", got.status, got.body)
	}
}

func TestAnApprovedWriteIsToldWithItsReceipt(t *testing.T) {
	r := start(t, Options{})
	fake := r.pair()
	call, answered := fake.begin(r.session(`{}`).RelayToken, `{"action":"wait","wait":{"person":true}}`)
	fake.answer(call, `{"result":{"write":{"id":"w1","method":"POST","url":"https://a.test/buy","outcome":"sent","status":201},
		"receipt":{"outline":{"after":[{"role":"text","name":"Thanks"}]}}},
		"events":[{"tab_id":"t1","type":"write","write":{"id":"w2"}}]}`)
	reply := decoded[action.Reply](<-answered)
	for _, want := range []string{"w1 (POST https://a.test/buy) was approved and sent. The site answered 201.", "Thanks", "w2 waits", "Do not repeat"} {
		if !strings.Contains(reply.Text(), want) {
			t.Errorf("%q is not in:\n%s", want, reply.Text())
		}
	}
}
