package jstests

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dop251/goja"
	"github.com/evanw/esbuild/pkg/api"
	whatwg "github.com/nlnwa/whatwg-url/url"
)

// reporter is the part of *testing.T that *rapid.T has too.
type reporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

// jsVM is one JavaScript realm. It is not safe for concurrent use.
type jsVM struct {
	runtime *goja.Runtime
}

// jsError is a value that JavaScript threw. Its text includes the stack, with files and lines.
type jsError struct {
	Name, Message, Code, Hint, Stack string
}

func (e *jsError) Error() string {
	if e.Stack != "" {
		return strings.TrimSpace(e.Stack)
	}
	return e.Message
}

// maxCallDepth bounds goja's stack, which would otherwise hide recursion that a browser refuses.
const maxCallDepth = 2000

// programs keeps compiled scripts by name, as many tests load the same ones.
var programs sync.Map

// loadModule bundles ES modules, named relative to extension/, and makes their exports globals.
func loadModule(t reporter, modules ...string) *jsVM {
	t.Helper()
	vm := newVM(t)
	vm.run(t, "bundle of "+strings.Join(modules, ", "), "bundle.js", func() (string, error) {
		return bundle(modules)
	})
	return vm
}

func bundle(modules []string) (string, error) {
	root, err := filepath.Abs("..")
	if err != nil {
		return "", err
	}
	var entry strings.Builder
	for i, module := range modules {
		fmt.Fprintf(&entry, "import * as m%d from %q; Object.assign(globalThis, m%[1]d);\n", i, "./"+module)
	}
	result := api.Build(api.BuildOptions{
		Stdin:         &api.StdinOptions{Contents: entry.String(), ResolveDir: filepath.Join(root, "extension")},
		AbsWorkingDir: root,
		Outfile:       "bundle.js", // Never written: the source map's paths are relative to it.
		Bundle:        true,
		Format:        api.FormatIIFE,
		Target:        api.ES2022,
		Sourcemap:     api.SourceMapInline,
		Banner:        map[string]string{"js": `"use strict";`},
	})
	if len(result.Errors) > 0 {
		messages := api.FormatMessages(result.Errors, api.FormatMessagesOptions{Kind: api.ErrorMessage})
		return "", errors.New(strings.Join(messages, ""))
	}
	return string(result.OutputFiles[0].Contents), nil
}

func newVM(t reporter) *jsVM {
	t.Helper()
	vm := &jsVM{runtime: goja.New()}
	vm.runtime.SetMaxCallStackSize(maxCallDepth)
	vm.set(t, "hostParseUrl", parseURL)
	vm.set(t, "hostSetUrlPart", setURLPart)
	vm.set(t, "hostEncodeUtf8", func(text string) goja.ArrayBuffer {
		return vm.runtime.NewArrayBuffer([]byte(text))
	})
	vm.set(t, "hostEncodeUtf8Prefix", func(text string, size int) (units int, encoded goja.ArrayBuffer) {
		end := min(size, len(text))
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		return len(utf16.Encode([]rune(text[:end]))), vm.runtime.NewArrayBuffer([]byte(text[:end]))
	})
	vm.runFake(t, "web.js")
	return vm
}

// parseURL gives the parts of a URL under their JavaScript names, or nil if it is invalid.
func parseURL(input string, base ...string) any {
	parsed, err := whatwg.Parse(input)
	if len(base) > 0 {
		parsed, err = whatwg.ParseRef(base[0], input)
	}
	if err != nil {
		return nil
	}
	origin := "null"
	if parsed.IsSpecialScheme() && parsed.Scheme() != "file" {
		origin = parsed.Protocol() + "//" + parsed.Host()
	}
	return map[string]any{
		"href": parsed.Href(false), "origin": origin, "protocol": parsed.Protocol(),
		"username": parsed.Username(), "password": parsed.Password(),
		"host": parsed.Host(), "hostname": parsed.Hostname(), "port": parsed.Port(),
		"pathname": parsed.Pathname(), "search": parsed.Search(), "hash": parsed.Hash(),
	}
}

func setURLPart(href, part, value string) (any, error) {
	parsed, err := whatwg.Parse(href)
	if err != nil {
		return nil, err
	}
	switch part {
	case "username":
		parsed.SetUsername(value)
	case "password":
		parsed.SetPassword(value)
	default:
		return nil, fmt.Errorf("the fake URL cannot set %s", part)
	}
	return parseURL(parsed.Href(false)), nil
}

