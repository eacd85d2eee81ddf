package reading

import (
	"testing"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
)

func TestReadPageGivesMarkdown(t *testing.T) {
	t.Parallel()
	a, _ := openPage(t, NewSite(t).Page(`<h1>Guide</h1><p>Some <b>bold</b> and <a href="http://c.test/a(b)">a link</a>, 2*3.</p>
		<ul><li>One<ol start="3"><li>Inner</ol><li>Two</ul><blockquote>Said</blockquote><pre>if a:
  b</pre><table id="t"><tr><th>Key<th>Value<tr><td>a|b<td><code>c</code></table><p># Plain</p>`))
	const table = "| Key | Value |\n| --- | --- |\n| a\\|b | `c` |\n"
	WantEqual(t, a.Do("read_page").Text("result.markdown"), "# Guide\n\nSome **bold** and [a link](http://c.test/a%28b%29), 2\\*3.\n\n"+
		"- One\n  3. Inner\n- Two\n\n> Said\n\n```\nif a:\n  b\n```\n\n"+table+"\n\\# Plain\n")
	WantEqual(t, a.Do("read_page", Obj{"selector": "#t"}).Text("result.markdown"), table)
}

func TestQueryElementDescribesItsTarget(t *testing.T) {
	t.Parallel()
	s := NewSite(t)
	s.Serve("/inner", `<input id="city" aria-label="City" value="Oslo" style="position:fixed;left:10px;top:20px;width:80px;height:30px;box-sizing:border-box">`)
	a, _ := openPage(t, s.Page(`<p>One</p><p>Two</p><button hidden>Gone</button>
		<iframe src="http://c.test:PORT/inner" style="position:fixed;left:100px;top:200px;border:5px solid"></iframe>`))
	query := func(selector string, fields ...string) (values []any) {
		r := a.Do("query_element", Obj{"selector": selector}, longTimeout)
		for _, field := range fields {
			values = append(values, r.Get("result."+field))
		}
		return values
	}
	WantEqual(t, query("#city", "role", "name", "value", "visible", "box.x", "box.y", "box.width", "box.height"), "[textbox City Oslo true 115 225 80 30]")
	WantEqual(t, query("p", "count", "text"), "[2 One]")
	WantEqual(t, query("button", "exists", "visible"), "[true false]")
	WantEqual(t, query("#none", "exists", "count"), "[false 0]")
	a.Fails(action.CodeValidation, "query_element", Obj{"selector": "p["})
}
