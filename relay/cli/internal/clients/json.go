package clients

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/relayd/relayd/relay/internal/plainjson"
)

// jsonFormat is JSON that may have comments and trailing commas.
type jsonFormat struct{}

func parseJSON(text string) (hujson.Value, error) {
	if strings.TrimSpace(text) == "" {
		text = "{}"
	}
	// The parser wants a last line comment to end.
	if !strings.HasSuffix(text, "\n") {
		text += lineEndOf(text)
	}
	return hujson.Parse([]byte(text))
}

func (jsonFormat) decode(text string) (settings map[string]any, err error) {
	root, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	root.Standardize()
	err = json.Unmarshal(root.Pack(), &settings)
	return settings, err
}

func (jsonFormat) set(text string, path []string, value any) (string, error) {
	root, err := parseJSON(text)
	if err != nil {
		return "", err
	}
	node, lineEnd, indent := &root, lineEndOf(text), indentOf(root)
	for depth, key := range path {
		object, ok := node.Value.(*hujson.Object)
		if !ok {
			return "", fmt.Errorf("the value that should contain %q is not an object", key)
		}
		if node = memberOf(object, key); node == nil {
			node = addMember(object, key, lineEnd+strings.Repeat(indent, depth), indent)
		}
	}
	encoded, err := plainjson.Marshal(value)
	if err != nil {
		return "", err
	}
	parsed, err := hujson.Parse(encoded)
	node.Value = parsed.Value
	return string(root.Pack()), err
}

func indentOf(root hujson.Value) string {
	if object, ok := root.Value.(*hujson.Object); ok && len(object.Members) > 0 {
		before := string(object.Members[0].Name.BeforeExtra)
		if last := before[strings.LastIndex(before, "\n")+1:]; last != "" && strings.TrimSpace(last) == "" {
			return last
		}
	}
	return "  "
}

// memberOf takes the last of a repeated key, as the clients do.
func memberOf(object *hujson.Object, key string) (found *hujson.Value) {
	for i, member := range object.Members {
		if member.Name.Value.(hujson.Literal).String() == key {
			found = &object.Members[i].Value
		}
	}
	return found
}

// addMember appends an empty object. margin starts a line at the depth of the closing brace.
func addMember(object *hujson.Object, key, margin, indent string) *hujson.Value {
	comments := strings.TrimRight(string(object.AfterExtra), " \t\r\n")
	member := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: hujson.Extra(comments + margin + indent), Value: hujson.String(key)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: &hujson.Object{}},
	}
	object.Members, object.AfterExtra = append(object.Members, member), hujson.Extra(margin)
	return &object.Members[len(object.Members)-1].Value
}
