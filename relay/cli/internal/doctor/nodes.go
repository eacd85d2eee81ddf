package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/relayd/relayd/relay/action"
)

const anyNode = "any"

// checkNATS asks through the daemon, so that it tests the connection that calls use.
func (e *checker) checkNATS(ctx context.Context) (list action.Nodes, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, hopTimeout)
	defer cancel()
	list, err := e.owner.Nodes(ctx)
	if err != nil {
		failure := asFailure(err)
		e.fail(hopNATS, "nats_unreachable", failure.Message,
			strings.TrimSpace(failure.Hint+" The daemon's log has the cause. It reads the node settings only when it starts."))
		return list, false
	}
	e.pass(hopNATS, "connected; nodes that answer: %d", len(list.Nodes))
	return list, true
}

// checkRemoteBrowser opens a tab only in a browser that runs already.
func (e *checker) checkRemoteBrowser(ctx context.Context, list action.Nodes) {
	nodeName, name, _ := strings.Cut(e.Browser, "/")
	shared := false
	for _, node := range list.Nodes {
		for _, browser := range node.Browsers {
			if browser.Name != name || node.Name != nodeName && (nodeName != anyNode || name != managedName) {
				continue
			}
			if shared = true; browser.Connected {
				e.pass(hopBrowser, "%s is connected to %s", name, node.Name)
				e.checkRoundTrip(ctx, node.Name+"/"+name)
				return
			}
		}
	}
	switch {
	case !shared:
		e.fail(hopBrowser, "unknown_browser", fmt.Sprintf("no node that answers shares %q", e.Browser),
			"See the names with `relayd nodes`, and check node.share on that machine.")
	case name == managedName:
		e.note(hopBrowser, Warning, "managed_idle", e.Browser+" is not running, and doctor starts nothing",
			"Try it with `relayd tabs --browser "+e.Browser+"`.")
	default:
		e.fail(hopBrowser, "not_connected", e.Browser+" is shared, but not connected", "Run `relayd doctor` on that machine.")
	}
}
