package reading

import (
	"regexp"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
)

func invoicesPage(s *Site) string {
	frame := s.Page(`<button onclick="this.textContent = 'Paid'">Pay</button><a href="#">Next</a>`)
	return s.Page(`<body onclick="document.title = event.composedPath()[0].closest('[id]')?.id">
	<h1>Invoices</h1><a id="next1" href="#">Next</a>
	<button id="save"><b>Save</b></button><button id="draft">Save draft</button><button hidden>Erase</button>
	<button id="quoted">Say "hi" >> \ now</button><button id="pay-later">Pay later</button>
	<button id="long">` + strings.Repeat("very ", 80) + `long</button><button id="gear"><svg width="9" height="9"></svg></button>
	<label>Email <input id="email" placeholder="you@example.com"></label>
	<span id="city-label">City</span><input id="city" aria-labelledby="city-label">
	<label><input id="gift" type="checkbox" checked> Gift</label><select aria-label="Size"><option>S<option>M</select>
	<label>Tags:</label><input id="tags" aria-label="Tags">
	<p>Due <span id="due">on Friday</span> at noon</p><div id="card">Open card</div>
	<table><tr><td>Invoice 1002<td id="amount">$30<td><button id="delete2">Delete</button>
	<tr><td>Invoice 10021<td>$40<td><button id="delete21">Delete</button><tr><td>Invoice 100<td>$50<td>Locked</table>
	<div id="host"></div><section aria-label="Checkout"><iframe title="Payment" src="` + frame + `"></iframe></section>
	<a id="next3" href="#">Next</a>
	<script>card.addEventListener("click", () => {});
	host.attachShadow({mode: "open"}).innerHTML = '<button id="shadowed">Inside</button>'</script>`)
}

func TestLocatorsFindWhatASnapshotShows(t *testing.T) {
	t.Parallel()
	a, p := openPage(t, invoicesPage(NewSite(t)))
	query := func(selector string) Reply {
		return a.Do("query_element", Obj{"selector": selector, "all": true}, longTimeout)
	}
	for locator, id := range map[string]string{
		`clickable "Open card"`: "card", `button "Save"`: "save", `BUTTON  " s ave "`: "save", `button 'draft'`: "draft",
		`"Save"`: "save", `text=Save`: "save", `role=button[name="Save"]`: "save", `"Inside"`: "shadowed",
		`"Email"`: "email", `"Tags:"`: "tags", `"Tags"`: "tags", `"you@example"`: "email", `"City"`: "city", `"on friday"`: "due", `cell "$30"`: "amount",
		`role=checkbox[checked]`: "gift", `button "Say \"hi\" >> \\ now"`: "quoted",
		`row "Invoice 1002" >> button "Delete"`: "delete2", `"Invoice 10021" >> "Delete"`: "delete21",
		`tr:nth-child(2) >> button "Delete"`: "delete21", `row "$30" >> button`: "delete2",
		`+ row "Invoice 1002 | $30" >> button`: "delete2",
		`row >> nth=1 >> button`:               "delete21", `link "Next" >> nth=0`: "next1", `link "Next" >> nth=2`: "next3",
		`link "Next" >> nth=-1`: "next3",
	} {
		found, want := query(locator), query("#"+id)
		if found.Get("result.count") != 1.0 || found.Text("result.ref") != want.Text("result.ref") {
			t.Errorf("%s: want #%s, got %s", locator, id, found.Raw)
		}
	}
	for _, line := range regexp.MustCompile(`(?m)^ *(\w* ?"(?:\\.|[^\\"])*")(?: \[(e\d+)\])?.*$`).FindAllStringSubmatch(slowSnapshot(a, nil), -1) {
		for _, locator := range line[:2] {
			WantIn(t, query(locator).Raw, `"exists":true`, `"ref":"`+line[2])
		}
	}
	for _, locator := range []string{`button "Pay"`, `iframe "Payment" >> button`, `region "Checkout" >> "Pay"`} {
		WantEqual(t, query(locator).Text("result.name"), "Pay")
	}
	WantIn(t, a.Do("click", Obj{"selector": `button "Pay"`}, longTimeout).Raw, "Paid")
	a.Do("fill", Obj{"fields": []Obj{{"selector": `"Email"`, "value": "a@b.test"}}, "submit": `button "Save"`}, longTimeout)
	WantEqual(t, p.Eval(t, "document.title + email.value"), "savea@b.test")
	WantEqual(t, a.Do("capture_selection", Obj{"selector": `textbox "Email"`}).Text("result.selection.selected_text"), "a@b.test")
	WantNotIn(t, a.Snapshot(Obj{"selector": `row "Invoice 1002"`}), "$40")

	for _, selector := range []string{`button "Delete"`, "td button"} {
		WantInSequence(t, a.Fails(action.CodeAmbiguous, "click", Obj{"selector": selector}).Text("error"),
			query("#delete2").Text("result.ref"), "Invoice 1002 $30", query("#delete21").Text("result.ref"), "Invoice 10021 $40")
	}
	for locator, want := range map[string]string{
		`button "Save drafts"`: `The nearest: button "Save draft"`, `link "Save"`: `button "Save"`, `button "Erase"`: "Nothing visible",
		`row "Invoice 100" >> button "Delete"`: `inside row "Invoice 100"`, `link "Next" >> nth=3`: "among the 3",
	} {
		WantIn(t, a.Fails(action.CodeNoMatch, "click", Obj{"selector": locator}).Text("error"), want)
	}
	for _, malformed := range []string{`button "Save`, `row "A" >>`, `nth=0`, `"A" >> nth=x`} {
		a.Fails(action.CodeValidation, "click", Obj{"selector": malformed})
	}
}

