package natsnet

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/relayd/relayd/relay/action"
)

// An offer is what a member listens to as a node.
type offer struct {
	mu      sync.Mutex
	service micro.Service
	pool    *nats.Subscription
}

// moveTo takes up a new connection. What was offered on the one before ended with it.
func (m *member) moveTo(conn *nats.Conn) {
	o := &m.offer
	o.mu.Lock()
	defer o.mu.Unlock()
	o.service, o.pool = nil, nil
	m.conn.Store(conn)
}

// updateOffer serves while the name is this daemon's, and stays in the pool while there is room.
func (m *member) updateOffer() {
	o := &m.offer
	o.mu.Lock()
	defer o.mu.Unlock()
	var node action.Node
	serving := m.life.Err() == nil && !m.outranked()
	if serving {
		node = m.host.Describe()
	}
	var err error
	if serving && o.service == nil {
		o.service, err = m.register(node.Version)
	} else if !serving && o.service != nil {
		err, o.service = o.service.Stop(), nil
	}
	m.report(err)

	room := node.Sessions < node.MaxSessions &&
		slices.ContainsFunc(node.Browsers, func(b action.Browser) bool { return b.Name == "managed" })
	if room && o.pool == nil {
		o.pool, err = m.conn.Load().QueueSubscribe(subject(anyNode, "*", opPlace), serviceName, func(msg *nats.Msg) {
			m.serve(msg.Subject, msg.Reply, msg.Data)
		})
		m.report(err)
	} else if !room && o.pool != nil {
		// Draining lets the calls that are on their way get a refusal, and so move on.
		m.report(o.pool.Drain())
		o.pool = nil
	}
}

func (m *member) register(version string) (micro.Service, error) {
	config := micro.Config{
		Name: serviceName, Version: version, Description: "Browsers on " + m.name,
		Metadata: map[string]string{"node": m.name}, QueueGroup: serviceName,
	}
	service, err := micro.AddService(m.conn.Load(), config)
	if errors.Is(err, micro.ErrConfigValidation) {
		config.Version = "0.0.0" // the services API takes only a semantic version
		service, err = micro.AddService(m.conn.Load(), config)
	}
	if err != nil {
		return nil, err
	}
	handler := micro.HandlerFunc(func(r micro.Request) { m.serve(r.Subject(), r.Reply(), r.Data()) })
	// In a queue group, a call reaches one daemon even before two of one name have met.
	if err := errors.Join(
		service.AddEndpoint("calls", handler, micro.WithEndpointSubject(subject(m.name, "*", "*"))),
		service.AddEndpoint("ping", handler, micro.WithEndpointSubject(subject(anyNode, "*", opPing)), micro.WithEndpointQueueGroupDisabled()),
	); err != nil {
		return nil, errors.Join(err, service.Stop())
	}
	return service, nil
}

// claim tells every daemon of this name, this one included, that this one is here.
func (m *member) claim() {
	if m.conn.Load() != nil {
		_ = m.conn.Load().Publish(subject(m.name, m.name, opClaim), []byte(m.instance)) // the next beat repeats it
	}
}

func (m *member) hearClaim(msg *nats.Msg) {
	switch instance := string(msg.Data); {
	case len(instance) != len(m.instance):
	case instance == m.instance:
		m.spawn(m.ageGuests)
	case instance > m.instance:
		m.claim()
	default:
		if !m.outranked() {
			m.log.Error("another daemon has joined under this name, so this one waits: give each its own node.name", "name", m.name)
		}
		m.mu.Lock()
		m.elderSeen = time.Now()
		m.mu.Unlock()
		m.updateOffer()
	}
}

func (m *member) outranked() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return !m.elderSeen.IsZero() && time.Since(m.elderSeen) < m.beat+m.patience
}
