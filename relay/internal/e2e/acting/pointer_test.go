package acting

import (
	"testing"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

func TestHoverShowsAMenu(t *testing.T) {
	t.Parallel()
	a := Headed(t).Agent(t)
	a.Open(NewSite(t).Page(say + `<style>#menu:not(:hover) a { display: none }</style>
		<div id="menu" style="margin-top:50px"><button>More</button><a href="#" onclick="say('item'); return false">Item</a></div>`))
	shown := a.Do("hover", a.Target(`"More"`)).Text("result.changes")
	WantIn(t, a.Do("click", Obj{"ref": RefIn(t, shown, `+ link "Item"`)}).Text("result.changes"), "item;")
}

func TestScroll(t *testing.T) {
	t.Parallel()
	a := Headed(t).Agent(t)
	a.Open(NewSite(t).Page(`<div id="pane" style="height:100px; overflow:auto" onscroll="rows.textContent = 'More rows'">
		<div id="rows" style="height:900px">Rows</div></div><p id="end" style="margin-top:4000px">End</p>`))
	WantEqual(t, a.Do("scroll", Obj{"dy": -50}).Get("result.changed"), false)
	pane := a.Do("scroll", Obj{"ref": a.Target("scrollable")["ref"], "dy": 250})
	WantEqual(t, pane.Get("result.position"), Obj{"x": 0, "y": 250})
	WantIn(t, pane.Text("result.changes"), `+ "More rows"`)
	WantEqual(t, a.Do("scroll", Obj{"dy": 300}).Get("result.position.y"), 300)
	if y := a.Do("scroll", Obj{"selector": "#end"}).Get("result.position.y").(float64); y < 3000 {
		t.Errorf("the page stands at %v", y)
	}
}

func TestDrag(t *testing.T) {
	t.Parallel()
	a := Headed(t).Agent(t)
	a.Open(NewSite(t).Page(say + `<style>div { width: 120px; height: 60px; margin: 20px }</style>
		<div draggable="true" ondragstart="event.dataTransfer.setData('text/plain', 'card')">Card</div>
		<div id="lane" ondragover="return false" ondrop="say('dropped ' + event.dataTransfer.getData('text/plain')); return false">Lane</div>
		<div id="knob" style="user-select:none" onpointerdown="setPointerCapture(event.pointerId)"
			onpointerup="say('released at ' + event.clientX + ',' + event.clientY)">Knob</div>`))
	page := a.Snapshot()
	card, lane := Obj{"ref": RefIn(t, page, `draggable "Card"`)}, Obj{"ref": RefIn(t, page, "droptarget")}
	WantIn(t, a.Do("drag", Obj{"from": card, "to": lane}).Text("result.changes"), "dropped card;")
	WantIn(t, a.Do("drag", Obj{"from": Obj{"selector": "#knob"}, "to": Obj{"x": 400, "y": 300}}).Text("result.changes"), "released at 400,300;")
	a.Fails(action.CodeNoMatch, "drag", Obj{"from": card, "to": Obj{"selector": "#none"}})
}

func TestResize(t *testing.T) {
	a := Headed(t).Agent(t)
	a.Open(NewSite(t).Page(`<style>@media (min-width: 500px) { p { display: none } }</style><p>Narrow</p>`))
	WantEqual(t, a.Do("resize", Obj{"width": 400, "height": 700}).Get("result"), Obj{"width": 400, "height": 700})
	WantEqual(t, a.VisibleText(), "Narrow")
	WantEqual(t, a.Picture(nil).Bounds().Dx(), 400)
}

func TestWait(t *testing.T) {
	t.Parallel()
	s, a := NewSite(t), Headless(t).Agent(t)
	s.Serve("/arrived", "Arrived")
	a.Open(s.Page(`<p id="state">Working</p><button onclick="state.append('…');
		setTimeout(() => state.innerHTML = '<b>All</b> done', 300)">Start</button>
		<button onclick="state.append('…'); setTimeout(() => location = '/arrived', 300)">Leave</button>`))
	WantIn(t, a.Fails(action.CodeTimeout, "wait", Obj{"text": "All done"}, Obj{"timeout_ms": 500}).Text("error"), "All done")
	a.Do("click", a.Target("Start"))
	for _, condition := range []Obj{{"text": "all done"}, {"text_gone": "Working"}, {"selector": "#state b"}, {"ms": 10}} {
		a.Do("wait", condition)
		WantIn(t, a.VisibleText(), "All done")
	}
	a.Do("click", a.Target("Leave"))
	a.Do("wait", Obj{"url": "a.test*/arrived"})
	for _, state := range []string{"domcontentloaded", "load", "networkidle"} {
		a.Do("wait", Obj{"load_state": state})
	}
	WantEqual(t, a.VisibleText(), "Arrived")
}

func TestWhatHappensBetweenActionsIsReported(t *testing.T) {
	t.Parallel()
	r, s := Headless(t), NewSite(t)
	a, next, start := r.Agent(t), s.Page("<title>Next</title>"), s.Page("Start")
	tab := a.Open(start)
	page := r.Find(t, start)
	page.Eval(t, `location = "/page1"`)
	page.WaitFor(t, `document.title === "Next"`)
	var event any
	Eventually(t, "the navigation is reported", func() bool {
		event = a.Do("list_tabs").Get("events.0")
		return event != nil
	})
	got := Reply{Body: event}
	WantEqual(t, []any{got.Get("tab_id"), got.Get("type"), got.Get("navigation.url")}, []any{tab, "navigation", next})
}

func TestABatchStopsAtItsFirstFailure(t *testing.T) {
	t.Parallel()
	a := Managed(t).Agent(t)
	step := func(name string, payload Obj) Obj { return Obj{"action": name, name: payload} }
	click := step("click", Obj{"selector": "button"})
	done := a.Fails(action.CodeAmbiguous, "batch", Obj{"steps": []Obj{
		step("navigate", Obj{"url": NewSite(t).Page(say + `<button onclick="say('once')">Go</button>`)}),
		click, step("click", Obj{"selector": "*"}), click,
	}})
	WantEqual(t, len(done.List("result.steps")), 3)
	WantEqual(t, a.VisibleText(), "once;\nGo")
}
