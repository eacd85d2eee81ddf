package bridge

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/relayd/relayd/relay/action"
)

const (
	defaultWait  = 30 * time.Second
	globInterval = 250 * time.Millisecond
)

// conditions gives one wait action for each condition, with the pause first.
func (b *actBody) conditions() (steps []action.Request, err error) {
	if b.Fn != "" {
		return nil, invalid("wait does not take fn").WithHint("Use evaluate with a function that returns a promise.")
	}
	var pause, text action.Wait
	if b.TimeMS != nil {
		pause.MS = cmp.Or(*b.TimeMS, 1)
	}
	if b.Text != nil {
		text.Text = *b.Text
	}
	for _, wait := range []action.Wait{pause, text, {TextGone: b.TextGone}, {Selector: b.Selector}, {URL: b.URL}, {LoadState: b.LoadState}} {
		if wait != (action.Wait{}) {
			steps = append(steps, action.Request{Action: "wait", Payload: wait})
		}
	}
	if steps == nil {
		return nil, invalid("wait has no condition").WithHint("Add timeMs, text, textGone, selector, url or loadState.")
	}
	return steps, nil
}

func (x *exchange) wait(steps []action.Request) error {
	// A pause does not look at its tab, and would succeed for one that is not there.
	tab, err := x.findTab()
	if err != nil {
		return err
	}
	x.tabID, x.timeout = tab.TabID, cmp.Or(x.timeout, defaultWait)
	for _, step := range steps {
		switch condition := step.Payload.(*action.Wait); {
		case condition.MS > 0:
			err = x.send(step, nil)
		case strings.Contains(condition.URL, "*"):
			err = x.waitForGlob(condition.URL)
		default:
			err = x.do("wait", condition, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var globSyntax = regexp.MustCompile(`\*+|\{[^{}*]*\}|[^*{]+|\{`)

// translateGlob gives a pattern for the whole address, and a wider one that the wait action understands.
func translateGlob(glob string) (exact *regexp.Regexp, wider string) {
	var pattern, parts strings.Builder
	for _, token := range globSyntax.FindAllString(glob, -1) {
		expression, part := regexp.QuoteMeta(token), "*"
		switch {
		case token == "*":
			expression = "[^/]*"
		case token[0] == '*':
			expression = ".*"
		case token[0] == '{' && len(token) > 1:
			expression = "(?:" + strings.ReplaceAll(regexp.QuoteMeta(token[1:len(token)-1]), ",", "|") + ")"
		default:
			part = token
		}
		pattern.WriteString(expression)
		parts.WriteString(part)
	}
	return regexp.MustCompile("^" + pattern.String() + "$"), parts.String()
}

// waitForGlob looks again after the wait action, for which **/cart would match at /cart/sign-in too.
func (x *exchange) waitForGlob(glob string) error {
	exact, wider := translateGlob(glob)
	for deadline := time.Now().Add(x.timeout - x.spent); ; x.spent = x.timeout - time.Until(deadline) {
		if err := x.do("wait", action.Wait{URL: wider}, nil); err != nil {
			return err
		}
		tab, err := x.findTab()
		if err != nil || exact.MatchString(tab.URL) {
			return err
		}
		if time.Until(deadline) <= globInterval {
			return action.Errorf(action.CodeTimeout, "the address is %.200q, which does not match %.200q", tab.URL, glob).
				WithHint("A glob must match the whole address. End it with ** to allow more.")
		}
		select {
		case <-time.After(globInterval):
		case <-x.request.Context().Done():
			return x.request.Context().Err()
		}
	}
}
