package action

import (
	"fmt"
	"maps"
	"slices"
)

var diagnosticActions = []Spec{
	define[Log, ConsoleResult](Spec{
		Name: "console", Scope: ScopeWatch,
		Summary: "Get the page's console messages and uncaught errors.",
		Example: []byte(`{"filter":"error"}`),
	}),
	define[Log, NetworkResult](Spec{
		Name: "network", Scope: ScopeWatch,
		Summary: "Get the page's requests.",
		Example: []byte(`{"filter":"/api/"}`),
	}),
}

// Log is the input of console and network.
type Log struct {
	Filter   string `json:"filter,omitempty" kind:"plain" max:"1024" doc:"Words that an entry must all contain, in any case."`
	Cursor   string `json:"cursor,omitempty" kind:"plain" max:"64" doc:"From an earlier reply."`
	Headers  bool   `json:"headers,omitempty" doc:"For network: add the headers, with secret ones masked."`
	MaxBytes int    `json:"max_bytes,omitempty" kind:"text_limit" default:"32768" clamp:"1048576"`
}

// ConsoleResult is the result of console.
type ConsoleResult struct {
	Entries   []ConsoleEntry `json:"entries"`
	Cursor    string         `json:"cursor" doc:"Pass it to get only what came later."`
	Dropped   int            `json:"dropped,omitempty" doc:"How many entries left the buffer before they were read."`
	Truncated bool           `json:"truncated,omitempty" doc:"More entries wait at the cursor."`
}

// A ConsoleEntry is one message or uncaught exception of a page.
type ConsoleEntry struct {
	AtUnixMS  int64  `json:"at_unix_ms"`
	Level     string `json:"level" doc:"debug, log, info, warning or error."`
	Source    string `json:"source,omitempty" doc:"console, exception or browser."`
	Text      string `json:"text" cap:"max_bytes" cut:"truncated"`
	URL       string `json:"url,omitempty" cap:"url"`
	Line      int    `json:"line,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
}

// NetworkResult is the result of network.
type NetworkResult struct {
	Entries   []NetworkEntry `json:"entries" kind:"private"`
	Pending   []NetworkEntry `json:"pending,omitempty" kind:"private" doc:"Unanswered so far. Each comes among the entries later."`
	Cursor    string         `json:"cursor" doc:"Pass it to get only what came later."`
	Dropped   int            `json:"dropped,omitempty" doc:"How many entries left the buffer before they were read."`
	Truncated bool           `json:"truncated,omitempty" doc:"More entries wait at the cursor."`
}

// A NetworkEntry is one request of a page.
type NetworkEntry struct {
	AtUnixMS   int64  `json:"at_unix_ms"`
	Method     string `json:"method"`
	URL        string `json:"url" cap:"url"`
	Type       string `json:"type"`
	Status     int    `json:"status,omitempty"`
	Error      string `json:"error,omitempty"`
	DurationMS int64  `json:"duration_ms,omitempty" doc:"Until the response's headers came."`
	Withheld   bool   `json:"withheld,omitempty" doc:"It went to a site that the session may not read. The URL is only its origin."`

	RequestHeaders  map[string]string `json:"request_headers,omitempty" cap:"max_bytes"`
	ResponseHeaders map[string]string `json:"response_headers,omitempty" cap:"max_bytes"`
}

func (r *ConsoleResult) describe(w *lines) {
	for _, entry := range r.Entries {
		line := fmt.Sprintf("%s %q", entry.Level, entry.Text)
		if entry.Truncated {
			line += " (cut)"
		}
		if entry.URL != "" {
			line += fmt.Sprintf(" at %q", entry.URL)
		}
		if entry.Line > 0 {
			line += fmt.Sprintf(" line %d", entry.Line)
		}
		w.block(line)
	}
	w.logEnd(len(r.Entries), r.Dropped, r.Truncated, r.Cursor)
}

func (r *NetworkResult) describe(w *lines) {
	for _, entry := range r.Entries {
		outcome := fmt.Sprintf("%d in %d ms", entry.Status, entry.DurationMS)
		if entry.Error != "" {
			outcome = fmt.Sprintf("failed: %q", entry.Error)
		} else if entry.Withheld {
			outcome = "withheld"
		}
		w.request(entry, outcome)
	}
	for _, entry := range r.Pending {
		w.request(entry, "pending")
	}
	w.logEnd(len(r.Entries)+len(r.Pending), r.Dropped, r.Truncated, r.Cursor)
}

func (w *lines) request(entry NetworkEntry, outcome string) {
	w.add("%s %q %s %s", entry.Method, entry.URL, entry.Type, outcome)
	headers := func(mark string, values map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			w.add("  %s %s: %q", mark, name, values[name])
		}
	}
	headers(">", entry.RequestHeaders)
	headers("<", entry.ResponseHeaders)
}

func (w *lines) logEnd(shown, dropped int, more bool, cursor string) {
	w.addIf(shown == 0, "(nothing)")
	w.addIf(dropped > 0, "Older entries that were dropped unread: %d", dropped)
	w.addIf(more, "More follows at the cursor %s", cursor)
	w.addIf(!more, "Later entries will be at the cursor %s", cursor)
}
