package connection

import (
	"fmt"
	"sync"
	"testing"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

// Ten sessions use one link at once, which this package runs under the race detector.
func TestEachAgentStaysInItsOwnTab(t *testing.T) {
	r, s := Headless(t), NewSite(t)
	url := s.Page("<script>document.write(location.search)</script>")
	own := r.OpenTab(t, s.Page("The user's"))
	agents, opened := make([]*Agent, 10), make([]Reply, 10)
	var opening sync.WaitGroup
	for i := range agents {
		agents[i] = r.Agent(t)
		opening.Go(func() { opened[i] = agents[i].Try("open_tab", Obj{"url": fmt.Sprint(url, "?n=", i)}) })
		own.Call(t, "Page.bringToFront", nil, nil)
	}
	opening.Wait()
	for i, a := range agents {
		WantEqual(t, a.VisibleText(), fmt.Sprint("?n=", i))
		WantEqual(t, len(a.Do("list_tabs").List("result.tabs")), 1)
	}
	agents[0].Fails(action.CodeForbidden, "send_page_snapshot", nil, Obj{"tab_id": opened[1].Text("result.opened_tab.tab_id")})

	r.Find(t, url+"?n=3").Close(t)
	var events []any
	Eventually(t, "the closing is reported", func() bool {
		events = agents[3].Do("list_tabs").List("events")
		return events != nil
	})
	WantEqual(t, events, []any{Obj{"tab_id": opened[3].Text("result.opened_tab.tab_id"), "type": "closed"}})
	agents[3].Fails(action.CodeNoTab, "send_page_snapshot")
}
