package clients

import (
	"bytes"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlFormat splices text, because the library's encoder would drop comments.
// The caller checks that the result still parses.
type tomlFormat struct{}

func (tomlFormat) decode(text string) (settings map[string]any, err error) {
	err = toml.Unmarshal([]byte(text), &settings)
	return settings, err
}

func (f tomlFormat) set(text string, path []string, value any) (string, error) {
	var parser unstable.Parser
	parser.Reset([]byte(text))
	lineEnd, parent := lineEndOf(text), path[:len(path)-1]
	var table []string
	// A new key goes to the end of the line that this offset is on, and starts with prefix.
	anchor, prefix := -1, []string(nil)
	for parser.NextExpression() {
		node := parser.Expression()
		keys, keyEnd := keysOf(node)
		if node.Kind != unstable.KeyValue {
			if table = keys; slices.Equal(table, parent) {
				anchor, prefix = keyEnd, nil
			}
			continue
		}
		full, end := slices.Concat(table, keys), int(node.Raw.Offset+node.Raw.Length)
		if hasPrefix(path, full) {
			merged, err := f.merged(text, path, len(full), value)
			if err != nil {
				return "", err
			}
			encoded, err := inlineTOML(merged)
			return text[:keyEnd] + " = " + encoded + text[end:], err
		}
		if hasPrefix(full, parent) && hasPrefix(parent, table) {
			anchor, prefix = end, parent[len(table):]
		}
	}
	encoded, err := inlineTOML(value)
	line := strings.Join(slices.Concat(prefix, path[len(parent):]), ".") + " = " + encoded
	if anchor >= 0 {
		anchor += strings.IndexAny(text[anchor:]+"\n", "\r\n")
		return text[:anchor] + lineEnd + line + text[anchor:], err
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += lineEnd
	}
	if text != "" {
		text += lineEnd
	}
	return text + "[" + strings.Join(parent, ".") + "]" + lineEnd + line + lineEnd, err
}

// merged is what belongs at path[:depth] once value is set, which matters inside an inline table.
func (f tomlFormat) merged(text string, path []string, depth int, value any) (any, error) {
	settings, err := f.decode(text)
	for i := len(path) - 1; i >= depth && err == nil; i-- {
		switch table := lookUp(settings, path[:i]).(type) {
		case nil:
			value = map[string]any{path[i]: value}
		case map[string]any:
			table[path[i]], value = value, table
		default:
			// Not a table: it stays, and the caller finds the value missing.
			value = table
		}
	}
	return value, err
}

func keysOf(node *unstable.Node) (keys []string, end int) {
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		keys, end = append(keys, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
	}
	return keys, end
}

func hasPrefix(path, prefix []string) bool {
	return len(prefix) <= len(path) && slices.Equal(path[:len(prefix)], prefix)
}

func inlineTOML(value any) (string, error) {
	var line bytes.Buffer
	err := toml.NewEncoder(&line).SetTablesInline(true).Encode(map[string]any{"v": value})
	return strings.TrimSpace(strings.TrimPrefix(line.String(), "v = ")), err
}
