package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

// say is for pages to show what they received.
const say = `<p id="out"></p><script>function say(text) { out.append(text + ";") }</script>`

func TestAClickTellsTheTruth(t *testing.T) {
	inBothModes(t, func(t *testing.T, r *rig) {
		a := r.agent(t)
		a.open(newSite(t).page(say + `<button disabled onclick="say('disabled')">Off</button> <button>Idle</button>
			<div style="position:relative"><button onclick="say('under')">Under</button>
			<div id="veil" style="position:absolute; inset:0"></div></div>
			<button id="unseen" style="visibility:hidden">Unseen</button>
			<button style="margin-top:3000px" onclick="say('far ' + event.isTrusted)">Far</button>`))

		far := a.do("click", a.target(`button "Far"`))
		wantEqual(t, far.get("result.changes"), "+ \"far true;\"\n")
		wantEqual(t, far.get("result.target.name"), "Far")
		wantEqual(t, far.get("result.synthetic"), nil)
		wantEqual(t, a.do("click", a.target(`button "Idle"`)).get("result.changed"), false)
		wantIn(t, a.fails(action.CodeCovered, "click", a.target(`button "Under"`)).text("error"), "div#veil")
		a.fails(action.CodeDisabled, "click", a.target(`button "Off"`))
		a.fails(action.CodeNotVisible, "click", obj{"selector": "#unseen"})
		a.fails(action.CodeAmbiguous, "click", obj{"selector": "button"})
		a.fails(action.CodeNotVisible, "click", obj{"x": 5000, "y": 10})
		wantEqual(t, a.do("capture_selection", obj{"selector": "#out"}).text("result.selection.selected_text"), "far true;")
	})
}

func TestButtonsCountsModifiersAndPoints(t *testing.T) {
	inBothModes(t, func(t *testing.T, r *rig) {
		a := r.agent(t)
		a.open(newSite(t).page(say + `<button id="b" style="position:fixed; left:100px; top:100px; width:50px; height:50px"
			onclick="say('click' + (event.shiftKey ? ' shift' : ''))" ondblclick="say('double')"
			oncontextmenu="say('menu'); return false">B</button>`))
		a.do("click", obj{"selector": "#b", "count": 2})
		a.do("click", obj{"selector": "#b", "button": "right"})
		a.do("click", obj{"selector": "#b", "modifiers": []string{"Shift"}})
		wantEqual(t, a.do("click", obj{"x": 120, "y": 120}).get("result.target.name"), "B")
		for _, phase := range []string{"move", "down", "up"} {
			a.do("mouse", obj{"phase": phase, "x": 110, "y": 110})
		}
		wantIn(t, a.visibleText(), "click;click;double;menu;click shift;click;click;\n")
	})
}

func TestAClickWaitsForItsTarget(t *testing.T) {
	inBothModes(t, func(t *testing.T, r *rig) {
		a := r.agent(t)
		a.open(newSite(t).page(say + `<header style="position:sticky; top:0; height:120px; background:#ccc"></header>
			<button id="start" onclick="slide.animate({translate: ['400px', '0']}, 400).finished.then(() => slide.resting = true)">Start</button>
			<button id="slide" onclick="say('resting ' + slide.resting)">Slide</button>
			<button id="arm" onclick="say('armed'); setTimeout(() => late.disabled = false, 200)">Arm</button>
			<button id="late" disabled onclick="say('late')">Late</button>
			<div style="height:3000px"></div>`))
		a.do("click", obj{"selector": "#start"})
		a.do("click", obj{"selector": "#slide"})
		a.do("click", obj{"selector": "#arm"})
		a.do("scroll", obj{"dy": 100})
		a.do("click", obj{"selector": "#late"})
		wantIn(t, a.visibleText(), "resting true;armed;late;")
	})
}

func TestAClickNeverLandsOnSomethingElse(t *testing.T) {
	a := headlessRig(t).agent(t)
	a.open(newSite(t).page(say + `<button id="keep" onpointerover="trap.hidden = false" onclick="say('keep')">Keep</button>
		<button id="trap" hidden style="position:fixed; inset:0" onclick="say('trap')" onmousedown="say('trap')">Delete all</button>`))
	wantIn(t, a.fails(action.CodeCovered, "click", obj{"selector": "#keep"}).text("error"), "Delete all")
	wantNotIn(t, a.visibleText(), "trap;", "keep;")
}

