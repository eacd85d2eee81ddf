package action

import (
	"cmp"
)

var captureActions = []Spec{
	define[PageSnapshot, PageSnapshotResult](Spec{
		Name: "send_page_snapshot", Alias: "page_snapshot", Scope: ScopeRead, Rare: true,
		Summary: "Get the start of the page's HTML and visible text.",
		Notes:   "The payload may also sit under `page_snapshot`.",
		Example: []byte(`{"max_visible_text_bytes":2048}`),
	}),
	define[CaptureSelection, CaptureSelectionResult](Spec{
		Name: "capture_selection", Scope: ScopeRead, Rare: true,
		Summary: "Get the text of the first match, or what is selected in the page.",
		Example: []byte(`{"selector":"h1"}`),
	}),
	define[Screenshot, ScreenshotResult](Spec{
		Name: "screenshot", Scope: ScopeRead, Gives: GivesImage,
		Summary: "Take a picture of the viewport, an element or the full page.",
		Notes:   "Give at most one of `ref`, `selector` and `full_page`. The image is shrunk to fit `max_bytes`.",
		Example: []byte(`{"full_page":true}`),
	}),
	define[PDF, PDFResult](Spec{
		Name: "pdf", Scope: ScopeRead, Timeout: slowTimeout, Gives: GivesFile, Rare: true,
		Summary: "Print the page to a PDF, or get the PDF that it shows.",
		Example: []byte(`{}`),
	}),
}

// PageSnapshot is the input of send_page_snapshot.
type PageSnapshot struct {
	IncludeDOMSnapshot  *bool `json:"include_dom_snapshot,omitempty" default:"true"`
	IncludeVisibleText  *bool `json:"include_visible_text,omitempty" default:"true"`
	MaxDOMSnapshotBytes int   `json:"max_dom_snapshot_bytes,omitempty" kind:"text_limit" default:"16384" clamp:"4194304"`
	MaxVisibleTextBytes int   `json:"max_visible_text_bytes,omitempty" kind:"text_limit" default:"8192" clamp:"4194304"`
}

// PageSnapshotResult is the result of send_page_snapshot.
type PageSnapshotResult struct {
	Snapshot struct {
		DOMSnapshot          string `json:"dom_snapshot" cap:"max_dom_snapshot_bytes" cut:"dom_truncated"`
		VisibleText          string `json:"visible_text" cap:"max_visible_text_bytes" cut:"visible_text_truncated"`
		DOMTruncated         bool   `json:"dom_truncated"`
		VisibleTextTruncated bool   `json:"visible_text_truncated"`
		PageURL              string `json:"page_url" cap:"url"`
		Title                string `json:"title"`
	} `json:"snapshot"`
}

// CaptureSelection is the input of capture_selection.
type CaptureSelection struct {
	Selector          string `json:"selector,omitempty" kind:"plain" max:"4096" doc:"Locator or CSS. Default: what is selected in the page."`
	MaxSelectionBytes int    `json:"max_selection_bytes,omitempty" kind:"text_limit" default:"8192" clamp:"4194304"`
}

// CaptureSelectionResult is the result of capture_selection.
type CaptureSelectionResult struct {
	Selection struct {
		Selector     string `json:"selector"`
		SelectedText string `json:"selected_text" cap:"max_selection_bytes" cut:"truncated"`
		Truncated    bool   `json:"truncated"`
	} `json:"selection"`
}

// Screenshot is the input of screenshot.
type Screenshot struct {
	Target
	FullPage bool   `json:"full_page,omitempty"`
	Annotate bool   `json:"annotate,omitempty" doc:"Draw refs."`
	Tile     int    `json:"tile,omitempty" doc:"With full_page: only the nth slice, from 1, so that a long page stays legible."`
	Format   string `json:"format,omitempty" enum:"jpeg,png" default:"jpeg"`
	MaxBytes int    `json:"max_bytes,omitempty" kind:"file_limit" default:"262144" min:"2048" clamp:"4194304"`
}

func (s *Screenshot) check() error {
	if s.Tile > 0 && !s.FullPage {
		return invalid("screenshot.tile needs full_page").WithHint("Add `full_page`, or leave `tile` out.")
	}
	return s.optional("screenshot", given{"full_page", s.FullPage})
}

// ScreenshotResult is the result of screenshot.
type ScreenshotResult struct {
	MIMEType string  `json:"mime_type"`
	Data     []byte  `json:"data" cap:"max_bytes" cut:"never"`
	Width    int     `json:"width"`
	Height   int     `json:"height"`
	Scale    float64 `json:"scale" doc:"Image pixels per CSS pixel."`
	Tiles    int     `json:"tiles,omitempty" doc:"With full_page: how many slices the page has."`
	Partial  bool    `json:"partial,omitempty" doc:"A pane scrolls by itself, and the picture has only a part of it."`
	Note     string  `json:"note,omitempty"`
}

// PDF is the input of pdf.
type PDF struct {
	Ref      string `json:"ref,omitempty" kind:"plain" max:"64" doc:"Of an embedded PDF."`
	MaxBytes int    `json:"max_bytes,omitempty" kind:"file_limit" default:"16777216" clamp:"33554432"`
}

func (p *PDF) check() error { return normalizeRef("pdf.ref", &p.Ref) }

// PDFResult is the result of pdf.
type PDFResult struct {
	MIMEType string `json:"mime_type"`
	Data     []byte `json:"data" cap:"max_bytes" cut:"never"`
}

func (r *PDFResult) describe(w *lines) { w.add("A PDF of %d bytes.", len(r.Data)) }

func (r *PageSnapshotResult) describe(w *lines) {
	s := r.Snapshot
	w.page(s.PageURL, s.Title, s.VisibleText, "")
	w.addIf(s.VisibleTextTruncated, "(The text was cut.)")
	w.block(s.DOMSnapshot)
	w.addIf(s.DOMTruncated, "(The HTML was cut.)")
}

func (r *CaptureSelectionResult) describe(w *lines) {
	w.block(cmp.Or(r.Selection.SelectedText, "(nothing)"))
	w.addIf(r.Selection.Truncated, "(The text was cut.)")
}

func (r *ScreenshotResult) describe(w *lines) {
	w.add("%d by %d pixels, at a scale of %v", r.Width, r.Height, r.Scale)
	w.addIf(r.Tiles > 1, "The page has %d tiles.", r.Tiles)
	w.block(r.Note)
}
