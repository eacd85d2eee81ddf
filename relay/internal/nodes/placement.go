package nodes

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/relayd/relayd/allowlist"
	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/browsers"
	"github.com/relayd/relayd/relay/internal/nodes/remote"
)

const (
	// placementTimeout bounds finding a node, and placing a session on it.
	placementTimeout = 15 * time.Second
)

var (
	nodeNameShape    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w-]{1,64}$`) })
	browserNameShape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pM\p{Nd}._-]+$`) })
)

// A placement is one of this daemon's sessions that a node may have.
type placement struct{ node, id, key string }

// Choose checks a name of the form NODE/BROWSER. It does not ask the node, which may be asleep when a key is minted.
func (n *Nodes) Choose(asked string) (string, error) {
	node, browser, _ := strings.Cut(asked, "/")
	node, browser = strings.TrimSpace(node), strings.TrimSpace(browser)
	switch {
	case !nodeNameShape().MatchString(node) || !browserNameShape().MatchString(browser):
		return "", action.Errorf(action.CodeValidation, "%q is not of the form NODE/BROWSER", asked).
			WithHint("Write it like laptop/chrome, or any/managed. `relayd nodes` lists what there is.")
	case node == pairing.AnyNode && browser != browsers.Managed:
		return "", action.Errorf(action.CodeValidation, "only a managed browser can be on any node").WithHint("Use any/managed, or name the node: NODE/%s.", browser)
	case n.network == nil:
		return "", notJoined(action.CodeValidation)
	}
	return node + "/" + browser, nil
}

func (n *Nodes) remoteGrant(session pairing.Session) remote.Grant {
	list := n.Allowlist
	if session.Allow != nil {
		own, _ := allowlist.Parse(strings.Join(session.Allow, "\n")) // a malformed one admits nothing
		list = list.Intersect(own)
	}
	_, browser, _ := strings.Cut(session.Browser, "/")
	return remote.Grant{
		Session: session.Key, Parent: session.ParentKey, Name: session.DisplayName(), Browser: browser,
		Scopes: session.Scopes, Allow: list.Entries(), Strict: session.Strict, Writes: action.WriteMode(session.Writes),
	}
}

// nodeFor names the session's node, and places the session if this is its first use.
func (n *Nodes) nodeFor(ctx context.Context, session pairing.Session) (node string, err error) {
	if n.network == nil {
		return "", notJoined(action.CodeUnavailable)
	}
	if node = session.NodeName(); node == "" {
		placing := n.placing.DoChan(session.Key, func() (any, error) { return n.place(session) })
		select {
		case placed := <-placing:
			if placed.Err != nil {
				return "", placed.Err
			}
			node = placed.Val.(string)
		case <-ctx.Done():
			return "", action.Errorf(action.CodeUnavailable, "the call ended before a node was found").WithHint("Try again.")
		}
	}
	n.placements.Store(placement{node, session.ID, session.Key}, true)
	return node, nil
}

// place serves every first call that waits, so it does not end with one of them.
func (n *Nodes) place(session pairing.Session) (string, error) {
	if now, _ := n.Store.Session(session.ID); now.Key == session.Key && now.Node != "" {
		return now.Node, nil
	}
	ctx, cancel := context.WithTimeout(n.Life, placementTimeout)
	defer cancel()
	node, err := n.network.Place(ctx, n.remoteGrant(session))
	if err != nil {
		return "", boundedRefusal(err)
	}
	if !nodeNameShape().MatchString(node) {
		return "", action.Errorf(action.CodeUnavailable, "a node answered with a name that is not valid").WithHint("Check `relayd nodes`.")
	}
	if err := n.Store.Place(session, node); err != nil {
		n.network.End(node, session.Key)
		return "", err
	}
	return node, nil
}

// Reach says why a run could not use the session's browser now.
func (n *Nodes) Reach(ctx context.Context, session pairing.Session) (node string, err error) {
	ctx, cancel := context.WithTimeout(ctx, placementTimeout)
	defer cancel()
	if node, err = n.nodeFor(ctx, session); err != nil {
		return "", err
	}
	nodes, err := n.network.Nodes(ctx)
	if err != nil {
		return "", err
	}
	_, name, _ := strings.Cut(session.Browser, "/")
	ready := func(b action.Browser) bool { return b.Name == name && (b.Connected || name == browsers.Managed) }
	if !slices.ContainsFunc(nodes, func(other action.Node) bool { return other.Name == node && slices.ContainsFunc(other.Browsers, ready) }) {
		return "", action.Errorf(action.CodeUnavailable, "the browser %q is not connected, or not shared", node+"/"+name).WithHint("`relayd nodes` lists what there is.")
	}
	return node, nil
}

// releasePlacements tells a node when a session has ended, or was given another browser.
func (n *Nodes) releasePlacements() {
	for {
		changed := n.Changes.Next()
		for entry := range n.placements.Range {
			s := entry.(placement)
			if now, _ := n.Store.Session(s.id); now.Key != s.key || now.NodeName() != s.node {
				n.placements.Delete(s)
				n.network.End(s.node, s.key)
			}
		}
		select {
		case <-changed:
		case <-n.Life.Done():
			return
		}
	}
}
