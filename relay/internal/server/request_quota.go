package server

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/jsonshape"
	"github.com/relayd/relayd/relay/internal/quota"
)

const (
	// maxOpenRequests is above quota.MaxCalls, so that a busy MCP client can still cancel.
	maxOpenRequests = 2 * quota.MaxCalls
	// Bodies above maxOtherBodyBytes share this room until they are answered.
	maxBodyBytesOfSession = 2 * maxActionBodyBytes
	maxBodyBytesOfDaemon  = 4 * maxActionBodyBytes
)

// A requestQuota is what one request of an agent uses, from its first byte to the last of its reply.
type requestQuota struct {
	http.ResponseWriter
	server  *Server
	request *http.Request
	quota   *quota.Quota
	bytes   int64
}

func (q *requestQuota) release() {
	if q.quota != nil {
		q.quota.Requests.Add(-1)
		q.quota.BodyBytes.Add(-q.bytes)
		q.server.BodyBytes.Add(-q.bytes)
	}
}

// read gives the body, if the session and the daemon have room for it.
func (q *requestQuota) read(session pairing.Session) ([]byte, error) {
	q.quota = q.server.Quotas.Of(session)
	if q.quota.Requests.Add(1) > maxOpenRequests {
		return nil, action.Errorf(action.CodeRateLimited, "the session has %d requests open", maxOpenRequests).
			WithHint("Read the replies to earlier ones.")
	}
	keepOpen(q.request)
	return readBytes(q.ResponseWriter, q.request, maxActionBodyBytes, q.reserve)
}

func (q *requestQuota) reserve(size int64) error {
	ofSession, ofDaemon := q.quota.BodyBytes.Add(size), q.server.BodyBytes.Add(size)
	if ofSession <= maxBodyBytesOfSession && ofDaemon <= maxBodyBytesOfDaemon {
		q.bytes = size
		return nil
	}
	q.quota.BodyBytes.Add(-size)
	q.server.BodyBytes.Add(-size)
	// A client that is cut off while it sends may never see the refusal.
	_, _ = io.CopyN(io.Discard, q.request.Body, size)
	return action.Errorf(action.CodeRateLimited, "too many large requests are under way").WithHint("Send it again when one has ended.")
}

// Write counts a reply against the session for as long as the client leaves it unread. It follows read.
func (q *requestQuota) Write(reply []byte) (int, error) {
	release := q.quota.CountReply(reply)
	defer release()
	return q.ResponseWriter.Write(reply)
}

// Unwrap lets a handler flush.
func (q *requestQuota) Unwrap() http.ResponseWriter { return q.ResponseWriter }

// checkForwardedBody bounds what another package's decoder will make of a body.
func checkForwardedBody(body []byte) error {
	if fault := jsonshape.Check(body); fault != nil {
		return action.Errorf(action.CodeValidation, "%s", fault.Cause).WithHint("%s", fault.Hint)
	}
	// Early revisions of MCP take a list of messages, and work on all of them at once.
	var messages []json.RawMessage
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) && json.Unmarshal(body, &messages) == nil && len(messages) > quota.MaxCalls {
		return action.Errorf(action.CodeValidation, "the body is a list of more than %d messages", quota.MaxCalls).WithHint("Send fewer at a time.")
	}
	return nil
}
