package trace

import (
	"reflect"
	"regexp"
	"strings"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/fields"
)

var (
	// Any other key may be one character of a password.
	commandKey = regexp.MustCompile(`^(Shift\+)?(Enter|Tab|Escape|Backspace|Delete|Home|End|Page(Up|Down)|Arrow\w+|F\d+|Shift|Alt)$|^(Control|Meta)`)
	queryValue = regexp.MustCompile(`=[^&#]+`)
	userInfo   = regexp.MustCompile(`^(\w+://)?[^/?#]*@`)
)

// A redaction takes out of one step what the catalogue's tags do not allow in a trace.
type redaction struct {
	*masker
	// privileged steps show nothing that is not marked as plain or as an address.
	privileged bool
	// stored steps carry a site's data, whose later copies are hidden too.
	stored    bool
	succeeded bool
	receipt   action.Receipt
}

// request withholds any text whose kind it does not know. index is the place of members in their list.
func (r redaction) request(t reflect.Type, members object, index int) {
	for _, f := range fields.Of(t) {
		value, given := members[f.Name]
		inner, nested := f.Members()
		switch {
		case !given, f.Kind == fields.Plain:
		case f.Kind.IsChecked(), f.Kind == fields.Pattern:
			members[f.Name] = mapStrings(value, withoutParameters)
		case r.privileged, f.Kind == fields.Private:
			r.withhold(members, f.Name)
		case f.Kind == fields.Typed:
			members[f.Name] = mapStrings(value, func(text string) string { return r.typed(text, index) })
		case f.Kind == fields.Key && commandKey.MatchString(value.(string)):
		case nested:
			for i, item := range objects(value) {
				r.request(inner, item, i)
			}
		default:
			members[f.Name] = mapStrings(value, func(string) string { return withheld })
		}
	}
}

// result leaves what was read from a page, which the extension has masked.
func (r redaction) result(t reflect.Type, members object) {
	kinds := map[string]fields.Kind{}
	for _, f := range fields.Of(t) {
		kinds[f.Name] = f.Kind
		if inner, nested := f.Members(); nested && !r.privileged {
			for _, item := range objects(members[f.Name]) {
				r.result(inner, item)
			}
		}
	}
	for name := range members {
		if kinds[name] == fields.Private || (r.privileged && kinds[name] != fields.Plain) {
			r.withhold(members, name)
		}
	}
}

func (r redaction) withhold(members object, name string) {
	if r.stored {
		r.rememberStored(name, members[name])
	}
	members[name] = withheld
}

// typed keeps text only where a field that is not secret was seen to contain it.
func (r redaction) typed(text string, index int) string {
	read := r.receipt.Fields
	wasRead := index < len(read)
	switch {
	case wasRead && !read[index].Masked && strings.Contains(read[index].Value, text):
		return text
	case wasRead && read[index].Masked, !wasRead && r.succeeded:
		r.remember(text)
	case len(text) >= minTypedBytes:
		r.doubtful = append(r.doubtful, text)
	}
	return withheld
}

// withoutParameters keeps no parameter's value, since only the extension knows which are secret.
func withoutParameters(address string) string {
	return queryValue.ReplaceAllString(userInfo.ReplaceAllString(address, "$1"), "="+withheld)
}

// objects gives an object, or the objects of a list.
func objects(value any) (found []object) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		members, _ := item.(object)
		found = append(found, members)
	}
	return found
}
