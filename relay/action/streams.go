package action

import "cmp"

var streamActions = []Spec{
	define[Screencast, StreamResult](Spec{
		Name: "screencast", Scope: ScopeWatch, NotInRuns: true,
		Summary: "Stream the tab's frames.",
		Example: []byte(`{"op":"start"}`),
	}),
	define[Audio, StreamResult](Spec{
		Name: "audio", Scope: ScopeWatch, NotInRuns: true,
		Summary: "Stream what the tab's audio or video element plays.",
		Example: []byte(`{"op":"start"}`),
	}),
}

// Screencast is the input of screencast.
type Screencast struct {
	Op string `json:"op" enum:"start,stop,frame"`
}

// Audio is the input of audio.
type Audio struct {
	Op string `json:"op" enum:"start,stop"`
}

// StreamResult is the result of screencast and audio.
type StreamResult struct {
	ID string `json:"id" doc:"For the streams route. Empty if there was nothing to stop."`

	Note string `json:"note,omitempty" doc:"Audio only: why there is nothing to hear, or not everything."`
}

// A Chunk is one frame of a screencast, or one piece of audio.
type Chunk struct {
	Sequence int64  `json:"sequence" doc:"Counts from 1. A gap means that the reader was too slow."`
	MIMEType string `json:"mime_type"`
	Data     []byte `json:"data" cap:"none"`
	Header   bool   `json:"header,omitempty" doc:"Audio only: a new WebM file begins here."`
}

func (r *StreamResult) describe(w *lines) {
	w.add("%s", cmp.Or(r.ID, "Nothing was running."))
	w.advice(r.Note)
}
