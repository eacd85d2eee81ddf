package acting

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
)

// filling takes selectors and values in turn.
func filling(pairs ...string) Obj {
	var fields []Obj
	for i := 0; i < len(pairs); i += 2 {
		fields = append(fields, Obj{"selector": pairs[i], "value": pairs[i+1]})
	}
	return Obj{"fields": fields}
}

// formPage opens a page, and gives the person's view of it, which does not depend on relayd's read-back.
func formPage(t *testing.T, r *Rig, s *Site, html string) (*Agent, *Page) {
	t.Helper()
	a, url := r.Agent(t), s.Page(html)
	a.Open(url)
	return a, r.Find(t, url)
}

func wantFieldValue(t *testing.T, p *Page, selector, want string) {
	t.Helper()
	if got := p.Eval(t, fmt.Sprintf("document.querySelector(%q).value", selector)); got != want {
		t.Errorf("%s contains %q, want %q", selector, got, want)
	}
}

const textInManyScripts = "  漢字かな 한글 مرحبا שלום 👩‍👩‍👧 🇨🇿 e\u0301 नमस्ते a\tb\u00a0<b>\"$&\\ "

func TestFillDeliversAnyText(t *testing.T) {
	t.Parallel()
	a, p := formPage(t, Headed(t), NewSite(t), `<input id=line value=old><textarea id=area>old</textarea>
		<div id=rich contenteditable>old <b>text</b></div>`)
	lines := "\n" + textInManyScripts + "\n\n\tlast\n"
	for _, texts := range [][2]string{{textInManyScripts, lines}, {"", ""}, {"x", "x"}} {
		got := a.Do("fill", filling("#line", texts[0], "#area", texts[1], "#rich", texts[1]))
		wantFieldValue(t, p, "#line", texts[0])
		wantFieldValue(t, p, "#area", texts[1])
		WantEqual(t, got.Text("result.fields.1.value"), texts[1])
		WantEqual(t, got.Get("result.changed"), true)
		WantEqual(t, got.Get("result.synthetic"), nil)
	}
	WantEqual(t, p.Eval(t, "rich.textContent"), "x")
	a.Do("fill", filling("#area", "a\r\nb"))
	wantFieldValue(t, p, "#area", "a\nb")
	p.Eval(t, `rich.innerHTML = "<p>one</p><p id=part>two</p>"`)
	WantIn(t, a.Fails(action.CodeValueRejected, "fill", filling("#part", "x")).Raw, "part of an editor")
}

