package natsnet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/relayd/relayd/relay/internal/nodes/remote"
)

// A member is one daemon's place in the network: it calls, and it is called.
type member struct {
	tuning
	name string
	// instance sorts by the time of joining, and tells daemons of one name apart.
	instance string
	host     remote.Host
	log      *slog.Logger

	life    context.Context
	leave   context.CancelFunc
	workers sync.WaitGroup
	// ready closes after the first attempt to connect. conn is set by then, or stays nil.
	ready chan struct{}
	conn  atomic.Pointer[nats.Conn]

	servedCalls, servedBytes, receivedBytes *quota
	offer                                   offer

	mu        sync.Mutex
	problem   string    // the connection's last fault
	elderSeen time.Time // when an older daemon last claimed this name
	lastEcho  time.Time
	pending   map[string]*outgoing
	peers     map[string]peer
	running   map[callKey]*incoming
	guests    map[guestKey]absence
}

// Join returns at once. It connects in the background, and again whenever the server is lost.
func (c Config) Join(host remote.Host) (remote.Network, error) {
	m, err := c.join(host, standard)
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (c Config) join(host remote.Host, t tuning) (*member, error) {
	list, options, err := c.options()
	if err != nil {
		return nil, err
	}
	m := &member{
		tuning: t, name: c.Name, host: host, log: cmp.Or(c.Logger, slog.New(slog.DiscardHandler)),
		instance:    fmt.Sprintf("%020d-%s", time.Now().UnixNano(), rand.Text()),
		ready:       make(chan struct{}),
		servedCalls: newQuota(t.calls), servedBytes: newQuota(t.bytes), receivedBytes: newQuota(t.bytes),
		pending: map[string]*outgoing{}, peers: map[string]peer{},
		running: map[callKey]*incoming{}, guests: map[guestKey]absence{},
	}
	m.life, m.leave = context.WithCancel(context.Background())
	m.spawn(func() {
		err := m.connect(list, options)
		close(m.ready)
		if err != nil {
			m.report(err)
			return
		}
		m.maintain(func() error { return m.connect(list, options) })
	})
	return m, nil
}

func (m *member) connect(list servers, options []nats.Option) error {
	conn, err := nats.Connect(strings.Join(list.urls, ","), append(options,
		nats.Name("relayd "+m.name),
		nats.SetCustomDialer(dialer{m, list}), nats.SkipHostLookup(), nats.Timeout(m.patience),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(m.pulse/2), nats.ReconnectJitter(m.pulse/2, m.pulse/2),
		nats.ReconnectBufSize(-1), // a call kept for later would run after it was given up
		nats.PingInterval(m.patience/2), nats.MaxPingsOutstanding(2), nats.FlusherTimeout(m.patience),
		nats.ConnectHandler(m.connected), nats.ReconnectHandler(m.connected),
		nats.DisconnectErrHandler(m.disconnected),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { m.report(err) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { m.report(err) }),
	)...)
	if err != nil {
		return err
	}
	_, inboxErr := conn.Subscribe(inbox(m.name, "*", "*"), m.receive)
	_, claimErr := conn.Subscribe(subject(m.name, m.name, opClaim), m.hearClaim)
	m.moveTo(conn)
	if err := errors.Join(inboxErr, claimErr); err != nil {
		conn.Close()
		m.report(err)
	}
	m.updateOffer()
	m.claim()
	return nil
}

type dialer struct {
	member  *member
	servers servers
}

func (d dialer) Dial(network, address string) (net.Conn, error) {
	guarded := net.Dialer{
		Timeout: d.member.patience,
		Control: func(_, resolved string, _ syscall.RawConn) error { return d.servers.mayDial(resolved) },
	}
	return guarded.DialContext(d.member.life, network, address)
}

func (m *member) connected(conn *nats.Conn) {
	m.log.Info("joined the NATS server", "name", m.name, "server", conn.ConnectedUrlRedacted())
	m.mu.Lock()
	m.problem = ""
	clear(m.peers)
	clear(m.guests) // callers get their full time to come back
	m.mu.Unlock()
	<-m.ready
	m.claim()
}

func (m *member) disconnected(conn *nats.Conn, err error) {
	m.report(cmp.Or(err, conn.LastError()))
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, call := range m.pending {
		call.cut()
	}
}

// report logs a fault once, however often it repeats.
func (m *member) report(err error) {
	if err == nil || m.life.Err() != nil {
		return
	}
	m.mu.Lock()
	repeat := m.problem == err.Error()
	m.problem = err.Error()
	m.mu.Unlock()
	if !repeat {
		m.log.Warn("a fault of the connection to the NATS server", "error", err)
	}
}

// spawn runs work that Close waits for, unless Close has begun.
func (m *member) spawn(work func()) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.life.Err() != nil {
		return false
	}
	m.workers.Go(work)
	return true
}

func (m *member) Close() {
	m.mu.Lock()
	m.leave()
	m.mu.Unlock()
	m.workers.Wait()
	if m.conn.Load() != nil {
		m.updateOffer()
		m.conn.Load().Close()
	}
}
