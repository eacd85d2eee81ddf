package acting

import (
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
)

func TestTypeDeliversAnyTextAtTheCaret(t *testing.T) {
	t.Parallel()
	a, p := formPage(t, Headed(t), NewSite(t), `<textarea id=area>old</textarea><input id=line value=ac>
		<input id=mail type=email value=me><input id=short maxlength=8><input id=twice oninput="value += value">
		<input id=suggests oninput="const n = value.length; value = 'Berlin'; setSelectionRange(n, 6)">`)
	text := textInManyScripts + "\n\n\tA\tb\t~!"
	got := a.Do("type", Obj{"selector": "#area", "text": text})
	wantFieldValue(t, p, "#area", "old"+text)
	WantEqual(t, got.Text("result.fields.0.value"), "old"+text)
	a.Do("type", Obj{"selector": "#line", "text": "d"})
	p.Eval(t, "line.setSelectionRange(1, 1)")
	a.Do("type", Obj{"text": "b"})
	a.Fails(action.CodeValueRejected, "type", Obj{"text": "x\ny"})
	wantFieldValue(t, p, "#line", "abcd")
	a.Do("type", Obj{"selector": "#mail", "text": "@a.test"})
	wantFieldValue(t, p, "#mail", "me@a.test")
	a.Do("type", Obj{"selector": "#suggests", "text": "Ber"})
	WantIn(t, a.Fails(action.CodeValueRejected, "type", Obj{"selector": "#short", "text": "123456789"}).Text("error"), `"12345678"`)
	a.Fails(action.CodeValueRejected, "type", Obj{"selector": "#twice", "text": "a"})
}

func TestCodeBoxesThatMoveTheFocus(t *testing.T) {
	t.Parallel()
	a, p := formPage(t, Headed(t), NewSite(t), `<form id=form oninput="schedule(() => event.target.nextElementSibling?.focus())">`+
		strings.Repeat(`<input maxlength=1>`, 4)+`</form>`)
	const code = `[...form.elements].map(box => box.value).join("")`
	for _, schedule := range []string{"move => move()", "move => setTimeout(move)", "move => requestAnimationFrame(move)"} {
		p.Eval(t, "form.reset(); schedule = "+schedule)
		got := a.Do("type", Obj{"selector": "input:first-child", "text": "1123"})
		WantEqual(t, p.Eval(t, code), "1123")
		WantEqual(t, len(got.List("result.fields")), 4)
		a.Do("fill", filling("input:nth-child(1)", "9", "input:nth-child(2)", "8", "input:nth-child(3)", "7", "input:nth-child(4)", "6"))
		WantEqual(t, p.Eval(t, code), "9876")
	}
	p.Eval(t, "form.reset()")
	a.Fails(action.CodeValueRejected, "type", Obj{"selector": "input:first-child", "text": "12345"})
}

func TestPressChordsAndKeysLeftDown(t *testing.T) {
	t.Parallel()
	a, p := formPage(t, Headed(t), NewSite(t), `<input id=one><input id=two aria-label=Second>`)
	a.Do("type", Obj{"selector": "#one", "text": "old"})
	a.Do("press", Obj{"key": "ControlOrMeta+A"})
	a.Do("press", Obj{"key": "Shift", "phase": "down"})
	for _, key := range []string{"a", "Shift+b", "1"} {
		a.Do("press", Obj{"key": key})
	}
	WantEqual(t, a.Do("press", Obj{"key": "Insert"}).Get("result.synthetic"), true)
	a.Do("press", Obj{"key": "Shift", "phase": "up"})
	a.Do("press", Obj{"key": "c"})
	wantFieldValue(t, p, "#one", "AB!c")
	WantIn(t, a.Do("press", Obj{"key": "Tab"}).Text("result.changes"), "Second", "focused")
	WantEqual(t, a.Do("press", Obj{"key": "Escape"}).Get("result.changed"), false)
	WantIn(t, a.Fails(action.CodeValidation, "press", Obj{"key": "Entr"}).Raw, "Entr")
}
