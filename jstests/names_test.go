package jstests

import (
	"strings"
	"testing"
)

const nameOfX = `nameOf(x, roleOf(x))`

func TestNames(t *testing.T) {
	wantOfEachPage(t, nameOfX, map[string]string{
		`<button id=x> Sa<b>ve</b><div>all</div><i hidden>no</i><i aria-hidden=true>no</i>`:            "Save all",
		`<button id=x aria-labelledby="x gone b" aria-label=Drop></button><p id=b hidden>row <b>2</b>`: "Drop row 2",
		`<a id=x href=/ aria-labelledby=b>A</a><p id=b aria-labelledby=x>B`:                            "B",
		`<a id=x href=/ aria-label=" "><img alt=Home><img alt="" title=no>`:                            "Home",
		`<label>Keep <input id=x type=checkbox> <input value=3> days</label><label for=x>only</label>`: "Keep 3 days only",
		`<input id=x placeholder=Search value=typed>`:                                                  "Search",
		`<input id=x type=submit>`:                                                                 "Submit",
		`<fieldset id=x><legend>Size</legend>Other`:                                                "Size",
		`<button id=x><svg><title>Close</title></svg>`:                                             "Close",
		`<div id=x role=button><template shadowrootmode=closed>Buy <slot>no</slot></template>milk`: "Buy milk",
		`<div id=x>Plain`: "",
		`<form id=x aria-labelledby=b><input name=getRootNode><input name=getAttribute></form><p id=b>Pay`: "Pay",
	})
	wantOfEachPage(t, `nameOf(x, "", true)`, map[string]string{`<div id=x>Plain<script>no</script>`: "Plain"})
}

func TestNamesContainNoSecrets(t *testing.T) {
	wantOfEachPage(t, nameOfX, map[string]string{
		`<a id=x href=/>PIN <input type=password value=hunter2>`:                                              "PIN",
		`<a id=x href=/>PIN <textarea style="visibility:hidden" autocomplete=new-password>hunter2</textarea>`: "PIN",
		`<input id=x type=password value=hunter2 aria-labelledby=x title=PIN>`:                                "PIN",
		`<textarea id=x autocomplete=new-password aria-labelledby=x>hunter2</textarea>`:                       "",
		`<button id=x aria-labelledby=b>Go</button><input id=b type=password value=hunter2>`:                  "Go",
	})
}

func TestNamesAreCutBetweenCharacters(t *testing.T) {
	wantOfEachPage(t, nameOfX, map[string]string{
		`<button id=x>` + strings.Repeat("a", 300):        strings.Repeat("a", 300),
		`<button id=x>` + strings.Repeat("a", 300) + " b": strings.Repeat("a", 299) + "…",
		`<button id=x>` + strings.Repeat("😀", 200):        strings.Repeat("😀", 149) + "…",
	})
}

func TestNamingDoesBoundedWork(t *testing.T) {
	for name, grow := range map[string]string{
		"long": `x.appendChild(document.createTextNode(hugeText("a", 1e8)))`,
		"wide": `for (let i = 0; i < 20000; i++) x.appendChild(document.createElement("b"))`,
		"deep": `for (let i = 0, at = x; i < 20000; i++) at = at.appendChild(document.createElement("b"))`,
	} {
		vm := loadSemantics(t, `<div id=x role=button>`)
		var work struct{ Visits, Units int }
		vm.mustEval(t, &work, grow+";"+nameOfX+"; work")
		if total := work.Visits + work.Units; total == 0 || total > 5000 {
			t.Errorf("%s: naming read %+v", name, work)
		}
	}
}

func TestGeneratedContent(t *testing.T) {
	vm := loadSemantics(t, "")
	for content, want := range map[string]string{
		`"a/b" counters(n, ".") "\"c\"\a d"`: `a/b"c" d`,
		`url("x).png") "no" / "yes"`:         "yes",
		"\"\uf00d\"":                         "",
	} {
		var got struct{ Text string }
		if err := vm.call(t, &got, "parseGeneratedContent", content); err != nil || got.Text != want {
			t.Errorf("%s gave %q, %v; want %q", content, got.Text, err, want)
		}
	}
}

func TestNameHints(t *testing.T) {
	wantOfEachPage(t, `nameHintOf(x)`, map[string]string{
		`<a id=x><img src="/i/cart.png?key=1">`:                "cart.png",
		`<a id=x><svg><use href="/all.svg#trash">`:             "trash",
		`<a id=x data-testid=close><img src="data:image/a,b">`: "close",
		`<a id=x name=` + strings.Repeat("n", 99) + `>`:        strings.Repeat("n", 59) + "…",
	})
}
