package bridge

import (
	"encoding/json"
	"math"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/relayd/relayd/relay/action"
)

const (
	defaultMaxChars = 80_000
	minMaxBytes     = 256
	cutNotice       = "[cut short: raise maxChars, or give a selector]\n"
)

type element struct {
	Role string `json:"role"`
	Name string `json:"name"`
}

func takeSnapshot(x *exchange) error {
	query := x.request.URL.Query()
	if format := query.Get("format"); format != "" && format != "ai" {
		return invalid("format cannot be %.64q", format).WithHint("Use ai, or leave it out.")
	}
	if query.Get("frame") != "" || isOn(query.Get("labels")) {
		return invalid("the bridge takes neither frame nor labels").WithHint("Leave them out. A snapshot includes frames.")
	}
	maxChars, depth, timeoutMS := defaultMaxChars, math.MaxInt, 0
	if err := readCounts(query, map[string]*int{"maxChars": &maxChars, "depth": &depth, "timeoutMs": &timeoutMS}); err != nil {
		return err
	}
	if maxChars == 0 {
		maxChars = maxResultBytes
	}
	if err := x.applyCommonFields(commonFields{TimeoutMS: timeoutMS}); err != nil {
		return err
	}
	if err := x.pinTab(); err != nil {
		return err
	}
	page := action.SnapshotResult{Text: new(string)}
	err := x.do("snapshot", action.Snapshot{
		Target:      action.Target{Selector: query.Get("selector")},
		Interactive: isOn(query.Get("interactive")) || query.Get("mode") == "efficient",
		Paging:      action.Paging{MaxBytes: min(max(maxChars, minMaxBytes), maxResultBytes)},
	}, &page)
	if err != nil {
		return err
	}
	text, refs, cut := toOpenClawList(*page.Text, depth, maxChars)
	if cut = cut || page.Truncated; cut {
		text += cutNotice
	}
	x.answer = object{"format": "ai", "url": page.URL, "title": page.Title, "snapshot": text, "refs": refs, "truncated": cut}
	if page.Note != "" {
		x.answer["note"] = page.Note
	}
	return nil
}

func isOn(value string) bool { return value == "1" || strings.EqualFold(value, "true") }

func readCounts(query url.Values, counts map[string]*int) (err error) {
	for name, count := range counts {
		if text := query.Get(name); text != "" {
			if *count, err = strconv.Atoi(text); err != nil || *count < 0 {
				return invalid("%s cannot be %.64q", name, text).WithHint("Use a whole number from 0.")
			}
		}
	}
	return nil
}

// A page's text is always inside the quotes, so it cannot pass for a ref.
var lineWithRef = regexp.MustCompile(`^(?:([a-z0-9_=-]+) )?("(?:[^"\\]|\\.)*") \[(e[0-9]+)\]`)

// toOpenClawList writes an outline as the list that OpenClaw's clients read, and
// takes the refs from the very lines that it keeps.
func toOpenClawList(outline string, maxDepth, maxBytes int) (text string, refs map[string]element, cut bool) {
	var list strings.Builder
	refs = map[string]element{}
	for indented := range strings.Lines(outline) {
		line := strings.TrimLeft(indented, " ")
		depth := len(indented) - len(line)
		if depth > maxDepth {
			continue
		}
		parts := lineWithRef.FindStringSubmatch(line)
		switch {
		case parts != nil:
			line = strings.TrimSuffix(parts[0], parts[3]+"]") + "ref=" + parts[3] + "]" + line[len(parts[0]):]
		case strings.HasPrefix(line, `"`):
			line = "text: " + line
		case strings.HasPrefix(line, "-"):
			line = "listitem" + line[1:]
		}
		line = strings.Repeat("  ", depth) + "- " + line
		if list.Len()+len(line) > maxBytes {
			return list.String(), refs, true
		}
		list.WriteString(line)
		if parts != nil {
			named := element{Role: parts[1]}
			_ = json.Unmarshal([]byte(parts[2]), &named.Name) // an outline's strings are JSON
			refs[parts[3]] = named
		}
	}
	return list.String(), refs, false
}
