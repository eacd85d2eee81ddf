package cmdline

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/relayd/relayd/relay/action"
)

func TestStateFilesAsPeopleSaveThem(t *testing.T) {
	const state = `{"origins":[{"indexedDB":[{"stores":[{"records":[{"value":{"z":"é","a":1}}]}]}]}]}`
	const want = `{"origins":[{"indexedDB":[{"stores":[{"packedRecords":"[{\"value\":{\"z\":\"é\",\"a\":1}}]"}]}]}]}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(state)
	read := func(text string) (Call, error) {
		commands := Commands()
		command := commands[slices.IndexFunc(commands, func(c *Command) bool { return c.Name() == "load-state" })]
		command.SetIn(strings.NewReader(text))
		return command.Read([]string{"-"})
	}
	for _, text := range []string{state, "\uFEFF" + state + "\r\n", utf16, `{"success":true,"result":{"state":` + state + `}}`} {
		call, err := read(text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if got, _ := json.Marshal(call.Payload.(*action.LoadState).State); string(got) != want {
			t.Errorf("%q gives %s", text, got)
		}
	}
	for text, cause := range map[string]string{state[:20]: "not JSON", "[]": "no saved state", `{"result":null}`: "no saved state", "\xe9": "UTF-8"} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gives %v, want %s", text, err, cause)
		}
	}
}
