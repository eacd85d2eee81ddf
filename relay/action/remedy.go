package action

import "strings"

// A Remedy names the limits that refused a request, so that each entrance can say in its own words how the user widens them.
type Remedy struct {
	Scopes     []string `json:"scopes,omitempty" doc:"What the session would need."`
	Origin     string   `json:"origin,omitempty" doc:"The site that was refused."`
	Allowlists []string `json:"allowlists,omitempty" enum:"daemon,person,session" doc:"Those that refused it."`
}

// Hint words the remedy for an entrance whose sessions get their limits from a
// command, as in Hint("start this server with", "relayd mcp").
func (r Remedy) Hint(how, command string) string {
	var steps []string
	if r.Scopes != nil {
		steps = append(steps, how+" `"+command+" --scope "+strings.Join(r.Scopes, ",")+"`")
	}
	for _, list := range r.Allowlists {
		switch list {
		case "daemon":
			steps = append(steps, "add it to allowlist.prefixes in config.toml and restart relayd")
		case "person":
			steps = append(steps, "ask the user to add it in the relayd popup")
		case "session":
			steps = append(steps, how+" `"+command+" --allow "+r.Origin+"`")
		}
	}
	return "To allow it, " + strings.Join(steps, "; and ") + "."
}