func TestAReceiptFollowsWhatTheClickBegan(t *testing.T) {
	s, a := newSite(t), headlessRig(t).agent(t)
	release := make(chan struct{})
	s.HandleFunc("/answer", func(w http.ResponseWriter, _ *http.Request) {
		<-release
		_, _ = w.Write([]byte("answered"))
	})
	s.HandleFunc("/release", func(http.ResponseWriter, *http.Request) { close(release) })
	next := s.page("<title>Next</title>")
	start := s.page(say + `<a href="/page1">Leave</a>
		<button onclick="say('loading'); fetch('/answer').then(r => r.text()).then(say); setTimeout(() => fetch('/release'), 600)">Load</button>
		<button onclick="history.pushState(null, '', '/routed'); say('routed')">Route</button>
		<button onclick="this.classList.toggle('lit')">Light</button>
		<button onclick="frames[0].postMessage('', '*')">Tell</button>
		<iframe src="http://c.test:PORT/listener"></iframe>`)
	s.serve("/listener", say+`<script>onmessage = () => say("told")</script>`)
	a.open(start)

	wantIn(t, a.do("click", a.target("Load")).text("result.changes"), "loading;answered;")
	routed := a.do("click", a.target("Route"))
	wantEqual(t, routed.text("result.navigation.url"), s.url("a.test/routed"))
	wantIn(t, routed.text("result.changes"), "routed;")
	wantIn(t, a.do("click", a.target("Light")).text("result.note"), "markup changed")
	wantIn(t, a.do("click", a.target("Tell")).text("result.changes"), "told;")
	left := a.do("click", a.target("Leave"))
	wantEqual(t, left.get("result.navigation"), obj{"url": next, "title": "Next"})
	wantEqual(t, left.get("events"), nil)
}

// Chrome holds these tasks back until the frame after the input, so a receipt that came sooner would miss them.
func TestAReceiptFollowsWhatThePagePutsOff(t *testing.T) {
	s, a := newSite(t), headlessRig(t).agent(t)
	s.HandleFunc("/answer", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("saved")) })
	for _, putOff := range []string{
		"setTimeout(save)",
		"scheduler.yield().then(save)",
		"const {port1, port2} = new MessageChannel(); port1.onmessage = save; port2.postMessage(0)",
	} {
		a.open(s.page(say + `<button onclick="say('saving'); ` + putOff + `">Save</button>
			<script>const save = () => fetch('/answer').then(r => r.text()).then(say)</script>`))
		wantIn(t, putOff+a.do("click", obj{"selector": "button"}).text("result.changes"), "saving;saved;")
	}
}

func TestAReceiptOnALargePageHoldsOnlyWhatChanged(t *testing.T) {
	a := headlessRig(t).agent(t)
	a.open(newSite(t).page(say + "<table>" + strings.Repeat("<tr><td>Row<td><a href='#'>Open</a>", 5000) +
		`<tr><td>Last<td><button onclick="say('far away'); this.after('near by')">Act</button></table>`))
	ref := refIn(t, a.do("snapshot", obj{"find": "Act"}, obj{"timeout_ms": 60000}).text("result.text"), `button "Act"`)
	wantEqual(t, a.do("click", obj{"ref": ref}, obj{"timeout_ms": 60000}).text("result.changes"), "+ \"near by\"\n~ \"far away;\"\n")
}

func TestClicksInFramesAndShadowRoots(t *testing.T) {
	inBothModes(t, func(t *testing.T, r *rig) {
		s, a := newSite(t), r.agent(t)
		s.serve("/inner", say+`<button style="margin-top:600px" onclick="say('inner')">Inner</button>`)
		s.serve("/outer", `<div style="height:500px"></div><iframe src="http://a.test:PORT/inner" style="border:9px solid; padding:7px"></iframe>`)
		a.open(s.page(say + `<div id="host"></div><script>
			host.attachShadow({mode: "closed"}).innerHTML = '<button onclick="say(\'closed\')">Closed</button>'</script>
			<div style="height:2000px"></div><iframe src="http://c.test:PORT/outer" width="500" height="300" style="scale:0.8"></iframe>`))
		wantIn(t, a.do("click", a.target(`"Inner"`)).text("result.changes"), "inner;")
		wantIn(t, a.do("click", a.target(`"Closed"`)).text("result.changes"), "closed;")
	})
}

func TestAClickOnAnImageMap(t *testing.T) {
	a := headlessRig(t).agent(t)
	a.open(newSite(t).page(say + `<img usemap="#m" alt="Map" width="400" height="200" src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>">
		<map name="m"><area href="#" alt="Harbour" shape="circle" coords="330,40,12" onclick="say('harbour'); return false"></map>`))
	wantIn(t, a.do("click", a.target("Harbour")).text("result.changes"), "harbour;")
}
