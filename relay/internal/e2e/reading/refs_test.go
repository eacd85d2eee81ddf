package reading

import (
	"testing"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
)

func TestARefBelongsToOneElement(t *testing.T) {
	t.Parallel()
	a, p := openPage(t, NewSite(t).Page(`<body onclick="document.title = event.target.textContent">
		<button>One</button><button id="two">Two</button><button id="three">Three</button>`))
	first := slowSnapshot(a, nil)
	two, three := Obj{"ref": RefIn(t, first, "Two")}, Obj{"ref": RefIn(t, first, "Three")}
	p.Eval(t, `document.body.insertAdjacentHTML("afterbegin", "<button>Zero</button>")`)
	WantEqual(t, slowSnapshot(a, nil), "button \"Zero\" [e4]\n"+first)
	a.Do("click", two, longTimeout)

	p.Eval(t, `two.replaceWith(two.cloneNode(true)); three.textContent = "Erase"`)
	hint := a.Fails(action.CodeStaleRef, "click", two).Text("hint")
	WantEqual(t, RefIn(t, hint, "Two"), RefIn(t, slowSnapshot(a, nil), "Two"))
	WantNotIn(t, slowSnapshot(a, nil), "[e2]")
	WantEqual(t, p.Eval(t, "document.title"), "Two")
	WantEqual(t, RefIn(t, slowSnapshot(a, nil), "Erase"), three["ref"])
	WantEqual(t, a.Do("click", three, longTimeout).Text("result.target.name"), "Erase")
}

func TestARefInAReusedRowIsStale(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]string{
		"list":        `<li><span></span> <button>Delete</button></li>`,
		"divs":        `<div class="row"><div><span></span></div><div><button>Delete</button></div></div>`,
		"same prefix": `<li><b>Invoice</b> <span></span> <button>Delete</button></li>`,
	} {
		t.Run(name, func(t *testing.T) {
			a, p := openPage(t, NewSite(t).Page(`<main>`+row+row+row+`</main><script>
				const show = (...names) => [...document.querySelector("main").children].forEach((row, i) =>
					names[i] ? row.querySelector("span").textContent = names[i] : row.remove());
				show("Ann", "Bob", "Cy")</script>`))
			slowSnapshot(a, nil)
			p.Eval(t, `show("Bob", "Cy")`)
			hint := a.Fails(action.CodeStaleRef, "click", Obj{"ref": "e2"}).Text("hint")
			WantEqual(t, RefIn(t, hint, "Delete"), RefIn(t, slowSnapshot(a, nil), "Delete"))
			WantNotIn(t, a.Fails(action.CodeStaleRef, "click", Obj{"ref": "e1"}).Text("hint"), "replacement")

			bob := Obj{"ref": RefIn(t, hint, "Delete")}
			p.Eval(t, `show("Cy")`)
			WantNotIn(t, a.Fails(action.CodeStaleRef, "click", bob).Text("hint"), "replacement")
		})
	}
}

func TestARefFromElsewhereIsStale(t *testing.T) {
	t.Parallel()
	s := NewSite(t)
	a, _ := openPage(t, s.Page(`<button>Save</button>`))
	old := a.Target("Save")
	a.Do("navigate", Obj{"history": "reload"})
	refused := a.Fails(action.CodeStaleRef, "click", old)
	WantIn(t, refused.Text("error"), "earlier document")
	current := a.Target("Save")
	WantEqual(t, RefIn(t, refused.Text("hint"), "Save"), current["ref"])
	WantEqual(t, a.Do("query_element", old).Get("result.exists"), false)

	a.Do("navigate", Obj{"url": s.Page(`<button>Save</button> another record`)})
	WantNotIn(t, a.Fails(action.CodeStaleRef, "click", current).Text("hint"), "replacement")

	a.Open(s.Page(`<button>Save</button>`))
	slowSnapshot(a, nil)
	WantIn(t, a.Fails(action.CodeStaleRef, "click", current).Text("error"), "another tab")
}
