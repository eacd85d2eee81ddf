package natsnet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/relayd/relayd/relay/action"
)

type callKey struct{ caller, id string }

// An incoming is a call that this node serves.
type incoming struct {
	route
	frames chan frame
	cancel context.CancelFunc
}

// serve takes every message for this node, and must not wait.
func (m *member) serve(subject, reply string, data []byte) {
	r, ok := parseRoute(subject, reply)
	if !ok {
		return
	}
	f, err := decodeFrame(data)
	if err != nil {
		m.answerAtOnce(r, malformed(err))
		return
	}
	m.mu.Lock()
	call := m.running[callKey{r.caller, r.id}]
	m.mu.Unlock()
	switch r.op {
	case opPing:
		m.answerAtOnce(r, answer{})
	case opCancel:
		if call != nil {
			call.cancel()
		}
	case opPart, opMore:
		if call == nil {
			m.answerAtOnce(r, answer{Error: unknown("the node %s no longer knows the call", m.name)})
			return
		}
		select {
		case call.frames <- f:
		default: // it was not asked for
		}
	case opDo, opNext, opPlace, opDescribe, opAlive, opEnd:
		if call == nil {
			m.begin(r, f)
		}
	default:
		m.answerAtOnce(r, malformed("its operation is unknown"))
	}
}

func (m *member) respond(r route, f frame) error {
	f.Now = time.Now().UnixMilli()
	return m.conn.Load().Publish(inbox(r.caller, m.name, r.id), f.encode())
}

// answerAtOnce takes an answer that is short enough for one frame. If it is lost, the caller notices the silence.
func (m *member) answerAtOnce(r route, a answer) {
	body := a.encode()
	_ = m.respond(r, frame{Kind: kindReply, Size: len(body), part: body})
}

func (m *member) busy() answer {
	return answer{Error: action.Errorf(action.CodeRateLimited, "the node %s has too much under way", m.name).
		WithHint("Nothing ran. Try again when earlier calls have ended.")}
}

func tooLarge() *action.Error {
	return action.Errorf(action.CodeTooLarge, "a request to a node can have %d MiB at most", maxRequest>>20).WithHint("Send less at a time.")
}

func (m *member) begin(r route, first frame) {
	if first.Size > maxRequest {
		m.answerAtOnce(r, answer{Error: tooLarge()})
		return
	}
	if !m.servedCalls.take(r.caller, 1) {
		m.answerAtOnce(r, m.busy())
		return
	}
	ctx, cancel := context.WithCancel(m.life)
	call, key := &incoming{r, make(chan frame, 1), cancel}, callKey{r.caller, r.id}
	m.mu.Lock()
	m.running[key] = call
	m.mu.Unlock()
	finish := func() {
		cancel()
		m.mu.Lock()
		delete(m.running, key)
		m.mu.Unlock()
		m.servedCalls.give(r.caller, 1)
	}
	if !m.spawn(func() {
		defer finish()
		m.deliver(ctx, call, m.work(ctx, call, first).encode())
	}) {
		finish()
		m.answerAtOnce(r, answer{Error: unavailable("the node %s is stopping", m.name)})
	}
}

// work collects a call's parts and runs it.
func (m *member) work(ctx context.Context, call *incoming, f frame) answer {
	size := f.Size
	if !m.servedBytes.take(call.caller, size) {
		return m.busy()
	}
	defer m.servedBytes.give(call.caller, size)
	body := make([]byte, 0, size)
	for {
		if f.Size != size || f.Offset != len(body) || len(f.part) == 0 {
			return malformed("its part is empty or out of order")
		}
		if body = append(body, f.part...); len(body) == size {
			break
		}
		var ok bool
		if f, ok = m.ask(ctx, call, frame{Kind: kindMore}); !ok {
			return answer{Error: unavailable("the request did not reach the node %s in full", m.name)}
		}
	}
	if ctx.Err() != nil || (f.StartBy != 0 && time.Now().UnixMilli() > f.StartBy) {
		return answer{Error: unavailable("the call reached the node %s too late", m.name)}
	}
	done := make(chan answer, 1)
	go func() { done <- m.run(ctx, call.route, body) }()
	pulse := time.NewTicker(m.pulse)
	defer pulse.Stop()
	for {
		select {
		case a := <-done:
			return a
		case <-pulse.C:
			if m.respond(call.route, frame{Kind: kindWorking}) != nil {
				call.cancel() // the caller is about to give up, and cannot say so
			}
		}
	}
}

// ask sends a frame and waits for the caller's next one.
func (m *member) ask(ctx context.Context, call *incoming, f frame) (frame, bool) {
	if m.respond(call.route, f) != nil {
		return frame{}, false
	}
	select {
	case next := <-call.frames:
		return next, true
	case <-ctx.Done():
	case <-time.After(m.patience):
	}
	return frame{}, false
}

// deliver sends each part when the caller asks for it.
func (m *member) deliver(ctx context.Context, call *incoming, body []byte) {
	if len(partOf(m.conn.Load(), body, 0).part) < len(body) {
		if len(body) > maxReply || !m.servedBytes.take(call.caller, len(body)) {
			m.answerAtOnce(call.route, answer{Error: unknown("the node %s has no room to send a reply of %d bytes", m.name, len(body))})
			return
		}
		defer m.servedBytes.give(call.caller, len(body))
	}
	for offset := 0; ; {
		f := partOf(m.conn.Load(), body, offset)
		f.Kind = kindReply
		if offset = f.end(); offset == len(body) {
			_ = m.respond(call.route, f) // if it is lost, the caller notices the silence
			return
		}
		if _, ok := m.ask(ctx, call, f); !ok {
			return
		}
	}
}

func (m *member) run(ctx context.Context, r route, body []byte) (a answer) {
	var q question
	line, request, _ := bytes.Cut(body, []byte("\n"))
	err := json.Unmarshal(line, &q)
	if err != nil {
		return malformed("its body does not begin with a call's JSON")
	}
	if q.GatedGrant != nil {
		q.Grant = *q.GatedGrant
	}
	if q.TimeoutMS > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(q.TimeoutMS)*time.Millisecond)
		defer cancel()
	}
	switch r.op {
	case opDo:
		m.touch(r.caller, q.Grant.Session)
		a.Reply, err = m.host.Do(ctx, r.caller, q.Grant, request)
	case opNext:
		return m.nextChunk(ctx, r.caller, q)
	case opPlace:
		err = m.host.Admit(r.caller, q.Grant)
		m.updateOffer() // before the answer, so that the next placement passes a full node by
	case opDescribe:
		a.Node = new(m.host.Describe())
	case opAlive:
		m.keepAlive(r.caller, q.Sessions)
	case opEnd:
		m.host.End(r.caller, q.Session)
		m.updateOffer()
	}
	if err != nil {
		return failure(err)
	}
	return a
}

// nextChunk gives an empty answer after a while, so that no call outlives its caller for long.
func (m *member) nextChunk(ctx context.Context, caller string, q question) answer {
	poll, cancel := context.WithTimeout(ctx, m.poll)
	defer cancel()
	switch chunk, err := m.host.Next(poll, caller, q.Session, q.Stream, q.After); {
	case err == nil:
		return answer{Chunk: &chunk}
	case poll.Err() != nil:
		return answer{}
	case errors.Is(err, io.EOF):
		return answer{EOF: true}
	default:
		return failure(err)
	}
}
