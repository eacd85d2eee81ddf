package jstests

import (
	"reflect"
	"strings"
	"testing"
)

const failingModule = "../jstests/testdata/failing/module.js"

func TestModuleFailureNamesFileAndLine(t *testing.T) {
	vm := loadModule(t, failingModule)
	for function, caller := range map[string]string{"failNow": "module.js:4:", "failLater": "module.js:9:"} {
		err := vm.call(t, nil, function, "out of range")
		for _, want := range []string{"RangeError: out of range", "jstests/testdata/failing/refuse.js:4:", caller} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gave %v, want %q in it", function, err, want)
			}
		}
	}
}

func TestCallPassesJSONAndAwaits(t *testing.T) {
	want := []any{"é😀\"", 2.5, nil, map[string]any{"list": []any{true}}}
	var got []any
	if err := loadModule(t, failingModule).call(t, &got, "echo", want...); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWebAPIs(t *testing.T) {
	vm := newVM(t)
	for source, want := range map[string]string{
		`new URL("HTTP://u@0x7f.1:80/a/../b?q#h").href`: "http://u@127.0.0.1/b?q#h",
		`new URL("../c", "https://[::1]:8/a/b/").href`:  "https://[::1]:8/a/c",
		`new URL("https://é.test:444/x").origin`:        "https://xn--9ca.test:444",
		`String(URL.canParse("no scheme"))`:             "false",
		`new TextEncoder().encode("é\ud800").join()`:    "195,169,239,191,189",
	} {
		var got string
		if vm.mustEval(t, &got, source); got != want {
			t.Errorf("%s = %q, want %q", source, got, want)
		}
	}
}

func TestLoneSurrogateInAResultIsCaught(t *testing.T) {
	if err := newVM(t).eval(t, nil, `encodeResult({ value: "a\ud800" })`); err == nil {
		t.Error("a lone surrogate passed")
	}
}

func TestPageScriptFailureNamesFileAndLine(t *testing.T) {
	vm := loadPage(t, "")
	vm.runScript(t, "jstests/testdata/failing/script.js")
	err := vm.call(t, nil, "readMissing")
	if want := "jstests/testdata/failing/script.js:4:"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q in it", err, want)
	}
}