func TestALocatorCannotTestForASecret(t *testing.T) {
	t.Parallel()
	a, _ := openPage(t, NewSite(t).Page(`<form><input type="password" aria-label="Password" value="hunter2hunter2">
		<p>Sign in</p><p hidden>unseen</p></form>`))
	for locator, want := range map[string]bool{
		`form "Sign in"`: true, `"hunter2"`: false, `form "hunter2"`: false, `textbox "hunter2"`: false,
		`form >> [value^=hunter]`: false, `form "unseen"`: false,
	} {
		found := a.Do("query_element", Obj{"selector": locator, "all": true}, longTimeout)
		WantEqual(t, found.Get("result.exists"), want)
		WantNotIn(t, found.Raw, "hunter2")
	}
}

func TestABatchCrossesPagesWithLocators(t *testing.T) {
	t.Parallel()
	s := NewSite(t)
	second := s.Page(`<script>setTimeout(() => document.body.innerHTML =
		'<button onclick="setTimeout(() => this.remove(), 400)">Finish</button>' + '<li>Item'.repeat(101), 400)</script><body>`)
	a, _ := openPage(t, s.Page(`<a href="`+second+`">Continue</a>`))
	step := func(name string, payload Obj) Obj { return Obj{"action": name, name: payload} }
	done := a.Do("batch", Obj{"steps": []Obj{
		step("click", Obj{"selector": `link "Continue"`}), step("snapshot", Obj{"selector": `button "Finish"`}),
		step("click", Obj{"selector": `"Finish"`}), step("wait", Obj{"selector_gone": `button "Finish"`}),
		step("query_element", Obj{"selector": "button"}), step("query_element", Obj{"selector": "li", "all": true}),
	}}, longTimeout)
	WantEqual(t, done.Get("result.steps.4.result.exists"), false)
	WantEqual(t, done.Get("result.steps.5.result.count"), 101)
	WantEqual(t, len(done.List("result.steps.5.result.matches")), 100)
	WantEqual(t, done.Get("result.steps.5.result.truncated"), true)
}
