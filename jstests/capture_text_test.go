package jstests

import (
	"errors"
	"strings"
	"testing"
)

func TestVisibleText(t *testing.T) {
	for name, c := range map[string]struct{ markup, want string }{
		"blocks":         {"<h1> A </h1>\n<div><p>b\n  c</p></div>d<br>e", "A\nb c\nd\ne"},
		"split word":     {`un<b>believ</b><!-- c --><i>able</i> <a>x</a>`, "unbelievable x"},
		"no-break space": {"a&nbsp;&nbsp;b", "a\u00a0\u00a0b"},
		"buttons":        {`<button>Yes</button><button>No</button><input type=submit value=Go>`, "Yes No Go"},
		"table":          {`<table><tr><th>a<th>b<th>c<tr><td>1<td><td>3</table>z`, "a\tb\tc\n1\t\t3\nz"},
		"pre":            {"<pre>a\n  b\n</pre><p style='white-space:pre-line'>c  d\n e</p>", "a\n  b\nc d\ne"},
		"code":           {`a<script style="display:block">x</script><style>x</style>b`, "a\nb"},
		"inert":          {`a<noscript>x</noscript><template>x</template><canvas>x</canvas>b`, "ab"},
		"display none":   {`a<p hidden>x</p><b style="display:none"><i style="display:block">x</i></b>b`, "ab"},
		"opacity":        {`a<p style="opacity:0">x<b>x</b></p><b style="opacity:0.5">b</b>`, "a\nb"},
		"visibility":     {`<p style="visibility:hidden">x<b style="visibility:visible">a</b>x</p>`, "a"},
		"skipped":        {`a<p style="content-visibility:hidden">x<b>x</b></p>`, "a"},
		"contents":       {`a<div style="display:contents">b<p>c</p></div>`, "ab\nc"},
		"details": {
			`<details>x<summary>a</summary><p>x</p><b style="display:contents">x</b></details>` +
				`<details open><summary>b</summary>c</details>`,
			"a\nb\nc",
		},
		"fields": {
			`<select><option>x<option selected>a</select><textarea>b  c</textarea><input value=x>`, "a b  c",
		},
		"svg": {`<svg><title>x</title><defs><text>x</text></defs><text>a</text></svg>`, "a"},
		"slots": {
			`<div><template shadowrootmode="closed">a <slot name="s">x</slot> <slot></slot> ` +
				`<slot name="empty">d</slot></template>c<b slot="s">b</b><b slot="none">x</b></div>`,
			"a b c d",
		},
		"controls that shadow a form's properties": {
			`<form>a<input name=nodeType><input name=localName><input name=checkVisibility>b</form>c`, "a b\nc",
		},
	} {
		t.Run(name, func(t *testing.T) {
			vm := loadPage(t, "<title>x</title><body>"+c.markup)
			if got := vm.capture(t, "collectVisibleTextCapped(document, 4096)"); got != (capped{Value: c.want}) {
				t.Errorf("got %#v, want %q", got, c.want)
			}
		})
	}
}

func TestVisibleTextThatFitsExactlyIsNotTruncated(t *testing.T) {
	vm := loadPage(t, "<p>a é</p> \n <p hidden>more</p><p></p>")
	if got := vm.capture(t, "collectVisibleTextCapped(document.body, 4)"); got != (capped{"a é", false}) {
		t.Errorf("got %+v", got)
	}
}

func TestLongTextKeepsItsCharactersAndSpaces(t *testing.T) {
	// Five UTF-16 units a repeat, so the reader's chunks end at every place within one.
	want := strings.Repeat("ab😀 ", 600) + "z"
	if got := loadPage(t, want).capture(t, "collectVisibleTextCapped(document, 1e6)"); got.Value != want {
		t.Errorf("got %+v", got)
	}
}

func TestSelectionBySelector(t *testing.T) {
	vm := loadPage(t, `x<p class=a>héllo <b>you</b><i hidden>x</i></p><p class=a>x</p>
		<input id=name value=old><textarea>note</textarea><select><option>One</select>
		<div style="opacity:0"><p id=faded>x</p></div><details><b id=folded style="display:contents">x</b></details>
		<form><input name=parentNode><input name=nextSibling><u>inside</u></form>`)
	vm.mustEval(t, nil, `document.querySelector("#name").value = "typed"`)
	for selector, want := range map[string]capped{
		".a": {"héllo yo", true}, "#name": {"typed", false}, "textarea": {"note", false},
		"select": {"One", false}, "form u": {"inside", false}, "#faded": {}, "#folded": {}, "": {},
	} {
		var got capped
		if err := vm.call(t, &got, "collectSelectionCapped", selector, 9); err != nil || got != want {
			t.Errorf("%q: got %+v, %v, want %+v", selector, got, err, want)
		}
	}
}

func TestSelectionErrors(t *testing.T) {
	vm := loadPage(t, "<p>a</p>")
	for selector, code := range map[string]string{"#nothing": "no_match", "p[": "validation_error"} {
		err := vm.call(t, nil, "collectSelectionCapped", selector, 100)
		got, ok := errors.AsType[*jsError](err)
		if !ok || got.Name != "PageError" || got.Code != code || got.Hint == "" ||
			!strings.Contains(got.Message, selector) {
			t.Errorf("%q: got %#v, want %s with the selector and a hint", selector, err, code)
		}
	}
}

func TestSelectionInThePage(t *testing.T) {
	const page = `<p id=a>one two</p><p hidden>x</p><p id=b><b style="user-select:none">7</b>three</p>` +
		`<p id=c>four <b>five</b></p><input value="a 😀 b">`
	for selection, want := range map[string]string{
		`selectRange($("#a").firstChild, 1, $("#a").firstChild, 5)`: "ne t",
		`selectRange($("#a").firstChild, 4, $("#c").firstChild, 2)`: "two\nthree\nfo",
		`selectRange($("body"), 2, $("body"), 3)`:                   "three",
		`selectRange($("#b"), 2, $("#c"), 2)`:                       "four five",
		`selectInField($("input"), 2, 6)`:                           "😀 b",
		`selectInField($("input"), 0, 3)`:                           "a \uFFFD",
	} {
		got := loadPage(t, page).capture(t,
			`const $ = (s) => document.querySelector(s);`+selection+`; collectSelectionCapped("", 100)`)
		if got != (capped{Value: want}) {
			t.Errorf("%s: got %#v, want %q", selection, got, want)
		}
	}
}
