package reading

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "github.com/relayd/relayd/relay/internal/e2e/rig"
)

// listenScript gives each element with data-on a listener for those events.
const listenScript = `<script>for (const e of document.querySelectorAll("[data-on]"))
	for (const type of e.dataset.on.split(" ")) e.addEventListener(type, () => {})</script>`

var refNumber = regexp.MustCompile(`\[e\d+\]`)

type partCase struct{ name, html, want string }

// wantOfEachPart puts all the cases into one page, and compares what read gives for each.
func wantOfEachPart(t *testing.T, cases []partCase, read func(a *Agent, target Obj) string) {
	t.Helper()
	var html strings.Builder
	html.WriteString(`<!doctype html><meta charset=utf-8><style>i{display:inline-block;width:12px;height:12px}
		[role=row]{display:flex}[role=row]>*{width:90px;min-height:20px}.code{white-space:pre;font-family:monospace}</style>`)
	for i, c := range cases {
		fmt.Fprintf(&html, "<div id=part%d>%s</div>", i, c.html)
	}
	a, _ := openPage(t, NewSite(t).Page(html.String()+listenScript))
	for i, c := range cases {
		if got := strings.TrimSuffix(read(a, Obj{"selector": fmt.Sprint("#part", i)}), "\n"); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
		}
	}
}

func outlineWithoutRefNumbers(a *Agent, target Obj) string {
	return refNumber.ReplaceAllString(slowSnapshot(a, target), "[e]")
}

func TestASnapshotKeepsStructure(t *testing.T) {
	t.Parallel()
	wantOfEachPart(t, []partCase{
		{"a list that reorders its rows", `<ul data-on="pointerdown pointerup"><li>Red wine<li>Milk</ul>`,
			"list\n listitem \"Red wine\" [e] draggable\n listitem \"Milk\" [e] draggable"},
		{"a list with a click listener", `<ul onclick=""><li>Ann <button>Remove</button><li>Bo <button>Remove</button></ul>`,
			"list\n listitem \"Ann\" [e] clickable\n  button \"Remove\" [e]\n listitem \"Bo\" [e] clickable\n  button \"Remove\" [e]"},
		{"a row that starts with a link", `<ul onclick=""><li><a href=#>a.txt</a> today</ul>`,
			"list\n listitem \"\" [e] clickable\n  link \"a.txt\" [e]\n  \"today\""},
		{"like rows in a wrapper", `<div data-on=click><div class=r>One</div><div class=r>Two</div></div>`,
			"clickable \"One\" [e]\nclickable \"Two\" [e]"},
		{"two rows to reorder", `<div data-on=pointerdown><div>One</div><div>Two</div></div>`, "draggable \"One\" [e]\ndraggable \"Two\" [e]"},
		{"a card", `<div data-on=click><div>Title</div><div>Text</div></div>`, `clickable "Title Text" [e]`},
		{"a card with a button", `<div data-on=click><b>Title</b><p>Text</p><button>Like</button></div>`,
			"clickable \"Title\" [e]\n \"Text\"\n button \"Like\" [e]"},
		{"a form", `<form data-on=click><p>Join us</p><button>Go</button></form>`, "form\n \"Join us\"\n button \"Go\" [e]"},
		{"the fields of a form", `<form data-on=click><div class=field><label for=u>User</label><input id=u></div><div class=field><p>Terms</p></div></form>`,
			"form\n textbox \"User\" [e]\n \"Terms\""},
		{"a separator", `<ul onclick=""><li>Cut<li><hr><li>Quit</ul>`, "list\n listitem \"Cut\" [e] clickable\n listitem \"Quit\" [e] clickable"},
		{"a drawn placeholder", `<style>.notes::before{content:"Your notes"}</style><div class=notes contenteditable></div>`, `textbox "Your notes" [e]`},
		{"access keys", `<a href=# accesskey=e title="Edit [e]"><img width=9 height=9 alt=""></a><input accesskey=f title="[F]" placeholder=Search>`,
			"link \"Edit\" [e]\ntextbox \"Search\" [e]"},
		{"a select behind its own menu", `<select style="position:absolute;width:1px;padding:0;border:0"><option>Oban</select><div role=combobox aria-label=Port>Oban</div>`,
			`combobox "Port" [e] ="Oban"`},
		{"an editor's lines", `<div contenteditable role=textbox aria-label=Code data-on=pointerdown><div class=l>a</div><div class=l>b</div></div>`,
			"textbox \"Code\" [e]\n \"a\"\n \"b\""},
		{"a focus trap", `<div tabindex=0></div>`, ""},
		{"an empty cell", `<div role=grid style="height:9px;overflow:auto"><div role=row><div role=gridcell tabindex=-1></div></div></div>`,
			"grid \"\" [e] scrollable\n row\n  gridcell \"\" [e]"},
		{"a cursor for dragging", `<div style="cursor:grab">Tile</div>`, `draggable "Tile" [e]`},
		{"one control", `<div data-on=click><span role=button aria-label=Save><span style="cursor:pointer"><i data-on=click></i><i data-on=click></i></span>
			<button aria-label=Save></button></span></div>`, `button "Save" [e]`},
		{"a tab's own button", `<div role=tab>Notes<i title=Close data-on=click></i></div>`, "tab \"Notes Close\" [e]\n clickable \"Close\" [e]"},
		{"visible text", `<div role=combobox class="ui dropdown">Labels</div>`, `combobox "Labels" [e]`},
		{"a label that is not tied", `<label>Owner</label><div role=combobox class=menu><div>ann</div></div>`,
			"\"Owner\"\ncombobox \"Owner\" [e] =\"ann\""},
		{"a choice beside its input", `<label>Licence</label><div data-on=click style="border:1px solid"><input role=combobox style="border:0"><span>MIT<br>(short)</span></div>`,
			"\"Licence\"\ncombobox \"Licence\" [e] =\"MIT (short)\""},
		{"an icon", `<button class="btn btn-small"><i class="fa fa-trash"></i></button>`, `button "trash" [e] guessed`},
		{"classes that tell nothing", `<div class=pane style="height:9px;overflow:auto"><textarea class=wide></textarea></div>`, "scrollable \"\" [e]\n textbox \"\" [e]"},
		{"an icon that repeats its caption", `<button><img alt=Run> Run</button><button>Bye Bye</button>`, "button \"Run\" [e]\nbutton \"Bye Bye\" [e]"},
		{"ticks", `<a href=#><i class=tick></i>bug</a><a href=#><i class=tick style="visibility:hidden"></i>idea</a>`,
			"link \"bug\" [e] ticked\nlink \"idea\" [e]"},
		{"a grid", `<div role=grid aria-rowcount=3><div role=row aria-rowindex=1><div role=columnheader aria-sort=descending>Id</div><div role=columnheader>Note</div></div>
			<div role=rowgroup><div role=row aria-rowindex=3><div role=gridcell data-on=click>1</div><div role=gridcell data-on=click></div></div>
			<div role=row aria-rowindex=2><div role=gridcell tabindex=-1><p>2</p></div><div role=gridcell tabindex=-1><button>Edit</button></div></div></div></div>`,
			"grid rows=3\n row\n  columnheader \"Id\" sorted=descending\n  \"Note\"\n row\n  gridcell \"2\" [e]\n  button \"Edit\" [e]\n row\n  gridcell \"1\" [e]\n  gridcell \"\" [e]"},
		{"a diagram", `<svg width=300 height=50><path d="M80 20L200 20" fill=none stroke=red /><g><rect width=80 height=40 fill=tan style="cursor:move"/><text x=9 y=25>Start</text>
			<rect x=75 y=15 width=10 height=10 data-on=mousedown /></g><g><rect x=200 width=80 height=40 fill=tan style="cursor:move"/><text x=209 y=25>End</text></g></svg>`,
			"connector \"Start → End\"\ndraggable \"Start\" [e]\nclickable \"Start: right port\" [e] guessed\ndraggable \"End\" [e]"},
		{"indents", "<div class=code>if a:</div><div class=code><span>  </span>  b('x  y')</div><div style='font-family:monospace'>&nbsp;&nbsp;c()</div><p>  d</p>",
			"\"if a:\"\n\"    b('x  y')\"\n\"  c()\"\n\"d\""},
	}, outlineWithoutRefNumbers)
}

