package trace

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/relayd/relayd/relay/internal/relaytest"
)

func TestTextWithoutAKindIsWithheld(t *testing.T) {
	type input struct {
		Ref       string   `json:"ref" kind:"plain"`
		Forgotten string   `json:"forgotten"`
		Several   []string `json:"several"`
		Count     int      `json:"count"`
	}
	var request object
	convert(input{"e1", "hunter2", []string{"hunter2"}, 3}, &request)
	redaction{masker: &masker{}}.request(reflect.TypeFor[input](), request, 0)
	if got := string(relaytest.Must(json.Marshal(request))); got != `{"count":3,"forgotten":"[withheld]","ref":"e1","several":["[withheld]"]}` {
		t.Errorf("got %s", got)
	}
}
