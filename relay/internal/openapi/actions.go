package openapi

import (
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/schema"
)

func describeActionRequests(s schemaSet) *jsonschema.Schema {
	return s.add("ActionRequest", s.byAction("Request", func(spec action.Spec) *jsonschema.Schema {
		input, request := schema.Input(spec), schema.Request[action.Options]()
		if spec.HasSteps {
			input.Properties["steps"].Items = schemaRef("ActionRequest")
		}
		input.Examples = []any{spec.Example}
		request.Description = spec.Summary
		if spec.Scope != "" {
			request.Description += " Scope: " + string(spec.Scope) + "."
		}
		request.Properties["action"] = only("string", spec.Name)
		request.Properties[spec.Name] = s.add(schemaName(spec, "Payload"), input)
		if spec.Alias != "" {
			request.Properties[spec.Alias] = schemaRef(schemaName(spec, "Payload"))
		}
		request.PropertyOrder = slices.Insert(request.PropertyOrder, 0, "action", spec.Name)
		request.Required = []string{"action"}
		if len(input.Required) > 0 {
			request.Required = append(request.Required, spec.Name)
		}
		return request
	}))
}

func describeActionReplies(s schemaSet) *jsonschema.Schema {
	newReply := func(success bool, result *jsonschema.Schema) *jsonschema.Schema {
		reply := schema.Reply[action.Reply]()
		reply.Properties["success"], reply.Properties["result"] = only("boolean", success), result
		reply.Properties["events"].Items = replyOf[action.Event](s)
		return reply
	}
	success := s.byAction("Success", func(spec action.Spec) *jsonschema.Schema {
		result := schema.Result(spec)
		if spec.HasSteps {
			result.Properties["steps"].Items = schemaRef("ActionReply")
		}
		reply := newReply(true, s.add(reflect.TypeOf(spec.NewResult()).Elem().Name(), result))
		reply.Properties["action"] = only("string", spec.Name)
		return reply
	})
	failure := newReply(false, &jsonschema.Schema{
		Types:       []string{"object", "null"},
		Description: "Whatever is known of the action's result or of a receipt, such as the dialog in the way.",
	})
	failure.Required = append(failure.Required, "code")
	return s.add("ActionReply", &jsonschema.Schema{
		OneOf: []*jsonschema.Schema{s.add("ActionSuccess", success), s.add("ActionFailure", failure)},
	})
}

// byAction is a choice with one schema for each action, told apart by the action field.
func (s schemaSet) byAction(suffix string, describe func(action.Spec) *jsonschema.Schema) *jsonschema.Schema {
	mapping := map[string]string{}
	choice := &jsonschema.Schema{Extra: members{"discriminator": members{"propertyName": "action", "mapping": mapping}}}
	for _, spec := range action.Catalogue() {
		ref := s.add(schemaName(spec, suffix), describe(spec))
		choice.OneOf, mapping[spec.Name] = append(choice.OneOf, ref), ref.Ref
	}
	return choice
}

// schemaName gives names such as OpenTabRequest, which code generators take over.
func schemaName(spec action.Spec, suffix string) string {
	var name strings.Builder
	for word := range strings.SplitSeq(spec.Name, "_") {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String() + suffix
}

// only uses enum, which more tools read than const.
func only(kind string, value any) *jsonschema.Schema {
	return &jsonschema.Schema{Type: kind, Enum: []any{value}}
}