func TestReadPageKeepsSpacesAndGrids(t *testing.T) {
	t.Parallel()
	wantOfEachPart(t, []partCase{
		{"lines of code", "<div class=code>if a:</div><div class=code>    b('x  y', *z)</div><div class=code><br></div><div class=code>c()</div><p>After",
			"```\nif a:\n    b('x  y', *z)\n\nc()\n```\n\nAfter"},
		{"code in a table", "<table><tr><td>1<td><code class=code>if a:\n</code><tr><td>2<td><code class=code>    b()</code></table>",
			"| 1 | `if a:` |\n| --- | --- |\n| 2 | `    b()` |"},
		{"no-break spaces", "<div style='font-family:monospace'>&nbsp;&nbsp;a&nbsp;b</div>", "  a b"},
		{"a message", "<div style='white-space:pre-wrap'>One  two\n\n  # three</div>", "One  two\n\n  \\# three"},
		{"a grid in pieces", `<div role=grid><div role=row aria-rowindex=1><div role=columnheader>Id</div><div role=columnheader>Note</div><div role=columnheader>Name</div></div>
			<div role=row aria-rowindex=3><div role=gridcell aria-colindex=1>2</div></div><div role=row aria-rowindex=2><div role=gridcell>1</div><div role=gridcell></div><div role=gridcell>a|b</div></div>
			<div role=row aria-rowindex=3><div role=gridcell aria-colindex=3><p>c<p>d</div></div></div>`,
			"| Id | Note | Name |\n| --- | --- | --- |\n| 1 | | a\\|b |\n| 2 | | c d |"},
	}, func(a *Agent, target Obj) string { return a.Do("read_page", target).Text("result.markdown") })
}

