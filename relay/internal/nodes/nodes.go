// Package nodes lets sessions use the browsers of other machines, and other
// machines use the browsers that this one shares.
package nodes

import (
	"context"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/relayd/relayd/allowlist"
	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/audit"
	"github.com/relayd/relayd/relay/internal/broadcast"
	"github.com/relayd/relayd/relay/internal/browsers"
	"github.com/relayd/relayd/relay/internal/lifecycle"
	"github.com/relayd/relayd/relay/internal/nodes/remote"
	"github.com/relayd/relayd/relay/internal/pipeline"
	"github.com/relayd/relayd/relay/internal/stream"
)

// An Offer is what this daemon gives to the others.
type Offer struct {
	Name string
	// Share names the browsers that callers may use.
	Share []string
	// Scopes are the most that a caller may have; none means read, navigate and act.
	Scopes []action.Scope
	// MaxSessions bounds the sessions of callers; zero means 16.
	MaxSessions int
}

// A Transport connects a host to the network.
type Transport func(remote.Host) (remote.Network, error)

// Nodes refuses whatever needs another machine until Join. Its exported fields are set before its first use.
type Nodes struct {
	Store     *pairing.Store
	Browsers  *browsers.Registry
	Pipeline  *pipeline.Pipeline
	Streams   *stream.Registry
	Audit     *audit.Log
	Life      *lifecycle.Life
	Changes   *broadcast.Signal
	Allowlist allowlist.List

	network    remote.Network
	host       *host
	placing    singleflight.Group // by session key
	placements sync.Map           // a set of placement
}

func notJoined(code action.Code) error {
	return action.Errorf(code, "this daemon reaches no other machines, since node.url is not set").
		WithHint("Set node.url and node.name in config.toml, and restart relayd.")
}

// List gives the daemons on the network.
func (n *Nodes) List(ctx context.Context) (action.Nodes, error) {
	if n.network == nil {
		return action.Nodes{}, notJoined(action.CodeValidation)
	}
	nodes, err := n.network.Nodes(ctx)
	return action.Nodes{Nodes: append([]action.Node{}, nodes...)}, err
}

// Join lets the daemon call others, and be called.
func (n *Nodes) Join(offer Offer, connect Transport) error {
	h := newHost(n, offer)
	network, err := connect(h)
	if err != nil {
		return err
	}
	n.host, n.network = h, network
	for _, session := range n.Store.Sessions() {
		if node := session.NodeName(); node != "" {
			n.placements.Store(placement{node, session.ID, session.Key}, true)
		}
	}
	n.Life.Workers.Go(n.releasePlacements)
	return nil
}

// Leave waits for the guests' calls, which end with the daemon's life.
func (n *Nodes) Leave() {
	if n.network != nil {
		n.host.busy.Lock()
		n.host.busy.Unlock() //nolint:staticcheck // It only waits; later calls see that the daemon is stopping.
		n.network.Close()
	}
}
