package acting

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "github.com/relayd/relayd/relay/internal/e2e/rig"
)

var anyRef = regexp.MustCompile(` \[e\d+\]`)

func changesOf(r Reply) string { return anyRef.ReplaceAllString(r.Text("result.changes"), "") }

func TestAReceiptHasWhatTheClickBroughtAbout(t *testing.T) {
	t.Parallel()
	s, a := NewSite(t), Headless(t).Agent(t)
	const rooms = `<div id=p role=listbox aria-label=Rooms hidden><div role=option>Atrium</div></div>`
	const opened = "+ listbox \"Rooms\"\n+ option \"Atrium\"\n"
	filler := strings.Repeat("<section>"+strings.Repeat("<p><b>Filler</b></p>", 100)+"</section>", 10)
	for _, c := range []struct{ name, page, script, want string }{
		{"fading in", rooms, `b.textContent = "Open"; p.hidden = false; p.animate({opacity: [0, 1]}, {duration: 200, delay: 60, fill: "backwards"})`,
			opened + "+ button \"Open\"\n- button \"Go\"\n"},
		{"on a timer", rooms, `b.ariaExpanded = true; setTimeout(() => p.hidden = false, 80)`, opened + "~ button \"Go\" expanded\n"},
		{"a popup comes first", `<p id=n></p>` + rooms, `n.append("Hint"); p.hidden = false`, opened + "+ \"Hint\"\n"},
		{"redrawn", `<p id=n><button>Same</button></p>`, `n.innerHTML += "New"`, "+ \"New\"\n"},
		{"a class on a large page", `<nav id=n><button>One</button></nav>` + rooms + filler, `n.className = document.body.className = "busy"; p.hidden = false`, opened},
		{"kept far away", filler + `<footer>End<div id=d style="position:fixed; top:0; display:none">Sure?</div></footer>`, `d.style.display = ""`, "+ \"Sure?\"\n"},
		{"a large page redrawn", `<main id=m>` + filler + `</main>`, `m.innerHTML = "<h1>New</h1>" + m.innerHTML`, "+ heading \"New\" level=1\n"},
	} {
		a.Open(s.Page(`<button id=b>Go</button>` + c.page + `<script>b.onclick = () => {` + c.script + `}</script>`))
		if got := changesOf(a.Do("click", Obj{"selector": "#b"})); got != c.want {
			t.Errorf("%s: got\n%.600s\nwant\n%s", c.name, got, c.want)
		}
	}
}

func TestAMenuOnALargePage(t *testing.T) {
	t.Parallel()
	a := Headless(t).Agent(t)
	filler := "<p>" + strings.Repeat("<span>. </span>", 1000) + "</p>"
	a.Open(NewSite(t).Page(`<div id=app><nav><button>One</button></nav>` + filler + `<button id=file>File</button>` + filler + `</div>
		<script>count = 19; file.onclick = () => {
			app.className = "busy";
			const items = Array.from({length: count}, (_, i) => "<li role=menuitem><i></i><i></i><i></i><span>Item " + i);
			document.body.insertAdjacentHTML("beforeend", "<ul id=m role=menu style='position:fixed; top:0; right:0'>" + items.join(""));
			m.onclick = () => { m.remove(); app.className = ""; count = 400 };
		}</script>`))
	want := "+ menu\n"
	for i := range 19 {
		want += fmt.Sprintf("+ menuitem \"Item %d\"\n", i)
	}
	whole := a.Do("click", Obj{"selector": "#file"})
	WantEqual(t, changesOf(whole), want)
	WantEqual(t, whole.Get("result.truncated"), nil)
	WantEqual(t, changesOf(a.Do("click", Obj{"selector": "li:first-child"})), "- menu lines=19\n")

	cut := a.Do("click", Obj{"selector": "#file"})
	missing := 401 - strings.Count(changesOf(cut), "+ ")
	WantEqual(t, cut.Get("result.truncated"), true)
	WantIn(t, changesOf(cut), want, fmt.Sprintf("… %d more\n", missing))
	WantIn(t, cut.Text("result.note"), fmt.Sprint(missing), "snapshot")
}

func TestAFormThatValidationRefuses(t *testing.T) {
	t.Parallel()
	a := Headless(t).Agent(t)
	a.Open(NewSite(t).Page(`<form oninput="checkValidity()"><input id=city aria-label=City required>
		<input id=zip aria-label=Zip><button>Send</button></form><script>zip.setCustomValidity("Five digits")</script>`))
	WantIn(t, a.Do("click", Obj{"selector": "button"}).Text("result.note"), "not sent", `"City": "Please fill`, `"Zip": "Five digits"`)
	WantNotIn(t, a.Do("type", Obj{"selector": "#city", "text": "Faro"}).Text("result.note"), "not sent", "invalid")
	WantEqual(t, a.Do("press", Obj{"key": "Enter"}).Text("result.note"), `The form was not sent. textbox "Zip": "Five digits".`)
}
