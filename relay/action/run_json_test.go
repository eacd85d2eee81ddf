package action

import (
	"encoding/json"
	"testing"
)

func TestRunMessagesAlwaysHaveTheFieldsOfTheirType(t *testing.T) {
	for want, message := range map[string]RunMessage{
		`{"type":"status","status":"connected","session_id":"","message":""}`:                 {Type: "status", Status: "connected"},
		`{"type":"status","role":"cli","status":"registered"}`:                                {Type: "status", Status: "registered", Role: "cli"},
		`{"type":"observation","session_id":"r","step_number":0,"url":"","title":""}`:         {Type: "observation", SessionID: "r"},
		`{"type":"action","session_id":"r","action":"","thought":"","done":false,"error":""}`: {Type: "action", SessionID: "r"},
	} {
		if got, err := json.Marshal(message); string(got) != want {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
}
