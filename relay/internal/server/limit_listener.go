package server

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	maxConnections = 512
	// provingTime is how long a new connection is safe from being closed for a newer one.
	provingTime  = 250 * time.Millisecond
	writeTimeout = 30 * time.Second
)

// A limitListener is a listener with a bounded number of connections. When it is
// full, one that serves no proven caller makes room, so that nobody can shut
// others out just by keeping connections open.
type limitListener struct {
	*net.TCPListener
	writeTimeout time.Duration

	mu   sync.Mutex
	open map[*connection]struct{}
}

// A connection's fields are guarded by its listener's lock.
type connection struct {
	*net.TCPConn
	listener *limitListener
	// since is when it opened, or last fell idle.
	since time.Time
	// serving is true during a request with a good credential, and proven ever after.
	serving, proven bool
}

func newLimitListener(listener net.Listener) *limitListener {
	return &limitListener{TCPListener: listener.(*net.TCPListener), writeTimeout: writeTimeout, open: map[*connection]struct{}{}}
}

func (l *limitListener) Accept() (net.Conn, error) {
	socket, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	c := &connection{TCPConn: socket, listener: l}
	for !l.admit(c) {
		time.Sleep(provingTime / 10)
		// This fails only once the listener is closed.
		if err := l.SetDeadline(time.Time{}); err != nil {
			_ = socket.Close()
			return nil, err
		}
	}
	return c, nil
}

func (l *limitListener) admit(c *connection) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.open) >= maxConnections {
		spare := l.evictionCandidate()
		if spare == nil || time.Since(spare.since) < provingTime {
			return false
		}
		delete(l.open, spare)
		_ = spare.TCPConn.Close()
	}
	c.since, l.open[c] = time.Now(), struct{}{}
	return true
}

// evictionCandidate prefers unproven connections, as a client whose idle connection closes may just be sending on it.
func (l *limitListener) evictionCandidate() *connection {
	var oldest, oldestUnproven *connection
	unproven := 0
	for c := range l.open {
		if c.serving {
			continue
		}
		if oldest == nil || c.since.Before(oldest.since) {
			oldest = c
		}
		if !c.proven {
			unproven++
			if oldestUnproven == nil || c.since.Before(oldestUnproven.since) {
				oldestUnproven = c
			}
		}
	}
	// A few unproven ones are just the newest clients.
	if unproven > maxConnections/8 {
		return oldestUnproven
	}
	return oldest
}

// Write gives up on a client that does not read.
func (c *connection) Write(data []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(c.listener.writeTimeout))
	return c.TCPConn.Write(data)
}

func (c *connection) Close() error {
	c.listener.mu.Lock()
	delete(c.listener.open, c)
	c.listener.mu.Unlock()
	return c.TCPConn.Close()
}

func (c *connection) markIdle() {
	c.listener.mu.Lock()
	defer c.listener.mu.Unlock()
	c.serving = false
	// An unproven connection must not stay young by asking again and again.
	if c.proven {
		c.since = time.Now()
	}
}

type connectionKey struct{}

func withConnection(ctx context.Context, c net.Conn) context.Context {
	return context.WithValue(ctx, connectionKey{}, c)
}

// keepOpen is for a request whose credential has passed.
func keepOpen(r *http.Request) {
	c, ok := r.Context().Value(connectionKey{}).(*connection)
	if !ok {
		return
	}
	c.listener.mu.Lock()
	defer c.listener.mu.Unlock()
	c.serving, c.proven = true, true
}
