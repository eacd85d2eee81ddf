package schema

import (
	"encoding/json"
	"regexp"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/relayd/relayd/relay/action"
)

func validate(t *testing.T, schema *jsonschema.Schema, text string) error {
	t.Helper()
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	if err != nil {
		t.Fatal(err)
	}
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return resolved.Validate(value)
}

func TestSchemasArePlainAndAcceptTheExamples(t *testing.T) {
	notPlain := regexp.MustCompile(`"(oneOf|anyOf|allOf|\$ref)"|"type":\[|\{"type":"(object|array)"\}`)
	for _, spec := range action.Catalogue() {
		if err := validate(t, Input(spec), string(spec.Example)); err != nil {
			t.Errorf("%s: %v", spec.Name, err)
		}
		text, err := json.Marshal([]any{Input(spec), Result(spec)})
		if found := notPlain.Find(text); err != nil || found != nil {
			t.Errorf("%s has %s (%v)", spec.Name, found, err)
		}
	}
}

func TestSchemasAgreeWithDecode(t *testing.T) {
	for _, c := range []struct {
		action, payload string
		valid           bool
	}{
		{"click", `{"ref":"e1","count":3,"modifiers":["Alt"]}`, true},
		{"click", `{"x":-1.5,"y":2}`, true},
		{"click", `{"ref":"e1","count":4}`, false},
		{"click", `{"ref":"e1","count":1.5}`, false},
		{"click", `{"ref":"e1","button":"back"}`, false},
		{"click", `{"ref":"e1","modifiers":["Fn"]}`, false},
		{"click", `{"ref":"e1","colour":"red"}`, false},
		{"fill", `{"fields":[]}`, false},
		{"fill", `{"fields":[{"ref":"e1","value":7}]}`, false},
		{"open_tab", `{}`, false},
		{"open_tab", `{"url":"example.com","timeout_ms":-1}`, false},
		{"snapshot", `{"max_bytes":99999999}`, true},
		{"snapshot", `{"max_bytes":255}`, false},
	} {
		spec, _ := action.Lookup(c.action)
		bySchema, byDecode := validate(t, Input(spec), c.payload), action.Decode([]byte(c.payload), spec.NewInput())
		if (bySchema == nil) != c.valid || (byDecode == nil) != c.valid {
			t.Errorf("%s %s: the schema says %v, and Decode %v", c.action, c.payload, bySchema, byDecode)
		}
	}
}
