package download

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

// parts answers each offset with the result that is listed for it, and with one event.
type parts map[int64]action.DownloadResult

func (p parts) Do(_ context.Context, request action.Request) (*action.Reply, error) {
	part, found := p[request.Payload.(*action.Download).Offset]
	if !found {
		return &action.Reply{Code: action.CodeNoMatch, Error: "the file has changed", Events: make([]action.Event, 1)}, nil
	}
	result, err := json.Marshal(part)
	return &action.Reply{Success: true, Result: result, Events: make([]action.Event, 1)}, err
}

func TestCopyWritesEveryPartOrFails(t *testing.T) {
	part := func(data string, next int64) action.DownloadResult {
		return action.DownloadResult{Bytes: 4, Data: []byte(data), NextOffset: next}
	}
	for name, c := range map[string]struct {
		offset int64
		parts  parts
		want   string
	}{
		"two parts":      {0, parts{0: part("ab", 2), 2: part("cd", 0)}, `"abcd", 2 events, <nil>`},
		"from an offset": {1, parts{1: part("b", 2), 2: part("cd", 0)}, `"bcd", 2 events, <nil>`},
		"an empty file":  {0, parts{0: {}}, `"", 1 events, <nil>`},
		"an early end":   {0, parts{0: part("ab", 0)}, `"ab", 1 events, the download stopped at 2 of 4 bytes`},
		"a gap":          {0, parts{0: part("ab", 3)}, `"ab", 1 events, the download stopped at 2 of 4 bytes`},
		"no progress":    {0, parts{0: part("ab", 2), 2: part("", 2)}, `"ab", 2 events, the download stopped at 2 of 4 bytes`},
		"a failed part":  {0, parts{0: part("ab", 2)}, `"ab", 2 events, the file has changed`},
	} {
		request := action.Request{Payload: &action.Download{Offset: c.offset}}
		reply, _ := c.parts.Do(t.Context(), request)
		var written strings.Builder
		_, err := Copy(t.Context(), &written, c.parts, request, reply)
		if got := fmt.Sprintf("%q, %d events, %v", &written, len(reply.Events), err); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
