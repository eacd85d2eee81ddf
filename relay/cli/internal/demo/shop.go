package demo

import (
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"regexp"

	"github.com/relayd/relayd/relay/action"
)

//go:embed page.html
var pageSource string

// page is the form, or the answer to a form that it is given.
var page = template.Must(template.New("page").Parse(pageSource))

func serveShop(w http.ResponseWriter, r *http.Request) {
	if err := r.ParseForm(); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	_ = page.Execute(w, r.PostForm)
}

// order fills the shop's form in, submits it and reads the answer.
func order(do doer) error {
	var seen action.SnapshotResult
	if err := do(action.Request{Action: "snapshot"}, &seen); err != nil {
		return err
	}
	if seen.Text == nil {
		return errors.New("the snapshot has no text")
	}
	var missing error
	refOf := func(control string) string {
		found := regexp.MustCompile(`(?m)^ *` + regexp.QuoteMeta(control) + ` \[(e\d+)\]`).FindStringSubmatch(*seen.Text)
		if found == nil {
			missing = fmt.Errorf("the snapshot has no %s", control)
			return ""
		}
		return found[1]
	}
	field := func(control, value string) action.FillField {
		return action.FillField{Target: action.Target{Ref: refOf(control)}, Value: &value}
	}
	fill := action.Fill{Fields: []action.FillField{
		field(`textbox "Book"`, "Tide Tables"), field(`combobox "Delivery"`, "courier"), field(`checkbox "Gift wrap"`, "true"),
	}}
	submit := action.Click{Place: action.Place{Target: action.Target{Ref: refOf(`button "Order"`)}}}
	if missing != nil {
		return missing
	}
	return do.each(
		action.Request{Action: "fill", Payload: fill},
		action.Request{Action: "click", Payload: submit},
		action.Request{Action: "snapshot"},
	)
}
