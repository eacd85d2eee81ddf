// Package quickjson reads the JSON that carries pictures and whole pages. Each
// is read several times on its way, and encoding/json takes up to twenty times as long.
package quickjson

import (
	"bytes"
	"encoding/json"

	quick "github.com/segmentio/encoding/json"
)

// maxDepth is the limit of encoding/json. The quick decoder has none, and would overflow the stack.
const maxDepth = 10_000

// Unmarshal is [json.Unmarshal], with its errors too.
func Unmarshal(data []byte, into any) error {
	shallow := bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= maxDepth
	if shallow && quick.Unmarshal(data, into) == nil {
		return nil
	}
	return json.Unmarshal(data, into)
}
