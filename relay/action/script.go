package action

import (
	"strings"

	"github.com/relayd/relayd/relay/internal/plainjson"
)

var scriptActions = []Spec{
	define[Evaluate, EvaluateResult](Spec{
		Name: "evaluate", Scope: ScopeScript, Changes: true,
		Summary: "Run JavaScript in the page, and get its value.",
		Example: []byte(`{"expression":"document.title"}`),
	}),
}

// Evaluate is the input of evaluate.
type Evaluate struct {
	Expression string `json:"expression" kind:"private" max:"1048576" doc:"JavaScript. A function is called, with the target as its argument."`
	Target
	MaxBytes int `json:"max_bytes,omitempty" kind:"text_limit" default:"65536" clamp:"4194304"`
}

func (e *Evaluate) check() error {
	if strings.TrimSpace(e.Expression) == "" {
		return invalid("evaluate.expression is empty").WithHint("Give JavaScript, such as document.title.")
	}
	return e.optional("evaluate")
}

// EvaluateResult is the result of evaluate.
type EvaluateResult struct {
	Value     any  `json:"value" cap:"max_bytes" cut:"truncated"`
	Truncated bool `json:"truncated,omitempty"`
}

// The value is always JSON, so that a page's text cannot pass for a line of ours.
func (r *EvaluateResult) describe(w *lines) {
	_ = plainjson.NewEncoder(w).Encode(r.Value) // it was JSON a moment ago
	w.addIf(r.Truncated, "(The value was cut.)")
}
