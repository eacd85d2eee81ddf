package cmdline

import (
	"reflect"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

func TestScriptLinesBecomeRequests(t *testing.T) {
	blue := &action.SetHeaders{Domain: "a.test", Headers: map[string]string{"X-Team": "blue: dark", "X-Old": ""}}
	for line, want := range map[string]any{
		"eval e12 'a => a.href'":                                            &action.Evaluate{Expression: "a => a.href", Target: action.Target{Ref: "e12"}, MaxBytes: 65536},
		"set-headers a.test 'X-Team: blue: dark' X-Old:":                    blue,
		`set-headers a.test --headers '{"X-Team":"blue: dark","X-Old":""}'`: blue,
		"set-headers a.test":                                                &action.SetHeaders{Domain: "a.test", Headers: map[string]string{}},
	} {
		if call, err := read(line); err != nil || !reflect.DeepEqual(call.Payload, want) {
			t.Errorf("%s: got %+v, %v; want %+v", line, call.Payload, err, want)
		}
	}
	if _, err := read("set-headers a.test X-Team: blue"); err == nil {
		t.Error("a header that the shell split in two was taken for a removal")
	}
}
