package cmdline

import (
	"encoding/json"
	"strings"

	"github.com/relayd/relayd/relay/action"
)

// examples gives the table's, and then the catalogue's written as flags.
func (c *Command) examples(spec action.Spec) string {
	var lines strings.Builder
	for _, example := range c.form.examples {
		lines.WriteString("  relayd " + example + "\n")
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(spec.Example, &fields) // the catalogue's tests check it against its schema
	lines.WriteString("  relayd " + c.Name())
	for _, name := range c.schema.PropertyOrder {
		switch text := string(fields[name]); text {
		case "":
		case "true":
			lines.WriteString(" --" + dashed(name))
		case "false":
			lines.WriteString(" --" + dashed(name) + "=false")
		default:
			if text[0] == '"' {
				_ = json.Unmarshal(fields[name], &text)
			}
			lines.WriteString(" --" + dashed(name) + " " + shellWord(text))
		}
	}
	return strings.TrimSuffix(lines.String()+" "+c.form.exampleEnd, " ")
}

func shellWord(text string) string {
	if text != "" && strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789+,-./:_") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
