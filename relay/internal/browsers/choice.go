package browsers

import (
	"slices"
	"strings"

	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
)

// PairedNames lists the paired browsers.
func (r *Registry) PairedNames() (names []string) {
	for _, browser := range r.Store.Browsers() {
		names = append(names, browser.Name)
	}
	return names
}

// Choose checks a name, or gives the default for none. That is "" while there is none to choose.
func (r *Registry) Choose(asked string) (string, error) {
	asked = strings.ToLower(strings.TrimSpace(asked))
	if pairing.IsRemote(asked) {
		return r.ChooseRemote(asked)
	}
	paired := r.PairedNames()
	choices := strings.Join(append(slices.Clone(paired), Managed), ", ")
	switch {
	case asked == Managed || slices.Contains(paired, asked):
		return asked, nil
	case asked != "":
		return "", action.Errorf(action.CodeValidation, "no browser is named %q; there are: %s", asked, choices).
			WithHint("Choose one of those, or pair it with `relayd pair`.")
	case r.Managed.Default:
		return Managed, nil
	case len(paired) > 1:
		return "", action.Errorf(action.CodeValidation, "several browsers are paired, and the session names none; there are: %s", choices).
			WithHint("Choose one with `relayd token --browser NAME`.")
	default:
		return strings.Join(paired, ""), nil
	}
}

// Bind settles the browser of a session that was minted before any was paired.
func (r *Registry) Bind(session pairing.Session) (string, error) {
	if session.Browser != "" {
		return session.Browser, nil
	}
	name, err := r.Choose("")
	if err != nil {
		return "", err
	}
	if name == "" {
		return "", action.Errorf(action.CodeUnavailable, "no browser is paired").
			WithHint("Load the folder from `relayd extension` into Chrome and enter the code from `relayd pair`, or use `relayd token --browser managed`.")
	}
	return name, r.Store.Bind(session.ID, name)
}
