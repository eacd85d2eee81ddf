package jstests

import (
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"
)

const defaultRelay = "http://127.0.0.1:7142"

type record = map[string]any

// loadSettings gives the settings module over storage that contains stored, which is JSON.
func loadSettings(t *testing.T, stored string) *jsVM {
	t.Helper()
	vm := loadModule(t, "lib/settings.js", "lib/allowlist.js")
	vm.runFake(t, "storage.js")
	vm.mustEval(t, nil, "stored.palyraRelayConfig = "+stored)
	return vm
}

func (vm *jsVM) record(t *testing.T, source string) record {
	t.Helper()
	var result record
	vm.mustEval(t, &result, source)
	return result
}

func TestSettingsAsPeopleTypeThem(t *testing.T) {
	vm := loadSettings(t, "undefined")
	for function, cases := range map[string]map[string]string{
		"normalizeRelayBaseUrl": {
			"": defaultRelay, "\t7142\n": defaultRelay, "127.0.0.1": defaultRelay, "127.1:7142": defaultRelay,
			":9000":                             "http://127.0.0.1:9000",
			"localhost:7142":                    "http://localhost:7142",
			"localhost:80":                      "http://localhost",
			"http://localhost":                  "http://localhost",
			"\uFEFFHTTP://LocalHost:9/\r\n":     "http://localhost:9",
			"::1":                               "http://[::1]:7142",
			"[::1]:9/":                          "http://[::1]:9",
			defaultRelay + "/console/v1?next=#": defaultRelay,
		},
		"normalizeRelayToken": {
			"": "", " a.b.c\n": "a.b.c", "Bearer a.b.c": "a.b.c", "bearer\ta": "a", "Bearer ": "", "Bearers": "Bearers",
			"Bearer " + strings.Repeat("t", 2048): strings.Repeat("t", 2048),
		},
		"normalizeSessionId": {"": "", "\tmy agent\n": "my agent", strings.Repeat("é", 64): strings.Repeat("é", 64)},
	} {
		for typed, want := range cases {
			var got string
			if err := vm.call(t, &got, function, typed); err != nil || got != want {
				t.Errorf("%s(%q) = %q, %v, want %q", function, typed, got, err, want)
			}
		}
	}
}

func TestBadSettingsAreRefusedWithTheReason(t *testing.T) {
	vm := loadSettings(t, "undefined")
	for function, cases := range map[string]map[any]string{
		"normalizeRelayBaseUrl": {
			"example.test": "not example.test", "0.0.0.0:7142": "this computer", "127.0.0.2": "this computer",
			"http://localhost.evil.test": "this computer", `http://evil.test\@localhost`: "not evil.test",
			"http://[::ffff:127.0.0.1]": "this computer", "localhost:7142@evil.test": "user name",
			"https://localhost": "not https://", "ws://localhost": "not ws://", "javascript:alert(1)": "not a valid",
			"70000": "not a valid", "0": "not a valid", 7142: "must be text",
		},
		"normalizeRelayToken": {strings.Repeat("t", 2049): "limit is 2048", "a\r\nb": "no token has", "é": "no token has"},
		"normalizeSessionId":  {strings.Repeat("é", 64) + "a": "129 bytes", "a\x00b": "control", nil: "must be text"},
	} {
		for typed, reason := range cases {
			if err := vm.call(t, nil, function, typed); err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s(%q) gave %v, want %q in it", function, typed, err, reason)
			}
		}
	}
}

func TestVersionOneSettingsStillLoad(t *testing.T) {
	fixture, err := os.ReadFile("testdata/settings-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	var want record
	if err := json.Unmarshal(fixture, &want); err != nil {
		t.Fatal(err)
	}
	if got := loadSettings(t, string(fixture)).record(t, "loadConfig()"); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLoadConfigFillsInDefaultsWithoutWidening(t *testing.T) {
	for stored, changes := range map[string]record{
		`undefined`:                               {},
		`{sessionId: "no version"}`:               {"sessionId": "no version"},
		`{relayBaseUrl: "http://evil.test:7142"}`: {},
		`{relayToken: 7, sessionId: "a\0"}`:       {},
		`{openTabAllowlistRaw: ""}`:               {"openTabAllowlistRaw": ""},
		`{openTabAllowlistRaw: " ftp://?? "}`:     {"openTabAllowlistRaw": " ftp://?? "},
		`{openTabAllowlistRaw: null}`:             {"openTabAllowlistRaw": ""},
		`{openTabAllowlistRaw: ["https://"]}`:     {"openTabAllowlistRaw": ""},
	} {
		vm := loadSettings(t, stored)
		want := vm.record(t, `({version: 1, sessionId: "", relayToken: "", openTabAllowlistRaw: DEFAULT_ALLOWLIST})`)
		want["relayBaseUrl"] = defaultRelay
		maps.Copy(want, changes)
		if got := vm.record(t, "loadConfig()"); !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", stored, got, want)
		}
	}
}

func TestSavesAtOnceAllLandAndKeepUnknownKeys(t *testing.T) {
	vm := loadSettings(t, `{theme: "dark", openTabAllowlistRaw: ""}`)
	vm.mustEval(t, nil, `Promise.all([
		saveConfig({relayBaseUrl: "9000"}),
		saveConfig({sessionId: " s ", relayBaseUrl: undefined}),
		saveConfig({relayToken: "Bearer t"}),
	])`)
	want := record{
		"version": 1.0, "theme": "dark", "openTabAllowlistRaw": "",
		"relayBaseUrl": "http://127.0.0.1:9000", "sessionId": "s", "relayToken": "t",
	}
	if got := vm.record(t, "stored.palyraRelayConfig"); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestARefusalLeavesStorageAlone(t *testing.T) {
	for _, c := range []struct{ stored, source, reason string }{
		{`{"sessionId":"a"}`, `saveConfig({sessionId: "b", relayBaseUrl: "evil.test"})`, "this computer"},
		{`{"version":2}`, `saveConfig({sessionId: "b"})`, "newer relayd"},
		{`{"version":2}`, `loadConfig()`, "newer relayd"},
		{`{"version":"x"}`, `saveConfig({})`, "damaged"},
		{`"text"`, `loadConfig()`, "damaged"},
	} {
		vm := loadSettings(t, c.stored)
		if err := vm.eval(t, nil, c.source); err == nil || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("%s over %s gave %v, want %q in it", c.source, c.stored, err, c.reason)
		}
		var after json.RawMessage
		if vm.mustEval(t, &after, "stored.palyraRelayConfig"); string(after) != c.stored {
			t.Errorf("%s changed %s to %s", c.source, c.stored, after)
		}
	}
}
