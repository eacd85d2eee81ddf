package acting

import (
	"fmt"
	"testing"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

func openerPage(s *Site) string {
	s.Serve("/child", `<title>Child title</title>Child text
		<button onclick="opener.postMessage('Signed in', '*'); window.close()">Done</button>`)
	s.Serve("/brief", `<script>opener.postMessage("Came and went", "*"); close()</script>`)
	return s.Page(`<a id=blank href=/child target=_blank rel=opener>Blank</a>
		<button id=tab onclick="window.open('/child')">Tab</button>
		<button id=sized onclick="window.open('http://c.test:PORT/child', '', 'width=400,height=300')">Window</button>
		<button id=brief onclick="window.open('/brief')">Brief</button>
		<p id=out></p><script>let n = 0; onmessage = e => out.textContent = e.data + " " + ++n</script>`)
}

func TestANewTabJoinsTheSessionWithItsOpener(t *testing.T) {
	s, a := NewSite(t), Headed(t).Agent(t)
	opener := a.Open(openerPage(s))
	for i, id := range []string{"#blank", "#tab", "#sized"} {
		clicked := a.Do("click", Obj{"selector": id})
		WantIn(t, clicked.Text("result.popup.url"), "/child")
		child := Obj{"tab_id": clicked.Text("result.popup.tab_id")}
		WantIn(t, a.Do("snapshot", nil, child).Text("result.text"), "Child text")
		WantIn(t, a.Do("click", Obj{"selector": "button"}, child).Raw, "The tab closed.")
		a.Do("wait", Obj{"text": fmt.Sprint("Signed in ", i+1)})
		a.Fails(action.CodeNoTab, "snapshot", nil, child)
	}
	WantIn(t, a.Do("click", Obj{"selector": "#brief"}).Text("result.popup.url"), "/brief")
	a.Do("wait", Obj{"text": "Came and went"})
	Eventually(t, "only the opener is left", func() bool { return len(a.Do("list_tabs").List("result.tabs")) == 1 })
	WantEqual(t, a.Do("list_tabs").Text("result.tabs.0.tab_id"), opener)
}

func TestThePersonKeepsTheirTabAndWindow(t *testing.T) {
	r, s := Headed(t), NewSite(t)
	popup, url, a := r.OpenPopup(t), s.Page("<input>"), r.Agent(t)
	own := r.OpenTab(t, url)
	own.Click(t, "input")
	typed := ""
	stillInFront := func(after string) {
		t.Helper()
		popup.WaitFor(t, fmt.Sprintf(`(await chrome.tabs.query({active: true, lastFocusedWindow: true}))[0].url === %q /* after %s */`, url, after))
		own.Call(t, "Input.insertText", Obj{"text": after}, nil)
		typed += after
	}
	a.Open(openerPage(s))
	a.Snapshot()
	a.Do("screenshot")
	stillInFront("reading")
	for _, id := range []string{"#blank", "#tab", "#brief", "#sized"} {
		child := Obj{"tab_id": a.Do("click", Obj{"selector": id}).Text("result.popup.tab_id")}
		stillInFront(id)
		if id != "#brief" {
			a.Do("click", Obj{"selector": "button"}, child)
			stillInFront("closing")
		}
	}
	a.Open(s.Page(`<button onclick="confirm('Sure?')">Ask</button>`))
	a.Do("click", Obj{"selector": "button"})
	stillInFront("a dialog")
	a.Do("dialog", Obj{"accept": false})
	WantEqual(t, own.Eval(t, `document.querySelector("input").value`), typed)
}
