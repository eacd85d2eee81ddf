package relay

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

const (
	pressKey    = `{"action":"press","press":{"key":"a"}}`
	emptyResult = `{"result":{}}`
)

func batchOf(options string, steps ...string) string {
	return `{"action":"batch",` + options + `"batch":{"steps":[` + strings.Join(steps, ",") + `]}}`
}

// endedWith checks a batch's reply against the code of each step that it should have.
func (got response) endedWith(codes ...action.Code) []action.Reply {
	got.t.Helper()
	reply, result := decoded[action.Reply](got), action.BatchResult{}
	_ = json.Unmarshal(reply.Result, &result)
	last := codes[len(codes)-1]
	if reply.Code != last || reply.Success != (last == "") ||
		!slices.EqualFunc(result.Steps, codes, func(step action.Reply, code action.Code) bool { return step.Code == code }) {
		got.t.Fatalf("got %.600s, want steps with the codes %q", got.body, codes)
	}
	return result.Steps
}

// gotNothingMore proves it by the order of calls on the link.
func (f *fakeExtension) gotNothingMore() {
	f.rig.t.Helper()
	if call, _ := f.roundTrip(f.rig.session(`{}`).RelayToken, listTabs, emptyResult); call.Body.Action != "list_tabs" {
		f.rig.t.Errorf("the browser got %s", call.Body.Action)
	}
}

func TestBatchLendsItsOptionsToSteps(t *testing.T) {
	r := start(t, Options{})
	fake := r.pair()
	first, reply := fake.begin(r.session(`{}`).RelayToken, batchOf(`"tab_id":"t1","max_payload_bytes":300,"timeout_ms":100000,`,
		`{"action":"snapshot"}`, `{"action":"read_page","tab_id":"t2","max_payload_bytes":400,"timeout_ms":300000}`))
	fake.answer(first, `{"result":{"done":true}}`)
	second := <-fake.calls
	fake.answer(second, `{"result":{"done":true,"nodes":[{"name":"Hi"}]}}`)
	if steps := (<-reply).endedWith("", ""); !strings.Contains(string(steps[1].Result), `"markdown":"Hi"`) {
		t.Errorf("got %s", steps[1].Result)
	}
	if b := first.Body; b.TabID != "t1" || b.Payload["max_bytes"] != 300.0 || b.TimeoutMS > 10_000 {
		t.Errorf("the first step was %+v", b)
	}
	if b := second.Body; b.TabID != "t2" || b.Payload["max_bytes"] != 400.0 || b.TimeoutMS > 100_000 {
		t.Errorf("the second step was %+v", b)
	}
}

func TestBatchIsCheckedBeforeItsFirstStep(t *testing.T) {
	r := start(t, Options{})
	fake, token := r.pair(), r.session(`{"scopes":["act","navigate"]}`).RelayToken
	r.act(token, batchOf("", pressKey, `{"action":"click"}`)).refused("validation_error", "steps[1]")
	r.act(token, batchOf("", pressKey, listTabs)).refused("forbidden", "steps[1]", "needs the scope")
	r.act(token, batchOf("", pressKey, ask("open_tab", `{"url":"https://c.test"}`))).refused("forbidden", "steps[1]", "allowlist")
	fake.gotNothingMore()
}

func TestBatchStopsAtTheFirstFailure(t *testing.T) {
	r := start(t, Options{})
	fake, token := r.pair(), r.session(`{}`).RelayToken
	for _, code := range []action.Code{"covered", "forbidden"} {
		first, reply := fake.begin(token, batchOf("", pressKey, pressKey, pressKey))
		fake.answer(first, emptyResult)
		fake.answer(<-fake.calls, `{"code":"`+string(code)+`","error":"no","hint":"Look."}`)
		got := <-reply
		got.endedWith("", code)
		if outer := decoded[action.Reply](got); outer.Error != "batch.steps[1] (press): no" || outer.Hint != "Look." {
			t.Errorf("got %s", got.body)
		}
		fake.gotNothingMore()
	}
}

func TestBatchEndsWithItsSession(t *testing.T) {
	r := start(t, Options{})
	fake := r.pair()
	first, reply := fake.begin(r.session(`{"session_id":"s"}`).RelayToken, batchOf("", pressKey, pressKey))
	decoded[any](r.post(action.Route+"/sessions/revoke", r.owner, `{"session_id":"s"}`))
	r.session(`{"session_id":"s"}`)
	fake.answer(first, emptyResult)
	(<-reply).endedWith("", "unauthorized")
	fake.gotNothingMore()
}

func TestBatchResultsAreBounded(t *testing.T) {
	r := start(t, Options{})
	fake := r.pair()
	path, _ := savedFile(t, 4<<20)
	go func() {
		for call := range fake.calls {
			fake.answer(call, savedAnswer(path, 4<<20))
		}
	}()
	got := r.act(r.session(`{}`).RelayToken, batchOf("", slices.Repeat([]string{ask("download", `{"id":"d1"}`)}, 8)...))
	if got.endedWith("", "", "", "", "", "too_large"); len(got.body) > maxBatchResultBytes {
		t.Errorf("the reply has %d bytes", len(got.body))
	}
}
