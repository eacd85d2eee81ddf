package jstests

import (
	"slices"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

// loadWorker loads a worker module. That only registers listeners, so a chrome
// that accepts any call will do.
func loadWorker(t *testing.T, module string) *jsVM {
	t.Helper()
	vm := newVM(t)
	vm.mustEval(t, nil, `globalThis.chrome = new Proxy(() => {}, {
		get: (_, key) => (typeof key === "symbol" ? undefined : chrome),
		apply: () => chrome,
	});
	globalThis.btoa = String;
	globalThis.navigator = { userAgent: "" };
	globalThis.crypto = { randomUUID: () => "random" }; null`)
	vm.run(t, "bundle of "+module, "bundle.js", func() (string, error) { return bundle([]string{module}) })
	return vm
}

func sortedFromWorker(t *testing.T, module, expression string) (list []string) {
	t.Helper()
	loadWorker(t, module).mustEval(t, &list, expression)
	slices.Sort(list)
	return list
}

func TestHandlersMatchTheCatalogue(t *testing.T) {
	var want []string
	for _, spec := range action.Catalogue() {
		if spec.Name != "batch" && spec.Name != "trace" { // The daemon runs these.
			want = append(want, spec.Name)
		}
	}
	slices.Sort(want)
	if got := sortedFromWorker(t, "background/handlers.js", "[...HANDLERS.keys()]"); !slices.Equal(got, want) {
		t.Errorf("HANDLERS has %v, and the catalogue has %v", got, want)
	}
}
