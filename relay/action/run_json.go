package action

import "encoding/json"

// MarshalJSON writes the fields that a client may count on for the type, even when they are empty.
func (m RunMessage) MarshalJSON() ([]byte, error) {
	type sparse RunMessage
	switch {
	case m.Type == "status" && m.Status != "registered":
		return json.Marshal(struct {
			sparse
			SessionID string `json:"session_id"`
			Message   string `json:"message"`
		}{sparse(m), m.SessionID, m.Message})
	case m.Type == "observation":
		return json.Marshal(struct {
			sparse
			StepNumber int    `json:"step_number"`
			URL        string `json:"url"`
			Title      string `json:"title"`
		}{sparse(m), m.StepNumber, m.URL, m.Title})
	case m.Type == "action":
		return json.Marshal(struct {
			sparse
			Action  string `json:"action"`
			Thought string `json:"thought"`
			Done    bool   `json:"done"`
			Error   string `json:"error"`
		}{sparse(m), m.Action, m.Thought, m.Done, m.Error})
	}
	return json.Marshal(sparse(m))
}

// The codes with which the daemon turns a run away for want of a browser.
const (
	CodeNoExtension    Code = "NO_EXTENSION"
	CodeExtensionInUse Code = "EXTENSION_IN_USE"
)
