package jstests

import (
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// loadPage gives a DOM that is built from markup, with the page scripts' exports as globals.
func loadPage(t reporter, markup string) *jsVM {
	t.Helper()
	document, err := html.Parse(strings.NewReader(markup))
	if err != nil {
		t.Fatalf("parse the page: %v", err)
	}
	nodes := slices.AppendSeq([]*html.Node{document}, document.Descendants())

	vm := newVM(t)
	vm.set(t, "hostQuerySelectorAll", func(selector string) ([]int, error) {
		group, err := cascadia.ParseGroup(selector)
		if err != nil {
			return nil, err
		}
		indexes := []int{}
		for _, match := range cascadia.QueryAll(document, group) {
			indexes = append(indexes, slices.Index(nodes, match))
		}
		return indexes, nil
	})
	vm.runFake(t, "dom.js")
	vm.runFake(t, "style.js")
	if err := vm.call(t, nil, "buildDocument", describeNodes(nodes)); err != nil {
		t.Fatalf("build the page: %v", err)
	}
	scripts := readPageScripts(t)
	vm.runScript(t, "extension/page/namespace.js")
	pathByName := map[string]string{}
	for _, script := range scripts {
		if script.path == "main.js" { // It would start all the others.
			continue
		}
		vm.runScript(t, "extension/page/"+script.path)
		for _, name := range script.exports {
			pathByName[name] = script.path
		}
	}
	vm.runFake(t, "page-exports.js")
	if err := vm.call(t, nil, "exposeExports", pathByName); err != nil {
		t.Fatalf("expose the page scripts: %v", err)
	}
	// It watches for revealed passwords from the moment of injection.
	vm.mustEval(t, nil, `relayd.require("masking/secrets.js")`)
	return vm
}

// describeNodes gives a row for each node: kind, parent's index, tag or text, and attributes.
func describeNodes(nodes []*html.Node) [][]any {
	kinds := map[html.NodeType]string{
		html.DocumentNode: "document", html.DoctypeNode: "doctype", html.ElementNode: "element",
		html.TextNode: "text", html.CommentNode: "comment",
	}
	indexes := make(map[*html.Node]int, len(nodes))
	rows := make([][]any, len(nodes))
	for i, node := range nodes {
		indexes[node] = i
		kind := kinds[node.Type]
		if node.Namespace != "" {
			kind = "foreign"
		}
		var attributes [][2]string
		for _, attribute := range node.Attr {
			attributes = append(attributes, [2]string{attribute.Key, attribute.Val})
		}
		rows[i] = []any{kind, indexes[node.Parent], node.Data, attributes}
	}
	return rows
}

type capped struct {
	Value     string
	Truncated bool
}

// capture evaluates source that ends in a capped result.
func (vm *jsVM) capture(t reporter, source string) capped {
	t.Helper()
	var result capped
	vm.mustEval(t, &result, source)
	return result
}