func (vm *jsVM) set(t reporter, name string, value any) {
	t.Helper()
	if err := vm.runtime.Set(name, value); err != nil {
		t.Fatalf("set %s: %v", name, err)
	}
}

// runFake runs a script from testdata/fakes.
func (vm *jsVM) runFake(t reporter, name string) {
	t.Helper()
	vm.runScript(t, path.Join("jstests/testdata/fakes", name))
}

// runScript runs a classic script, named relative to the repository's root.
func (vm *jsVM) runScript(t reporter, name string) {
	t.Helper()
	vm.run(t, name, name, func() (string, error) {
		source, err := os.ReadFile(filepath.Join("..", filepath.FromSlash(name)))
		return string(source), err
	})
}

func (vm *jsVM) run(t reporter, key, file string, read func() (string, error)) {
	t.Helper()
	cached, _ := programs.Load(key)
	program, ok := cached.(*goja.Program)
	if !ok {
		source, err := read()
		if err != nil {
			t.Fatalf("load %s: %v", key, err)
		}
		if program, err = goja.Compile(file, source, false); err != nil {
			t.Fatalf("compile %s: %v", key, err)
		}
		programs.Store(key, program)
	}
	if _, err := vm.runtime.RunProgram(program); err != nil {
		t.Fatalf("run %s: %v", key, asJSError(err))
	}
}

// call passes args to a global function as JSON, and treats its result as eval does.
func (vm *jsVM) call(t reporter, out any, function string, args ...any) error {
	t.Helper()
	encoded, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		t.Fatalf("encode the arguments of %s: %v", function, err)
	}
	// A misspelt name must not pass for the error that a test expects.
	if kind, err := vm.runtime.RunString("typeof " + function); err != nil || kind.String() != "function" {
		t.Fatalf("%s is not a function", function)
	}
	vm.set(t, "hostArguments", string(encoded))
	return vm.eval(t, out, function+"(...JSON.parse(hostArguments))")
}

// eval runs source, awaits its value, and decodes that as JSON into out, which may be nil.
// What JavaScript throws or rejects with comes back as a *jsError.
func (vm *jsVM) eval(t reporter, out any, source string) error {
	t.Helper()
	program, err := goja.Compile("eval", source, false)
	if err != nil {
		t.Fatalf("compile %q: %v", source, err)
	}
	value, err := vm.runtime.RunProgram(program)
	if err != nil {
		return asJSError(err)
	}
	if object, ok := value.(*goja.Object); ok && object.ExportType() == reflect.TypeFor[*goja.Promise]() {
		promise, _ := object.Export().(*goja.Promise)
		switch promise.State() {
		case goja.PromiseStatePending:
			t.Fatalf("the promise from %q never settles", source)
		case goja.PromiseStateRejected:
			return thrown(promise.Result())
		case goja.PromiseStateFulfilled:
			value = promise.Result()
		}
	}
	if out != nil {
		vm.decode(t, out, value)
	}
	return nil
}

// mustEval is eval for source that must not throw.
func (vm *jsVM) mustEval(t reporter, out any, source string) {
	t.Helper()
	if err := vm.eval(t, out, source); err != nil {
		t.Fatalf("%s: %v", source, err)
	}
}

func (vm *jsVM) decode(t reporter, out any, value goja.Value) {
	t.Helper()
	vm.set(t, "hostResult", value)
	encoded, err := vm.runtime.RunString("encodeResult(hostResult)")
	if err != nil {
		t.Fatalf("encode the result: %v", asJSError(err))
	}
	if err := json.Unmarshal([]byte(encoded.String()), out); err != nil {
		t.Fatalf("decode %s: %v", encoded, err)
	}
}

func asJSError(err error) error {
	if exception, ok := errors.AsType[*goja.Exception](err); ok && exception.Value() != nil {
		return thrown(exception.Value())
	}
	return err
}

func thrown(value goja.Value) error {
	object, ok := value.(*goja.Object)
	if !ok {
		return &jsError{Message: value.String()}
	}
	field := func(name string) string {
		if v := object.Get(name); v != nil && !goja.IsUndefined(v) {
			return v.String()
		}
		return ""
	}
	return &jsError{
		Name: field("name"), Message: field("message"), Code: field("code"), Hint: field("hint"),
		Stack: field("stack"),
	}
}
