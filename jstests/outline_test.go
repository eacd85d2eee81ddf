package jstests

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// loadOutline gives a page that can be read. written(options) is a whole reading, a line for each node.
func loadOutline(t reporter, markup string) *jsVM {
	t.Helper()
	vm := loadPage(t, markup)
	vm.runFake(t, "outline.js")
	vm.mustEval(t, nil, `
		const $ = (selector) => document.querySelector(selector);
		const nodesOf = (options) => continueWalk({ id: "w", options, bytes: Infinity }).nodes;
		const lineOf = ({ depth, role, name, value, states = [], local }) => " ".repeat(depth) +
			[role, name && "'" + name + "'", local && "ref", value && "=" + value, ...states].filter(Boolean).join(" ");
		const written = (options) => nodesOf({ kind: "outline", ...options }).map(lineOf).join("|");`)
	return vm
}

func (vm *jsVM) wantString(t *testing.T, about, expression, want string) {
	t.Helper()
	var got string
	if vm.mustEval(t, &got, expression); got != want {
		t.Errorf("%s\n got %q\nwant %q", about, got, want)
	}
}

// wantOfEachPart puts every piece of markup into one page, since a realm is slow to make.
// The expression sees the piece's root as root.
func wantOfEachPart(t *testing.T, expression string, cases [][2]string) {
	t.Helper()
	var page strings.Builder
	for i, c := range cases {
		fmt.Fprintf(&page, "<div id=part%d>%s</div>", i, c[0])
	}
	vm := loadOutline(t, page.String())
	vm.mustEval(t, nil, `globalThis.onlyMatch = $; null`)
	for i, c := range cases {
		vm.wantString(t, c[0], fmt.Sprintf(`var root = { selector: "#part%d" }; %s`, i, expression), c[1])
	}
}

func TestOutline(t *testing.T) {
	t.Parallel()
	wantOfEachPart(t, `written({ root })`, [][2]string{
		{`<h2>Cart</h2><p>Two <b>bo</b>oks,  <a href=/>see all</a>.</p>`,
			"heading 'Cart' level=2|text 'Two books,'|link 'see all' ref|text '.'"},
		{`<label>Name <input value=Ada required></label>`, "textbox 'Name' ref =Ada required"},
		{`<input type=password aria-label=PIN value=hunter2>`, "textbox 'PIN' ref type=password filled"},
		{`<label><input type=checkbox checked hidden>Gift</label>`, "checkbox 'Gift' ref checked"},
		{`<select aria-label=Size><option>S<option selected>M</select>`, "combobox 'Size' ref =M| option 'S'| option 'M'"},
		{`<p hidden>a</p><p inert>b</p><p style="opacity:0">c</p>` +
			`<p style="visibility:hidden">d<b style="visibility:visible">shown</b></p>`, "text 'shown'"},
		{`<nav><ul><li></li></ul></nav><main>Hi</main>`, "main| text 'Hi'"},
		{`<p style="cursor:pointer"><b>Open</b></p><p onclick="go()">Go</p>`, "paragraph 'Open' ref clickable|paragraph 'Go' ref clickable"},
		{`<div draggable=true>Card</div><span onclick="go()">Go</span>`, "draggable 'Card' ref|clickable 'Go' ref"},
		{`<table><tr><th>a<th>b<th>c<tr><td>1<td><td>3</table>`,
			"table| row|  text 'a'|  text 'b'|  text 'c'| row|  text '1'|  text|  text '3'"},
		{`<details><summary>More</summary>folded</details>`, "group| button 'More' ref collapsed"},
		{`<div><template shadowrootmode=closed><p>in</p><slot></slot></template>slotted<b slot=none>no</b></div>`,
			"text 'in'|text 'slotted'"},
	})
}

const orders = `<main><ul>
	<li>Atlas <button>Delete</button></li>
	<li>Blue <a href=/>Ｗhale</a> song <button>Delete</button></li>
	<li>Comet <button>Delete</button></li></ul></main>`

func TestSearch(t *testing.T) {
	t.Parallel()
	vm := loadOutline(t, orders)
	const whale = "main| list|  listitem|   text 'Blue'|   link 'Ｗhale' ref|   text 'song'|   button 'Delete' ref"
	for options, want := range map[string]string{
		`{ find: "comet" }`:                    "main| list|  listitem|   text 'Comet'|   button 'Delete' ref",
		`{ find: "BLUE  whale song" }`:         whale,
		`{ find: "Delete Blue" }`:              "",
		`{ find: "whale", interactive: true }`: "link 'Ｗhale' ref|button 'Delete' ref",
	} {
		vm.wantString(t, options, "written("+options+")", want)
	}
}

func TestPagesOfAReadingJoinIntoTheWhole(t *testing.T) {
	t.Parallel()
	var got struct{ Whole, Pages []string }
	loadOutline(t, orders).mustEval(t, &got, `
		const pages = [continueWalk({ id: "p", options: { kind: "outline" }, bytes: 10 })];
		while (!pages.at(-1).done) pages.push(continueWalk({ id: "p", bytes: 10 }));
		({ whole: [written()], pages: pages.map(({ nodes }) => nodes.map(lineOf).join("|")).filter(Boolean) })`)
	if len(got.Pages) < 3 || strings.Join(got.Pages, "|") != got.Whole[0] {
		t.Errorf("the pages are %q, and the whole is %q", got.Pages, got.Whole)
	}
}

func TestMarkdown(t *testing.T) {
	t.Parallel()
	wantOfEachPart(t, `nodesOf({ kind: "markdown", root }).map(({ name }) => name).join("")`, [][2]string{
		{`<h2>Cart</h2><p>A <b>big </b>one<i></i><span hidden>no</span></p>`, "## Cart\n\nA **big** one\n"},
		{`<a href="../a (1)">A</a> <a href="javascript:go()">B</a> <a href="https://me:pw@b.test">C</a>`,
			"[A](https://shop.test/a%20%281%29) B [C](https://b.test/)\n"},
		{`<p># [a](b) *c* snake_case &lt;d></p>`, `\# \[a\](b) \*c\* snake_case \<d>` + "\n"},
		{`<ol start=9><li>a<ul><li>b</ul><li>c</ol>`, "9. a\n   - b\n10. c\n"},
		{`<blockquote>a<br>b</blockquote>`, "> a\n> b\n"},
		{"<pre>a *\n  ```</pre>", "````\na *\n  ```\n````\n"},
		{`<table><tr><th>a<th>b<tr><td>1|2<td><p>x<p>y<tr><td colspan=2>z</table>`,
			"| a | b |\n| --- | --- |\n| 1\\|2 | x y |\n| z | |\n"},
		{`<img alt=Map> <input value=Ada> <input type=password value=hunter2>`, "(image: Map) Ada\n"},
	})
}

func TestSplitText(t *testing.T) {
	t.Parallel()
	vm := loadOutline(t, "")
	for text, want := range map[string][]string{
		"abcdefgh":     {"abcdefgh"},
		"abcde fghij":  {"abcde ", "fghij"},
		"a bcdefghij":  {"a bcdefg", "hij"},
		"abcdefg😀hijk": {"abcdefg", "😀hijk"},
	} {
		var got []string
		if err := vm.call(t, &got, "splitText", text, 8); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gave %q, %v; want %q", text, got, err, want)
		}
	}
}