func TestFillSetsEveryKindOfField(t *testing.T) {
	t.Parallel()
	s := NewSite(t)
	s.HandleFunc("/towns", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<option>Brno<option>Praha") })
	a, p := formPage(t, Headed(t), s, `<form id=form>
		<select name=land onchange="fetch('/towns').then(r => r.text()).then(h => { town.innerHTML = h; town.disabled = false })">
		<option>None<option value=cz>Czechia</select><select name=town disabled></select>
		<select name=many multiple><option selected>A<option>B<option>C</select>
		<input type=checkbox name=on><input type=checkbox name=off checked><input type=checkbox name=mixed id=mixed>
		<label><input type=checkbox name=drawn hidden><span>Drawn</span></label>
		<label><input type=checkbox name=clear style="opacity:0;position:absolute"><span>Clear</span></label>
		<div id=aria role=switch aria-checked=false onclick="this.ariaChecked = this.ariaChecked != 'true'">Switch</div>
		<input type=radio name=size value=s checked><input type=radio name=size value=l>
		<input type=date name=day><input type=datetime-local name=at><input type=range name=level>
		<input type=color name=tint><input type=number name=count value=7><input type=email name=mail value=a@a.test>
		</form><script>mixed.indeterminate = true</script>`)
	a.Do("fill", filling("[name=land]", "Czechia", "[name=town]", "Praha", "[name=on]", "true", "[name=off]", "false",
		"#mixed", "false", "[name=drawn]", "true", "[name=clear]", "true", "#aria", "true", "[value=l]", "true",
		"[name=day]", "2030-01-31", "[name=at]", "2030-01-31 13:45:00", "[name=level]", "30", "[name=tint]", "#00AA55",
		"[name=count]", "-1.5", "[name=mail]", "me@bücher.test"))
	a.Do("fill", Obj{"fields": []Obj{{"selector": "[name=many]", "values": []string{"C", "B"}}}})
	WantEqual(t, p.Eval(t, `[...new FormData(form)].map(pair => pair.join("=")).join(" ")`),
		"land=cz town=Praha many=B many=C on=on drawn=on clear=on size=l day=2030-01-31 at=2030-01-31T13:45 "+
			"level=30 tint=#00aa55 count=-1.5 mail=me@xn--bcher-kva.test")
	WantEqual(t, p.Eval(t, `[aria.ariaChecked, mixed.indeterminate]`), "[true false]")
}

func TestFillReachesFramesAndShadowRoots(t *testing.T) {
	t.Parallel()
	s, a := NewSite(t), Headed(t).Agent(t)
	s.Serve("/inner", `<input aria-label=Framed value=old><input type=checkbox aria-label=Tick>`)
	a.Open(s.Page(`<input aria-label=Top><div id=host></div><iframe src="http://c.test:PORT/inner"></iframe>
		<script>host.attachShadow({mode: "closed"}).innerHTML = "<input aria-label=Shadowed value=old>"</script>`))
	before := a.Snapshot()
	var fields []Obj
	for _, pair := range [][2]string{{"Framed", "one"}, {"Top", "two"}, {"Tick", "true"}, {"Shadowed", "three"}} {
		fields = append(fields, Obj{"ref": RefIn(t, before, pair[0]), "value": pair[1]})
	}
	a.Do("fill", Obj{"fields": fields})
	a.Do("type", Obj{"ref": fields[0]["ref"], "text": " more"})
	a.Do("type", Obj{"ref": fields[3]["ref"], "text": " too"})
	WantIn(t, a.Snapshot(), `"one more"`, `"two"`, `"three too"`, "checked")
}

func TestFillNeverEchoesAPassword(t *testing.T) {
	t.Parallel()
	a, p := formPage(t, Headless(t), NewSite(t), `<input id=good type=password>
		<input id=cut type=password oninput="value = value.slice(0, 8)">`)
	replies := a.Do("fill", filling("#good", "hunter2-one")).Raw + a.Do("type", Obj{"text": "hunter2"}).Raw +
		a.Fails(action.CodeValueRejected, "fill", filling("#cut", "hunter2-two")).Raw +
		a.Fails(action.CodeValueRejected, "type", Obj{"text": "hunter2"}).Raw
	p.Eval(t, `good.type = "text"`)
	wantFieldValue(t, p, "#good", "hunter2-onehunter2")
	WantNotIn(t, replies+a.Do("fill", filling("#good", "hunter2-three")).Raw+a.Snapshot(), "hunter2")
}

func TestFillTellsAMaskFromAChange(t *testing.T) {
	t.Parallel()
	a, p := formPage(t, Headless(t), NewSite(t), `<input id=field oninput="value = shown">
		<input id=late oninput="requestAnimationFrame(() => value = '')"><input id=deaf onbeforeinput="return false">
		<input id=stuck type=checkbox onclick="return false"><select id=back onchange="selectedIndex = 0"><option>a<option>A</select>
		<p><input id=redrawn oninput="setTimeout(() => parentNode.innerHTML = '<input id=redrawn>')"></p>`)
	for _, c := range []struct {
		sent, shown string
		same        bool
	}{
		{"5551234567", "(555) 123-4567", true}, {"555-123-4567", "(555) 123 4567", true}, {"1230", "12/30", true},
		{"1234.5", "1,234.5", true}, {"5551234567", "555.123.4567", true},
		{"1234", "12.34", false}, {"1234", "12,34", false}, {"5", "-5", false}, {"-5", "5", false}, {"1.5", "15", false},
		{"1/2", "12", false}, {"Name", "NAME", false}, {"abc", "ab", false}, {"e", "e\u0301", false},
		{"ok", "ok👎", false}, {" a", "a", false}, {"", "0", false}, {"nowhere", "now here", false},
	} {
		p.Eval(t, fmt.Sprintf("field.value = 'old'; shown = %q", c.shown))
		got := a.Try("fill", filling("#field", c.sent))
		if got.Get("success") != c.same || got.Text("result.fields.0.value") != c.shown {
			t.Errorf("%q shown as %q: %s", c.sent, c.shown, got.Raw)
		}
	}
	for selector, value := range map[string]string{"#late": "x", "#deaf": "x", "#stuck": "true", "#back": "A", "#redrawn": "x"} {
		a.Fails(action.CodeValueRejected, "fill", filling(selector, value))
	}
}

func TestFillChangesNothingWhenALaterFieldIsBad(t *testing.T) {
	t.Parallel()
	a, p := formPage(t, Headless(t), NewSite(t), `<input id=first value=kept><input id=short maxlength=2>
		<input id=day type=date><input id=count type=number><input id=level type=range><input id=tick type=checkbox>
		<input id=radio type=radio checked><select id=pick><option>One<option disabled>Two</select><button>Go</button>
		<input id=locked readonly><input id=unseen hidden>`)
	for _, bad := range [][2]string{
		{"#short", "abc"}, {"#short", "\n"}, {"#day", "31/01/2030"}, {"#count", "many"}, {"#level", "101"},
		{"#tick", "maybe"}, {"#radio", "false"}, {"#pick", "Three"}, {"#pick", "Two"}, {"button", "x"},
	} {
		a.Fails(action.CodeValueRejected, "fill", filling("#first", "lost", bad[0], bad[1]))
	}
	brief := Obj{"timeout_ms": 1500}
	a.Fails(action.CodeDisabled, "fill", filling("#first", "lost", "#locked", "x"), brief)
	a.Fails(action.CodeNotVisible, "fill", filling("#first", "lost", "#unseen", "x"), brief)
	wantFieldValue(t, p, "#first", "kept")
}

func TestSubmitReportsItsOwnEffect(t *testing.T) {
	t.Parallel()
	s := NewSite(t)
	s.Serve("/done", "<title>Done</title>")
	a, _ := formPage(t, Headed(t), s, `<input id=loose><form action=/done><input id=q name=q><input id=undone onchange="value = ''">
		<button type=button>Dead</button><button type=button onclick="setTimeout(() => out.append('Saved'), 30)">Save</button>
		<button>Send</button></form><p id=out></p>`)
	submitting := func(button string, pairs ...string) Obj {
		payload := filling(pairs...)
		payload["submit"] = a.Target(button)["ref"]
		return payload
	}
	WantIn(t, a.Do("fill", submitting("Dead", "#q", "one")).Text("result.note"), "submit changed nothing")
	WantIn(t, a.Do("type", Obj{"selector": "#loose", "text": "x", "submit": true}).Text("result.note"), "Enter changed nothing")
	saved := a.Do("fill", submitting("Save", "#q", "two"))
	WantIn(t, saved.Text("result.changes"), "Saved")
	WantNotIn(t, saved.Raw, "changed nothing")
	a.Fails(action.CodeValueRejected, "fill", submitting("Send", "#undone", "x"))
	WantEqual(t, len(s.Received("a.test/done")), 0)
	sent := a.Do("fill", submitting("Send", "#q", "three"))
	WantEqual(t, sent.Text("result.navigation.url"), s.URL("a.test/done?q=three"))
	WantEqual(t, sent.Text("result.fields.0.value"), "three")
	a.Open(s.Page(`<form action=/done><input name=q></form>`))
	sent = a.Do("type", Obj{"selector": "input", "text": "four", "submit": true})
	WantEqual(t, sent.Text("result.navigation.url"), s.URL("a.test/done?q=four"))
}
