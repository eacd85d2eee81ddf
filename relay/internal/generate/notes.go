package main

const (
	needsTarget = "Give `ref` or `selector`."
	needsPlace  = "Give `ref`, `selector`, or `x` and `y`."
)

// notes say what a schema cannot, chiefly the rules that span fields.
var notes = map[string]string{
	"open_tab":           "It opens in the background unless `activate` is true.",
	"navigate":           "Give `url` or `history`. It opens a tab if the session never had one.",
	"select_tab":         "`tab_id` stands beside the payload.",
	"send_page_snapshot": "The payload may also sit under `page_snapshot`.",
	"screenshot":         "Give at most one of `ref`, `selector` and `full_page`. The image is shrunk to fit `max_bytes`.",
	"snapshot":           "`diff` and `find` exclude each other. The result has `text` or `nodes`, as `format` asks.",
	"query_element":      needsTarget,
	"wait":               "Give exactly one field.",
	"click":              needsPlace,
	"hover":              needsPlace,
	"fill":               "Each field needs `ref` or `selector`, and `value` or `values`.",
	"scroll":             "Give an element, a distance or both.",
	"drag":               "Each end needs `ref`, `selector`, or `x` and `y`.",
	"upload":             needsTarget,
	"ask_person":         "It returns at once; see [take-over](permissions.md#take-over).",
	"batch":              "Each step is a request body, and none may be a batch. It fails at the first step that fails.",
}
