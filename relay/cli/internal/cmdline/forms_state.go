package cmdline

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/relayd/relayd/relay/cli/internal/localfile"
)

// readPairs takes the operation and the URL, and gives the names and values after them.
func readPairs(c *Command, args []string) (op string, pairs []object, err error) {
	if len(args) < 2 {
		return "", nil, errCount
	}
	op = canonicalWord(c.form.words, args[0])
	for i, arg := range args[2:] {
		pair := object{"name": arg}
		if name, value, found := strings.Cut(arg, "="); op == "set" {
			if !found {
				return "", nil, fmt.Errorf("argument %d has no =; write it as name=value", i+3)
			}
			pair = object{"name": name, "value": value}
		}
		pairs = append(pairs, pair)
	}
	return op, pairs, c.set(object{"op": op, "url": args[1]})
}

func readCookies(c *Command, args []string) error {
	_, pairs, err := readPairs(c, args)
	if err != nil || pairs == nil {
		return err
	}
	return c.set(object{"cookies": pairs})
}

func readStorage(c *Command, args []string) error {
	op, pairs, err := readPairs(c, args)
	switch {
	case err != nil || pairs == nil:
		return err
	case op == "set":
		return c.set(object{"entries": pairs})
	default:
		return c.set(object{"keys": args[2:]})
	}
}

func readSaveState(c *Command, args []string) error {
	if len(args) > 2 {
		return errCount
	}
	if len(args) == 2 {
		if err := c.setFile(args[1]); err != nil {
			return err
		}
	}
	return c.set(object{"origin": args[0]})
}

// readLoadState takes the state, or a reply or a request with it inside.
func readLoadState(c *Command, args []string) error {
	if len(args) != 1 {
		return errCount
	}
	body, err := localfile.Request(args[0], c.InOrStdin())
	if err != nil {
		return err
	}
	if body, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), body); err != nil || !utf8.Valid(body) {
		return fmt.Errorf("%q is not valid UTF-8; save it as UTF-8", args[0])
	}
	var state map[string]json.RawMessage
	if err := json.Unmarshal(body, &state); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Errorf("%q is not JSON: %w, at byte %d", args[0], err, syntax.Offset)
		}
	}
	for _, wrapper := range []string{"result", "load_state", "state"} {
		var inner map[string]json.RawMessage
		if json.Unmarshal(state[wrapper], &inner) == nil {
			state = inner
		}
	}
	if state["cookies"] == nil && state["origins"] == nil && state["version"] == nil {
		return fmt.Errorf("%q contains no saved state; give a file from save-state, or a Playwright storageState file", args[0])
	}
	packRecords(state, "origins", "indexedDB", "stores")
	return c.set(object{"state": state})
}

// packRecords turns the records at the end of a path of lists into text, which
// a request's limits on depth and values do not count. What does not fit the
// path is left for the browser to name.
func packRecords(parent map[string]json.RawMessage, path ...string) {
	if len(path) == 0 {
		if records := parent["records"]; records != nil {
			parent["packedRecords"], _ = json.Marshal(string(records))
			delete(parent, "records")
		}
		return
	}
	var children []map[string]json.RawMessage
	if json.Unmarshal(parent[path[0]], &children) != nil {
		return
	}
	for _, child := range children {
		packRecords(child, path[1:]...)
	}
	parent[path[0]], _ = json.Marshal(children) // they were JSON a moment ago
}
