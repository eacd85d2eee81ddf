package natsnet

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/relayd/relayd/relay/action"
)

// A peer is what is known of a node that has been heard from, or waited for.
type peer struct {
	lost bool
	// ahead is its clock less this one, in milliseconds.
	ahead int64
}

// An arrival is a node's frame, or the reason why there is none.
type arrival struct {
	frame
	node string
	err  error
}

// An outgoing is a call that this daemon makes.
type outgoing struct {
	id, node string
	arrivals chan arrival
	// link ends when the server is lost.
	link context.Context
	cut  context.CancelFunc
}

var (
	errAbsent = errors.New("is not connected")
	errSilent = errors.New("does not answer")
	errCut    = errors.New("is out of reach, since the connection to the NATS server has ended")
	errBroken = errors.New("sent a malformed reply")
)

// receive takes every message in this daemon's inbox, and must not wait.
func (m *member) receive(msg *nats.Msg) {
	tokens := strings.Split(msg.Subject, ".")
	got := arrival{node: tokens[2]}
	if len(msg.Data) == 0 && msg.Header.Get("Status") == "503" {
		got.err = errAbsent
	} else if got.frame, got.err = decodeFrame(msg.Data); got.err != nil {
		got.err = errBroken
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if got.err == nil {
		m.peers[got.node] = peer{ahead: got.Now - time.Now().UnixMilli()}
	} else {
		delete(m.peers, got.node)
	}
	call := m.pending[tokens[3]]
	if call == nil || (call.node != anyNode && call.node != got.node) {
		return
	}
	// Signs of life must leave room for the reply.
	if got.Kind != kindWorking || len(call.arrivals) == 0 {
		select {
		case call.arrivals <- got:
		default:
		}
	}
}

// open begins a call, if this daemon can make one now. The function ends it.
func (m *member) open(ctx context.Context, node string, backlog int) (*outgoing, func(), *action.Error) {
	select {
	case <-m.ready:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return nil, nil, unavailable("the call was given up before it was sent")
	}
	if m.outranked() {
		return nil, nil, unavailable("another daemon has joined as %s", m.name).WithHint("Give each daemon its own node.name.")
	}
	connected := m.conn.Load() != nil && m.conn.Load().IsConnected()
	m.mu.Lock()
	defer m.mu.Unlock()
	if !connected {
		return nil, nil, unavailable("the NATS server cannot be reached: %s", cmp.Or(m.problem, "there is no connection"))
	}
	call := &outgoing{id: rand.Text(), node: node, arrivals: make(chan arrival, backlog)}
	call.link, call.cut = context.WithCancel(m.life)
	m.pending[call.id] = call
	return call, func() {
		call.cut()
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.pending, call.id)
	}, nil
}

func (m *member) send(node, op, id string, f frame) error {
	return m.conn.Load().PublishRequest(subject(node, m.name, op), inbox(m.name, node, id), f.encode())
}

func (m *member) peer(node string) (peer, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	p, known := m.peers[node]
	return p, known
}

// step sends a frame and waits for the node's next one, for as long as the node shows signs of life.
func (m *member) step(ctx context.Context, call *outgoing, op string, f frame) (frame, error) {
	if call.link.Err() != nil || m.send(call.node, op, call.id, f) != nil {
		return frame{}, errCut
	}
	for {
		var got arrival
		select {
		case got = <-call.arrivals:
		case <-ctx.Done():
			got.err = fmt.Errorf("had not answered when the call was given up (%w)", ctx.Err())
		case <-call.link.Done():
			got.err = errCut
		case <-time.After(m.patience):
			got.err = errSilent
		}
		if got.node == "" && len(call.arrivals) > 0 {
			got = <-call.arrivals // an answer that has arrived counts, whatever else has happened
		}
		m.mu.Lock()
		if got.err == nil {
			call.node = got.node // a call to any node stays with the first that answers
		} else if errors.Is(got.err, errSilent) && call.node != anyNode {
			m.peers[call.node] = peer{lost: true}
		}
		m.mu.Unlock()
		if got.err != nil || got.Kind != kindWorking {
			return got.frame, got.err
		}
	}
}

// exchange makes one call, and names the node that answered.
func (m *member) exchange(ctx context.Context, node, op string, q question, request []byte) (answer, string, *action.Error) {
	if !validName(node) && (node != anyNode || op != opPlace) {
		return answer{}, "", action.Errorf(action.CodeValidation, "%q is not a node's name", node).WithHint("`relayd nodes` lists them.")
	}
	body := q.encode(request)
	if len(body) > maxRequest {
		return answer{}, "", tooLarge()
	}
	call, done, refusal := m.open(ctx, node, 4)
	if refusal != nil {
		return answer{}, "", refusal
	}
	defer done()
	var a answer
	f, sent, err := m.upload(ctx, call, op, body, time.Duration(q.TimeoutMS)*time.Millisecond)
	if err == nil {
		a, err = m.download(ctx, call, f)
	}
	if err == nil {
		return a, call.node, a.Error
	}
	if call.node != anyNode && !errors.Is(err, errAbsent) {
		_ = m.send(call.node, opCancel, call.id, frame{}) // the node's own limits end it otherwise
	}
	if sent {
		return a, call.node, unknown("the node %s %v", call.node, err)
	}
	return a, call.node, unavailable("the node %s %v", call.node, err)
}

// upload gives the reply's first frame. Unless sent is true, the call has not run.
func (m *member) upload(ctx context.Context, call *outgoing, op string, body []byte, timeout time.Duration) (f frame, sent bool, err error) {
	acts, window := op == opDo, m.patience
	if timeout > 0 {
		window = min(window, timeout)
	}
	if p, known := m.peer(call.node); p.lost {
		return f, false, errSilent
	} else if acts && !known {
		// The first contact learns the node's clock, so that the two need not agree.
		if _, err := m.step(ctx, call, opPing, frame{}); err != nil {
			return f, false, err
		}
	}
	for offset := 0; ; op = opPart {
		part := partOf(m.conn.Load(), body, offset)
		offset = part.end()
		last := offset == len(body)
		if last && acts {
			p, _ := m.peer(call.node)
			part.StartBy = time.Now().Add(window).UnixMilli() + p.ahead
		}
		if last && timeout > 0 {
			// The node's own report of a timeout says more, so it gets time to arrive.
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, timeout+m.pulse)
			defer cancel()
		}
		if f, err = m.step(ctx, call, op, part); err != nil || last || f.Kind != kindMore {
			return f, last && !errors.Is(err, errAbsent), err
		}
	}
}

func (m *member) download(ctx context.Context, call *outgoing, f frame) (a answer, err error) {
	size := f.Size
	if len(f.part) < size {
		if size > maxReply || !m.receivedBytes.take(call.node, size) {
			return a, fmt.Errorf("has a reply of %d bytes, for which there is no room", size)
		}
		defer m.receivedBytes.give(call.node, size)
	}
	body := make([]byte, 0, size)
	for {
		if f.Kind != kindReply || f.Size != size || f.Offset != len(body) || len(f.part) == 0 {
			return a, errors.New("broke off its reply")
		}
		if body = append(body, f.part...); len(body) == size {
			break
		}
		if f, err = m.step(ctx, call, opMore, frame{}); err != nil {
			return a, err
		}
	}
	if json.Unmarshal(body, &a) != nil {
		return answer{}, errBroken
	}
	return a, nil
}
