package action

var pointerActions = []Spec{
	define[Click, Receipt](Spec{
		Name: "click", Scope: ScopeAct, Changes: true,
		Summary: "Click an element or a point.",
		Notes:   needsPlace,
		Example: []byte(`{"ref":"e12"}`),
	}),
	define[Hover, Receipt](Spec{
		Name: "hover", Scope: ScopeAct, Changes: true, Harmless: true,
		Summary: "Hover over an element or a point.",
		Notes:   needsPlace,
		Example: []byte(`{"ref":"e12"}`),
	}),
	define[Scroll, Receipt](Spec{
		Name: "scroll", Scope: ScopeAct, Changes: true, Harmless: true,
		Summary: "Scroll by pixels, or an element into view.",
		Notes:   "Give an element, a distance or both.",
		Example: []byte(`{"dy":600}`),
	}),
	define[Drag, Receipt](Spec{
		Name: "drag", Scope: ScopeAct, Changes: true,
		Summary: "Drag and drop.",
		Notes:   "Each end needs `ref`, `selector`, or `x` and `y`.",
		Example: []byte(`{"from":{"ref":"e4"},"to":{"x":320,"y":200}}`),
	}),
	define[Mouse, Receipt](Spec{
		Name: "mouse", Scope: ScopeAct, Changes: true, Rare: true,
		Summary: "Move, press or release the mouse.",
		Example: []byte(`{"phase":"move","x":320,"y":200}`),
	}),
}

// Click is the input of click.
type Click struct {
	Place
	Button    string   `json:"button,omitempty" enum:"left,middle,right" default:"left"`
	Count     int      `json:"count,omitempty" default:"1" min:"1" max:"3"`
	Modifiers []string `json:"modifiers,omitzero" enum:"Alt,Control,Meta,Shift" max:"4"`
}

func (c *Click) check() error { return c.located("click") }

// Hover is the input of hover.
type Hover struct{ Place }

func (h *Hover) check() error { return h.located("hover") }

// Scroll is the input of scroll.
type Scroll struct {
	Target
	DX float64 `json:"dx,omitempty"`
	DY float64 `json:"dy,omitempty"`
}

func (s *Scroll) check() error {
	if *s == (Scroll{}) {
		return invalid("scroll needs a target or a distance").WithHint("Add a target, or a `dx` or `dy` other than 0.")
	}
	return s.optional("scroll")
}

// Drag is the input of drag.
type Drag struct {
	From Place `json:"from"`
	To   Place `json:"to"`
}

func (d *Drag) check() error { return firstError(d.From.located("drag.from"), d.To.located("drag.to")) }

// Mouse is the input of mouse.
type Mouse struct {
	Phase  string   `json:"phase" enum:"move,down,up"`
	X      *float64 `json:"x"`
	Y      *float64 `json:"y"`
	Button string   `json:"button,omitempty" enum:"left,middle,right" default:"left"`
}
