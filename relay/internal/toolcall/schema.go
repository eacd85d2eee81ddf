package toolcall

import (
	"slices"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/relayd/relayd/relay/action"
)

// Offered is whether a session with these scopes is shown the action. all adds those that few tasks need.
func Offered(spec action.Spec, scopes []action.Scope, all bool) bool {
	return (all || !spec.Rare) && (spec.Scope == "" || slices.Contains(scopes, spec.Scope))
}

// Flatten puts the action's options beside the payload that schema describes.
func Flatten(spec action.Spec, schema *jsonschema.Schema) *jsonschema.Schema {
	if !spec.NoTab {
		AddProperty(schema, "tab_id", "string", "")
	}
	if spec.Timeout > 10*time.Second {
		AddProperty(schema, "timeout_ms", "integer", "")
	}
	simplify(schema)
	return schema
}

// AddProperty adds a property after the others, or replaces it.
func AddProperty(object *jsonschema.Schema, name, kind, description string) {
	if object.Properties == nil {
		object.Properties = map[string]*jsonschema.Schema{}
	}
	if object.Properties[name] == nil {
		object.PropertyOrder = append(slices.Clip(object.PropertyOrder), name)
	}
	object.Properties[name] = &jsonschema.Schema{Type: kind, Description: description}
}

// simplify keeps what helps a model choose a value. Bounds would cost tokens in
// every conversation, and the catalogue's error names one when it is passed.
func simplify(schema *jsonschema.Schema) {
	plain := jsonschema.Schema{
		Type: schema.Type, Description: schema.Description, Enum: schema.Enum, Default: schema.Default,
		Items: schema.Items, Properties: schema.Properties, PropertyOrder: schema.PropertyOrder, Required: schema.Required,
	}
	if plain.Type == "object" && len(plain.Properties) == 0 {
		// Some clients reject an object without properties.
		plain.Properties, plain.AdditionalProperties = map[string]*jsonschema.Schema{}, schema.AdditionalProperties
	}
	*schema = plain
	if schema.Items != nil {
		simplify(schema.Items)
	}
	for _, property := range schema.Properties {
		simplify(property)
	}
}
