package jstests

import "testing"

func loadSemantics(t reporter, markup string) *jsVM {
	t.Helper()
	vm := loadPage(t, markup)
	vm.mustEval(t, nil, `const x = document.querySelector("#x")`)
	return vm
}

// wantOfEachPage evaluates an expression about x, the element with that id, in each page.
func wantOfEachPage(t *testing.T, expression string, wants map[string]string) {
	t.Helper()
	for markup, want := range wants {
		var got string
		loadSemantics(t, markup).mustEval(t, &got, expression)
		if got != want {
			t.Errorf("%s\n got %q\nwant %q", markup, got, want)
		}
	}
}

func TestRoles(t *testing.T) {
	wantOfEachPage(t, `roleOf(x)`, map[string]string{
		`<div id=x>`:                                   "",
		`<constructor id=x role=toString>`:             "",
		`<div id=x role="fancy TAB button">`:           "tab",
		`<h1 id=x role=presentation>`:                  "",
		`<h1 id=x role=none tabindex=-1>`:              "heading",
		`<button id=x role=none>`:                      "button",
		`<a id=x>`:                                     "",
		`<svg><a id=x href="">`:                        "link",
		`<svg id=x><title>Map</title>`:                 "img",
		`<img id=x alt="">`:                            "",
		`<img id=x alt="" aria-label=Map>`:             "img",
		`<p id=x contenteditable>`:                     "textbox",
		`<p id=x contenteditable=false>`:               "paragraph",
		`<input id=x type=date>`:                       "textbox",
		`<input id=x type=file>`:                       "button",
		`<input id=x type=hidden>`:                     "",
		`<select id=x size=3>`:                         "listbox",
		`<header id=x>`:                                "banner",
		`<article><div><footer id=x>`:                  "",
		`<section id=x>`:                               "",
		`<section id=x aria-label=News>`:               "region",
		`<ul role=none><li id=x>`:                      "",
		`<table role=none><tr><td id=x>`:               "",
		`<table role=grid><tr><td id=x>`:               "gridcell",
		`<table><tr><th id=x><td>`:                     "rowheader",
		`<table><tr><th id=x><th>`:                     "columnheader",
		`<form id=x><input name=hasAttributes></form>`: "form",
	})
}

func TestStates(t *testing.T) {
	wantOfEachPage(t, `statesOf(x, roleOf(x))?.join() ?? "none"`, map[string]string{
		`<input id=x type=checkbox aria-checked=true>`:                             "none",
		`<input id=x type=checkbox checked disabled>`:                              "checked,disabled",
		`<p id=x role=checkbox aria-checked=mixed>`:                                "mixed",
		`<button id=x aria-pressed=true aria-expanded=true>`:                       "pressed,expanded",
		`<details><summary id=x>`:                                                  "collapsed",
		`<select><option id=x selected>`:                                           "selected",
		`<input id=x readonly required aria-invalid=true>`:                         "readonly,required,invalid",
		`<a id=x href=/ aria-current=page>`:                                        "current",
		`<a id=x href=/ aria-current=false>`:                                       "none",
		`<h3 id=x>`:                                                                "level=3",
		`<input id=x type=file multiple>`:                                          "multiple,type=file",
		`<input id=x type=password value=hunter2>`:                                 "type=password,filled",
		`<div aria-disabled=true><p><template shadowrootmode=closed><button id=x>`: "disabled",
	})
}

func TestValues(t *testing.T) {
	wantOfEachPage(t, `currentValueOf(x, roleOf(x)) ?? "none"`, map[string]string{
		`<input id=x value=" a ">`:                                            " a ",
		`<input id=x>`:                                                        "none",
		`<input id=x type=checkbox value=on>`:                                 "none",
		`<input id=x type=password role=slider aria-valuenow=1>`:              "none",
		`<select id=x multiple><option selected>A<option>B<option selected>C`: "A, C",
		`<p id=x role=slider aria-valuenow=0>`:                                "0",
		`<input id=x type=range value=1 aria-valuetext=Low>`:                  "Low",
		`<p id=x contenteditable>Draft`:                                       "none",
	})
}
