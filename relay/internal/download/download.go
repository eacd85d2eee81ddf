// Package download saves the file that a download action gives: it fetches every
// part, and finds a safe name that is free. The commands and the MCP server share it.
package download

import (
	"context"
	"encoding/json"
	"io"

	"github.com/relayd/relayd/relay/action"
)

// Copy writes the part in reply, which answered request with success, and all the parts
// after it. It adds their events to reply, and returns the file's description without data.
func Copy(ctx context.Context, to io.Writer, doer action.Doer, request action.Request, reply *action.Reply) (file action.DownloadResult, err error) {
	if err := json.Unmarshal(reply.Result, &file); err != nil {
		return file, err
	}
	part, asked := file, *request.Payload.(*action.Download)
	file.Data, file.NextOffset = nil, 0
	for {
		if _, err := to.Write(part.Data); err != nil {
			return file, err
		}
		asked.Offset += int64(len(part.Data))
		if part.NextOffset == 0 && asked.Offset == file.Bytes {
			return file, nil
		}
		if part.NextOffset != asked.Offset || len(part.Data) == 0 {
			return file, action.Errorf(action.CodeNoMatch, "the download stopped at %d of %d bytes", asked.Offset, file.Bytes).WithHint("Download it again.")
		}
		request.Payload = new(asked)
		next, err := doer.Do(ctx, request)
		if err != nil {
			return file, err
		}
		if reply.Events = append(reply.Events, next.Events...); !next.Success {
			return file, next.Err()
		}
		part = action.DownloadResult{}
		if err := json.Unmarshal(next.Result, &part); err != nil {
			return file, err
		}
	}
}
