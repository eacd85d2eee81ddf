package relay

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
)

const (
	// maxOpenRequests is above maxCallsInFlight, so that a busy MCP client can still cancel.
	maxOpenRequests = 2 * maxCallsInFlight
	// Bodies above maxOtherBodyBytes share this room until they are answered.
	maxBodyBytesOfSession = 2 * maxActionBodyBytes
	maxBodyBytesOfDaemon  = 4 * maxActionBodyBytes
)

// An intake is what one request of an agent holds, from its first byte to the last of its reply.
type intake struct {
	http.ResponseWriter
	daemon  *Daemon
	request *http.Request
	budget  *budget
	bytes   int64
}

func (in *intake) release() {
	if in.budget != nil {
		in.budget.requests.Add(-1)
		in.budget.bodyBytes.Add(-in.bytes)
		in.daemon.bodyBytes.Add(-in.bytes)
	}
}

// read gives the body, if the session and the daemon have room for it.
func (in *intake) read(session pairing.Session) ([]byte, error) {
	in.budget = in.daemon.budgetOf(session)
	if in.budget.requests.Add(1) > maxOpenRequests {
		return nil, action.Errorf(action.CodeRateLimited, "the session has %d requests open", maxOpenRequests).
			WithHint("Read the replies to earlier ones.")
	}
	keepOpen(in.request)
	return readBytes(in.ResponseWriter, in.request, maxActionBodyBytes, in.reserve)
}

func (in *intake) reserve(size int64) error {
	ofSession, ofDaemon := in.budget.bodyBytes.Add(size), in.daemon.bodyBytes.Add(size)
	if ofSession <= maxBodyBytesOfSession && ofDaemon <= maxBodyBytesOfDaemon {
		in.bytes = size
		return nil
	}
	in.budget.bodyBytes.Add(-size)
	in.daemon.bodyBytes.Add(-size)
	// A client that is cut off while it sends may never see the refusal.
	_, _ = io.CopyN(io.Discard, in.request.Body, size)
	return action.Errorf(action.CodeRateLimited, "too many large requests are under way").WithHint("Send it again when one has ended.")
}

// Write counts a reply against the session for as long as the client leaves it unread. It follows read.
func (in *intake) Write(reply []byte) (int, error) {
	release := in.budget.holdReply(reply)
	defer release()
	return in.ResponseWriter.Write(reply)
}

// Unwrap lets a handler flush.
func (in *intake) Unwrap() http.ResponseWriter { return in.ResponseWriter }

// checkForwardedBody bounds what another package's decoder will make of a body.
func checkForwardedBody(body []byte) error {
	if err := action.CheckShape(body); err != nil {
		return err
	}
	// Early revisions of MCP take a list of messages, and work on all of them at once.
	var messages []json.RawMessage
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) && json.Unmarshal(body, &messages) == nil && len(messages) > maxCallsInFlight {
		return action.Errorf(action.CodeValidation, "the body is a list of more than %d messages", maxCallsInFlight).WithHint("Send fewer at a time.")
	}
	return nil
}
