package chromium

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

var errClosed = errors.New("the browser has closed")

// Call sends one DevTools command and decodes its reply into result. An empty
// sessionID addresses the browser itself. Both params and result may be nil.
func (b *Browser) Call(ctx context.Context, sessionID, method string, params, result any) error {
	raw, err := b.conn.call(ctx, command{SessionID: sessionID, Method: method, Params: params})
	if err == nil && result != nil {
		err = json.Unmarshal(raw, result)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return nil
}

// OnEvent adds a handler for DevTools events. Handlers run one at a time, in
// the order of the events, and may use Call.
func (b *Browser) OnEvent(handle func(sessionID, method string, params json.RawMessage)) {
	b.conn.mu.Lock()
	defer b.conn.mu.Unlock()
	b.conn.handlers = append(b.conn.handlers, handle)
}

type command struct {
	ID        int    `json:"id"`
	SessionID string `json:"sessionId,omitempty"`
	Method    string `json:"method"`
	Params    any    `json:"params,omitempty"`
}

// message is a reply or, without an id, an event.
type message struct {
	ID        int
	SessionID string
	Method    string
	Params    json.RawMessage
	Result    json.RawMessage
	Error     *protocolError
}

type protocolError struct{ Message, Data string }

func (e *protocolError) Error() string {
	if e.Data == "" {
		return e.Message
	}
	return e.Message + ": " + e.Data
}

// conn carries JSON messages, each ended by a zero byte.
type conn struct {
	outbox chan []byte
	closed chan struct{}

	mu          sync.Mutex
	lastID      int
	waiting     map[int]chan message
	handlers    []func(sessionID, method string, params json.RawMessage)
	events      []message
	dispatching bool
}

func newConn(r io.Reader, w io.Writer) *conn {
	c := &conn{outbox: make(chan []byte), closed: make(chan struct{}), waiting: map[int]chan message{}}
	go c.read(r)
	go c.write(w)
	return c
}

func (c *conn) call(ctx context.Context, cmd command) (json.RawMessage, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	reply := make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	cmd.ID = c.lastID
	c.waiting[cmd.ID] = reply
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, cmd.ID)
	}()

	data, err := json.Marshal(cmd)
	if err != nil {
		return nil, err
	}
	data = append(data, 0)
	for outbox := c.outbox; ; {
		select {
		case outbox <- data:
			outbox = nil
		case m := <-reply:
			if m.Error != nil {
				return nil, m.Error
			}
			return m.Result, nil
		case <-c.closed:
			if len(reply) == 0 {
				return nil, errClosed
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// write has a goroutine of its own so that a full pipe cannot block a caller past its deadline.
func (c *conn) write(w io.Writer) {
	for {
		select {
		case data := <-c.outbox:
			// A broken pipe means that the browser is gone, which read reports.
			_, _ = w.Write(data)
		case <-c.closed:
			return
		}
	}
}

func (c *conn) read(r io.Reader) {
	defer close(c.closed)
	in := bufio.NewReader(r)
	for {
		data, err := in.ReadBytes(0)
		if err != nil {
			return
		}
		var m message
		if json.Unmarshal(data[:len(data)-1], &m) != nil {
			return
		}
		c.deliver(m)
	}
}

func (c *conn) deliver(m message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if reply, ok := c.waiting[m.ID]; ok {
		delete(c.waiting, m.ID)
		reply <- m
	} else if m.Method != "" && len(c.handlers) > 0 {
		c.events = append(c.events, m)
		if !c.dispatching {
			c.dispatching = true
			go c.dispatch()
		}
	}
}

// dispatch runs apart from read, which must stay free to deliver replies to a handler's calls.
func (c *conn) dispatch() {
	for {
		c.mu.Lock()
		events, handlers := c.events, c.handlers
		c.events = nil
		c.dispatching = len(events) > 0
		c.mu.Unlock()
		if len(events) == 0 {
			return
		}
		for _, event := range events {
			for _, handle := range handlers {
				handle(event.SessionID, event.Method, event.Params)
			}
		}
	}
}
