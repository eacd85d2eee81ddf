package relay

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/relaytest"
)

// These translate other vocabularies, one action at a time.
var mayNameActions = []string{"relay/action", "bridge", "relay/cli/internal/cmdline"}

// decisionsByName finds the places where a new action could be forgotten: a
// comparison with an action's name, a list of names, or a switch on its types.
func decisionsByName(files *token.FileSet, file *ast.File) (found []string) {
	var names, typeNames []string
	for _, spec := range action.Catalogue() {
		names = append(names, `"`+spec.Name+`"`)
		typeNames = append(typeNames, fmt.Sprintf("%T", spec.NewInput()), fmt.Sprintf("%T", spec.NewResult()))
	}
	count := func(known []string, expressions ...ast.Expr) int {
		return len(slices.DeleteFunc(slices.Clone(expressions), func(e ast.Expr) bool { return !slices.Contains(known, types.ExprString(e)) }))
	}
	isActionName := func(e ast.Expr) bool {
		text := strings.ToLower(types.ExprString(e))
		return strings.HasSuffix(text, "action") || strings.HasSuffix(text, "name")
	}
	ast.Inspect(file, func(node ast.Node) bool {
		decides := false
		switch node := node.(type) {
		case *ast.BinaryExpr:
			decides = (node.Op == token.EQL || node.Op == token.NEQ) && isActionName(node.X) && count(names, node.Y) > 0
		case *ast.SwitchStmt:
			decides = node.Tag != nil && isActionName(node.Tag) && slices.ContainsFunc(node.Body.List, func(clause ast.Stmt) bool {
				return count(names, clause.(*ast.CaseClause).List...) > 0
			})
		case *ast.CaseClause:
			decides = count(typeNames, node.List...) > 0
		case *ast.CompositeLit:
			decides = count(names, node.Elts...) > 1
		}
		if decides {
			found = append(found, files.Position(node.Pos()).String())
		}
		return true
	})
	return found
}

func TestOnlyTheCatalogueTellsActionsApart(t *testing.T) {
	files := token.NewFileSet()
	for name, p := range packages() {
		if slices.Contains(mayNameActions, name) || strings.HasPrefix(name, "e2e") {
			continue
		}
		for _, source := range p.GoFiles {
			for _, place := range decisionsByName(files, relaytest.Must(parser.ParseFile(files, filepath.Join(p.Dir, source), nil, 0))) {
				t.Errorf("%s singles out actions; give them a trait or a tag in the catalogue", place)
			}
		}
	}
}

func TestDecisionsByNameAreFound(t *testing.T) {
	const source = `package p
		var rare = []string{"pdf", "mouse"}
		func f() {
			_ = c.Action == "fill"
			switch spec.Name { case "type": }
			switch c.Payload.(type) { case *action.OpenTab: }
			_ = action.Request{Action: "snapshot"}
		}`
	files := token.NewFileSet()
	if found := decisionsByName(files, relaytest.Must(parser.ParseFile(files, "", source, 0))); len(found) != 4 {
		t.Errorf("found %v", found)
	}
}
