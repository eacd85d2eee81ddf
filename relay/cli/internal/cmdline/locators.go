package cmdline

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A shell takes the quotes off a locator that is typed as a snapshot shows it, and splits it into words.
// These functions put it together again.

var (
	// rolesOnly are no HTML tags, so as CSS they would match nothing.
	rolesOnly = strings.Fields(`alert alertdialog banner cell checkbox clickable columnheader combobox complementary contentinfo
		draggable droptarget grid gridcell group heading list listbox listitem log menubar menuitem menuitemcheckbox menuitemradio
		navigation progressbar radio radiogroup region row rowheader scrollable searchbox slider spinbutton status switch tab
		tablist tabpanel textbox toolbar tooltip tree treegrid treeitem`)
	rolesAndTags = strings.Fields("article audio blockquote button canvas dialog form iframe img link main menu meter option search table video")

	roleAndName = regexp.MustCompile(`^[a-z]+ ".*"`)
	// CSS is not written with a capital, or in another script, and without any of its punctuation.
	plainName = regexp.MustCompile(`^(?:\p{Lu}\p{Ll}|[^\x00-\x7f])[^#.\[:>*+~,="\\]*$`)
)

func isRole(word string) bool {
	return slices.Contains(rolesOnly, word) || slices.Contains(rolesAndTags, word)
}

// leadingLocator leaves at least `spare` arguments over.
func leadingLocator(args []string, spare int) (locator string, taken int) {
	var steps []string
	for {
		step, rest := args[taken], args[taken+1:]
		// "fill button Ada e4 true" has CSS and a value.
		named := slices.Contains(rolesOnly, step) || slices.Contains(rolesAndTags, step) && (spare == 0 || len(rest) == spare+1 || slices.Index(rest, ">>") == 1)
		switch taken++; {
		case named && len(rest) > spare && rest[0] != ">>":
			step += " " + quotedName(rest[0])
			taken++
		case plainName.MatchString(step) && !isRef(step):
			step = quotedName(step)
		}
		steps = append(steps, step)
		if len(args) < taken+2 || args[taken] != ">>" {
			return strings.Join(steps, " >> "), taken
		}
		taken++
	}
}

func quotedName(name string) string {
	if _, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return name
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
}

// withLocators reads arguments that begin with a target, and have `after` more behind it.
func withLocators(after int, read func(*Command, []string) error) func(*Command, []string) error {
	return func(c *Command, args []string) error {
		if len(args) <= after {
			return read(c, args)
		}
		locator, taken := leadingLocator(args, after)
		return read(c, slices.Concat([]string{locator}, args[taken:]))
	}
}
