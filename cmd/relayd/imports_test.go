package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/relayd/relayd/"

var entrances = []string{"relay/client", "relay/internal/mcp", "relay/internal/goal", "relay/internal/bridge", "relay/internal/nodes/natsnet"}

// A name that ends in a slash covers the package and all below it.
var importRules = []struct {
	packages, forbidden []string
	reason              string
}{
	{
		[]string{"allowlist", "pairing", "snapshot", "relay/action"}, []string{"relay/", "cmd/", "extension/", "jstests/"},
		"the lowest layer must be usable and testable without the daemon",
	},
	{entrances, []string{"relay"}, "an entrance translates onto a Doer, and must not reach around its checks"},
	{[]string{"relay"}, entrances, "the daemon must not know its entrances; cmd/relayd joins them"},
	{
		[]string{"cmd/relayd"}, []string{"github.com/dop251/goja/", "github.com/evanw/esbuild/", "github.com/nats-io/nats-server/"},
		"only tests need it, and it would swell the binary",
	},
}

func TestImportRules(t *testing.T) {
	list := exec.Command("go", "list", "-e", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...")
	output, err := list.Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	dependencies := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(output), module, "")) {
		names := strings.Fields(line)
		dependencies[names[0]] = names[1:]
	}
	if !slices.Contains(dependencies["cmd/relayd"], "relay/internal/link") {
		t.Fatalf("go list missed the binary's dependencies:\n%s", output)
	}
	for _, rule := range importRules {
		for _, name := range rule.packages {
			for _, dependency := range dependencies[name] {
				if slices.ContainsFunc(rule.forbidden, func(forbidden string) bool {
					return dependency == forbidden || strings.HasSuffix(forbidden, "/") && strings.HasPrefix(dependency+"/", forbidden)
				}) {
					t.Errorf("%s depends on %s, but %s", name, dependency, rule.reason)
				}
			}
		}
	}
}