func TestTextInTheColourOfItsBackgroundIsLeftOut(t *testing.T) {
	t.Parallel()
	const white = `<p style="color:#fff;position:relative">Text</p>`
	wantOfEachPart(t, []partCase{
		{"white on the page", white, ""},
		{"nearly white", `<h2 style="color:#fdfdfd">Text</h2>`, ""},
		{"navy on navy", `<div style="background:navy"><p style="color:navy">Text</p></div>`, ""},
		{"on a colour", `<div style="background:navy">` + white + `</div>`, `"Text"`},
		{"on a gradient", `<div style="background:linear-gradient(red,blue)">` + white + `</div>`, `"Text"`},
		{"on a positioned box", `<div style="position:relative"><div style="position:absolute;inset:0;background:navy"></div>` + white + `</div>`, `"Text"`},
		{"on an image", `<div style="position:relative"><img alt="" width=90 height=20 style="position:absolute">` + white + `</div>`, `"Text"`},
		{"on generated content", `<style>.hero::before{content:"";position:absolute;inset:0;background:navy}</style><div class=hero style="position:relative">` + white + `</div>`, `"Text"`},
		{"with a shadow", `<p style="color:#fff;text-shadow:0 0 2px #000">Text</p>`, `"Text"`},
	}, outlineWithoutRefNumbers)
}

func TestPartlyDrawnContentIsMarked(t *testing.T) {
	t.Parallel()
	rows := strings.Repeat(`<div style="height:25px">Row</div>`, 8)
	pane := func(inside string) string { return `<div style="height:150px;overflow:auto">` + inside + `</div>` }
	const someRows = "Only some rows of a list are drawn. Use `extract` for all of them, or scroll."
	const cell = `<div role=row><div role=gridcell aria-colindex=1>a</div></div>`
	wantOfEachPart(t, []partCase{
		{"counted rows", `<div role=grid aria-rowcount=500>` + cell + `</div>`, "A grid has drawn only 1 of its 500 rows. Use `extract` for all of them, or scroll."},
		{"counted columns", `<div role=grid aria-colcount=9>` + cell + `</div>`, "A grid has drawn only 1 of its 9 columns. Use `extract` for all of them, or scroll."},
		{"a whole grid", `<div role=grid aria-rowcount=1 aria-colcount=1>` + cell + `</div>`, ""},
		{"counted options", `<div role=listbox><div role=option aria-setsize=90>a</div></div>`, someRows},
		{"a tall container", pane(`<div style="height:9000px"><div>` + rows + `</div></div>`), someRows},
		{"padding", pane(`<div style="padding-bottom:9000px">` + rows + `</div>`), someRows},
		{"a spacer", pane(rows + `<div style="height:9000px"></div>`), someRows},
		{"a whole list", pane(`<div style="height:1000px">` + strings.Repeat(rows, 5) + `</div>`), ""},
		{"a canvas", `<canvas></canvas>`, "A canvas has no text. Use `screenshot` to see it."},
		{"an icon on a canvas", `<canvas width=16 height=16></canvas>`, ""},
	}, func(a *Agent, target Obj) string {
		note := ""
		for i, r := range []Reply{a.Do("snapshot", target), a.Do("snapshot", Obj{"selector": target["selector"], "find": "absent"}), a.Do("read_page", target)} {
			got, _ := r.Get("result.note").(string)
			if (r.Get("result.partial") == true) != (got != "") || (i > 0 && got != note) {
				t.Errorf("after the note %q: %s", note, r.Raw)
			}
			note = got
		}
		return note
	})
}

func TestAReadingWaitsForAnApplicationToStart(t *testing.T) {
	t.Parallel()
	a, p := openPage(t, NewSite(t).Page(`<p id=app>Loading…</p><script>const start = () => app.innerHTML = "<button>Ready</button>"</script>`))
	early := a.Do("snapshot", nil, Obj{"timeout_ms": 4000})
	WantEqual(t, early.Get("result.partial"), true)
	WantIn(t, early.Text("result.note"), "starting")
	p.Eval(t, "setTimeout(start, 400)")
	WantEqual(t, outlineWithoutRefNumbers(a, nil), "button \"Ready\" [e]\n")
}

func TestAGuessOutlastsAChangeOfClassAndARefusalShows(t *testing.T) {
	t.Parallel()
	a, _ := openPage(t, NewSite(t).Page(`<form><button type=button class=star onclick="this.className='lit star'"></button>
		<input id=code aria-label=Code><button id=send>Send</button></form><script>code.setCustomValidity("That code has expired.")</script>`))
	const star = `button "star" [e1] guessed`
	before := slowSnapshot(a, nil)
	WantIn(t, before, star)
	WantNotIn(t, before, "expired")
	a.Do("click", Obj{"ref": "e1"})
	a.Do("click", Obj{"selector": "#send"})
	WantIn(t, slowSnapshot(a, nil), star, "invalid\n  alert \"That code has expired.\"")
}
