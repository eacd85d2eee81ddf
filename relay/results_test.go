package relay

import (
	"fmt"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

func ask(name, payload string) string { return fmt.Sprintf(`{"action":%q,%[1]q:%s}`, name, payload) }

func TestAnswersBecomeResults(t *testing.T) {
	r := start(t, Options{})
	fake, token := r.pair(), r.session(`{}`).RelayToken
	const (
		page, click = `"url":"u","title":"t"`, `{"action":"click","click":{"ref":"e1"}}`
		a, b        = `{"role":"text","name":"a","depth":0}`, `{"ref":"e1","role":"link","name":"<b>","depth":1}`
		dialog      = `"dialog":{"type":"alert","message":"Hi"}`
		failing     = `,"code":"dialog_open"`
	)
	for _, c := range []struct{ request, answer, rest, want string }{
		{ask("snapshot", `{}`), page + `,"walk":"w3","nodes":[` + a + `,` + b + `],"done":true`, "",
			page + `,"text":"\"a\"\n link \"<b>\" [e1]\n","truncated":false`},
		{ask("snapshot", `{"cursor":"w3.5","format":"json"}`), page + `,"walk":"w3","start":5,"nodes":[` + b + `]`, "",
			page + `,"nodes":[` + b + `],"truncated":true,"cursor":"w3.6"`},
		{ask("snapshot", `{"diff":true}`), page + `,"before":[` + a + `],"nodes":[` + a + `,` + b + `],"partial":true`, "",
			page + `,"text":"","truncated":false,"note":"Only the part of the page that was read so far was compared."`},
		{ask("snapshot", `{"diff":true,"format":"json"}`), page + `,"before":[` + a + `],"nodes":[]`, "",
			page + `,"nodes":[{"role":"text","name":"a","states":["removed"],"depth":0}],"truncated":false`},
		{`{"action":"read_page","max_payload_bytes":4,"read_page":{"cursor":"w1.2.2"}}`, page + `,"walk":"w1","start":2,"nodes":[{"name":"# Title"}]`, "",
			page + `,"markdown":"Titl","truncated":true,"cursor":"w1.2.6"`},
		{click, `"outline":{"before":[` + a + `],"after":[],"touched":[` + b + `]},` + dialog, "",
			`"changed":true,"changes":"~ link \"<b>\" [e1]\n- \"a\"\n",` + dialog},
		{`{"action":"fill","max_payload_bytes":2,"fill":{"fields":[{"ref":"e1","value":"abc"}]}}`, `"fields":[{"ref":"e1","value":"abc"}]`, "",
			`"changed":false,"fields":[{"ref":"e1","value":"ab","truncated":true}]`},
		{`{"action":"query_element","max_payload_bytes":2,"query_element":{"ref":"e1"}}`, `"text":"abc","value":"aé"`, "",
			`"exists":false,"count":0,"visible":false,"role":"","name":"","text":"ab","value":"a","truncated":true,"box":{"x":0,"y":0,"width":0,"height":0}`},
		{click, dialog, failing, dialog},
		{ask("snapshot", `{}`), dialog, failing, dialog},
		{ask("download", `{"id":"d1"}`), dialog + `,"path":"/saved"`, failing, dialog},
		{ask("navigate", `{"history":"back"}`), dialog + `,"url":"u"`, failing, dialog + `,"url":"u"`},
	} {
		_, got := fake.roundTrip(token, c.request, `{"result":{`+c.answer+`}`+c.rest+`}`)
		if reply := decoded[action.Reply](got); string(reply.Result) != "{"+c.want+"}" || reply.Success != (c.rest == "") {
			t.Errorf("%s gave %s, want the result {%s}", c.request, got.body, c.want)
		}
	}
	_, got := fake.roundTrip(token, ask("snapshot", `{"cursor":"w3.0.99"}`), `{"result":{"walk":"w3","nodes":[`+a+`]}}`)
	got.refused("validation_error", "cursor")
}

func TestPageStringsAreCappedButFieldValuesAreWhole(t *testing.T) {
	r := start(t, Options{})
	long := strings.Repeat("x", 100_000)
	_, got := r.pair().roundTrip(r.session(`{}`).RelayToken, ask("press", `{"key":"a"}`), fmt.Sprintf(`{
		"result":{"target":{"name":%q},"navigation":{"url":%[1]q,"title":%[1]q},"changes":%[1]q,"fields":[{"value":%[1]q}]},
		"events":[{"tab_id":"t1","type":"dialog","dialog":{"message":%[1]q}}]}`, long))
	receipt, event := resultOf[action.Receipt](got), decoded[action.Reply](got).Events[0]
	sizes := [...]int{
		len(receipt.Target.Name), len(receipt.Navigation.URL), len(receipt.Navigation.Title),
		len(receipt.Changes), len(receipt.Fields[0].Value), len(event.Dialog.Message),
	}
	if want := [...]int{4096, 16384, 4096, 2048, len(long), 4096}; sizes != want {
		t.Errorf("got the sizes %v, want %v", sizes, want)
	}
}

func TestEventsOutliveAnInvalidResult(t *testing.T) {
	r := start(t, Options{})
	_, got := r.pair().roundTrip(r.session(`{}`).RelayToken, listTabs, `{"result":7,"events":[{"tab_id":"t1","type":"closed"}]}`)
	got.failed("outcome_unknown")
	if len(decoded[action.Reply](got).Events) != 1 {
		t.Errorf("the event is missing from %s", got.body)
	}
}

func TestTakeOver(t *testing.T) {
	r := start(t, Options{})
	fake, token := r.pair(), r.session(`{"scopes":["read"]}`).RelayToken
	for _, payload := range []string{`{}`, `{"message":" "}`, `{"message":"` + strings.Repeat("x", 501) + `"}`} {
		r.act(token, ask("ask_person", payload)).refused("validation_error", "ask_person.message")
	}
	r.act(token, ask("wait", `{"person":true,"ms":5}`)).refused("validation_error", "both")
	if _, got := fake.roundTrip(token, ask("ask_person", `{"message":"Sign in"}`), `{"result":{"waiting":true}}`); !resultOf[action.AskPersonResult](got).Waiting {
		t.Errorf("got %s", got.body)
	}
	_, got := fake.roundTrip(token, ask("wait", `{"person":true}`), `{"result":{},"site":"https://a.test","events":[{"tab_id":"t1","type":"hand_back",
		"hand_back":{"url":"u","title":"t"},"outline":{"before":[],"after":[{"role":"text","name":"Welcome","depth":0}]}}]}`)
	const want = `"events":[{"tab_id":"t1","type":"hand_back","hand_back":{"url":"u","title":"t","changes":"+ \"Welcome\"\n"}}]`
	if !strings.Contains(string(got.body), want) || strings.Contains(string(got.body), "a.test") {
		t.Errorf("got %s, want %s and no site", got.body, want)
	}
}
