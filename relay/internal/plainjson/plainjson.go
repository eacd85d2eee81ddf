// Package plainjson writes JSON that leaves <, > and & as they are. The standard encoder turns each
// into six bytes, which makes a page's markup longer and harder to read.
package plainjson

import (
	"bytes"
	"encoding/json"
	"io"
)

// NewEncoder is json.NewEncoder without HTML escaping.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Marshal is json.Marshal without HTML escaping.
func Marshal(value any) ([]byte, error) {
	var encoded bytes.Buffer
	err := NewEncoder(&encoded).Encode(value)
	return bytes.TrimSuffix(encoded.Bytes(), []byte("\n")), err
}
