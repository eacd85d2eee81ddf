package snapshot

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func texts(names ...string) []Node {
	nodes := []Node{}
	for _, name := range names {
		nodes = append(nodes, Node{Role: "text", Name: name})
	}
	return nodes
}

func numbered(prefix string, count int) (nodes []Node) {
	for i := range count {
		nodes = append(nodes, texts(fmt.Sprint(prefix, i))...)
	}
	return nodes
}

func TestDiff(t *testing.T) {
	for _, c := range []struct {
		walk Walk
		want string
	}{
		{Walk{Before: texts("a"), Nodes: []Node{{Role: "text", Name: "a", Depth: 3}}}, ""},
		{Walk{Before: texts(), Nodes: texts("a")}, "+ \"a\"\n"},
		{Walk{Before: texts("a", "b", "c", "d"), Nodes: texts("a", "x", "c")}, "- \"b\"\n+ \"x\"\n- \"d\"\n"},
		{Walk{Before: texts("a", "b", "c"), Nodes: texts("x", "a", "b"), Partial: true}, "+ \"x\"\n"},
	} {
		if page, err := c.walk.Page(Outline, Cursor{}, 256); err != nil || page.Text != c.want || page.Cursor != "" {
			t.Errorf("%+v gave %+v, %v; want %q", c.walk, page, err, c.want)
		}
	}
}

func TestDiffAccountsForEveryLine(t *testing.T) {
	lists := rapid.SliceOfN(rapid.SampledFrom(numbered("", 6)), 0, 400)
	rapid.Check(t, func(t *rapid.T) {
		before, after := lists.Draw(t, "before"), lists.Draw(t, "after")
		balance := map[string]int{}
		for _, node := range before {
			balance[node.Name]++
		}
		for _, change := range compare(before, after, false) {
			balance[change.node.Name] += map[string]int{added: 1, removed: -1}[change.mark]
		}
		for _, node := range after {
			balance[node.Name]--
		}
		if maps.DeleteFunc(balance, func(_ string, count int) bool { return count == 0 }); len(balance) > 0 {
			t.Fatalf("unaccounted for: %v", balance)
		}
	})
}

func TestManyScatteredChangesStayExact(t *testing.T) {
	before := numbered("row ", 20_000)
	after := slices.Clone(before)
	for i := 0; i < len(after); i += 100 {
		after[i].Name += " sold"
		after[i+10], after[i+11] = after[i+11], after[i+10]
	}
	if got := len(compare(before, after, false)); got != 800 {
		t.Errorf("200 changed and 200 moved lines gave %d edits, want 800", got)
	}
}

func TestChanges(t *testing.T) {
	long := strings.Repeat("x", 3000)
	for _, c := range []struct {
		effect   Effect
		maxBytes int
		want     string
	}{
		{Effect{Before: texts("a", "t"), After: texts("b", "t"), Touched: texts("b", "t")}, 18, "+ \"b\"\n~ \"t\"\n- \"a\"\n"},
		{Effect{Before: numbered("old", 9), After: numbered("new", 2)}, 40, "+ \"new0\"\n+ \"new1\"\n- \"old0\"\n… 8 more\n"},
		{Effect{After: numbered("new", 9), Touched: texts("sort")}, 40, "+ \"new0\"\n+ \"new1\"\n~ \"sort\"\n… 7 more\n"},
		{Effect{After: texts("a"), Omitted: 300}, 2048, "+ \"a\"\n… 300 more\n"},
		{Effect{Before: slices.Repeat(texts("a"), 14)}, 2048, strings.Repeat("- \"a\"\n", 10) + "… 4 more\n"},
		{Effect{After: texts(long, "b")}, 2048, "+ \"" + long[:197] + "…\"\n+ \"b\"\n"},
		{Effect{After: texts("abcdef")}, 5, ""},
	} {
		if got, _ := c.effect.Changes(c.maxBytes); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestChangesFitAndCountTheRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		effect := Effect{Before: rapid.SliceOf(anyNode).Draw(t, "before"), After: rapid.SliceOf(anyNode).Draw(t, "after")}
		maxBytes := rapid.IntRange(20, 2048).Draw(t, "maxBytes")
		got, missing := effect.Changes(maxBytes)
		total := 0
		for line := range strings.Lines(got) {
			count := 1
			if _, err := fmt.Sscanf(line, "… %d more", &count); err == nil && count != missing {
				t.Fatalf("%q, but %d are missing", line, missing)
			}
			total += count
		}
		if want := len(effect.edits()); len(got) > maxBytes || total != want {
			t.Fatalf("%q tells of %d changes in %d bytes, want %d", got, total, len(got), want)
		}
	})
}
