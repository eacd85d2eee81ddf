package jstests

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/relayd/relayd/allowlist"
)

// loadAllowlist adds wrappers that take and give plain text, and the shared table as "cases".
func loadAllowlist(t reporter) *jsVM {
	t.Helper()
	vm := loadModule(t, "lib/allowlist.js", "lib/url.js", "lib/public-suffix.js")
	setJSONFile(t, vm, "cases", "../allowlist/testdata/cases.json")
	vm.mustEval(t, nil, `
		function savedEntries(raw) {
			const entries = parseAllowlist(raw);
			checkWildcards(entries);
			return entries.map((entry) => entry.text);
		}
		function admitted(raw, typedUrls) {
			const entries = parseAllowlist(raw);
			return typedUrls.filter((typed) => admits(entries, new URL(normalizeTypedUrl(typed))));
		}
		function errorOf(attempt, input) {
			try { attempt(input); } catch (error) { return error; }
		}`)
	return vm
}

func setJSONFile(t reporter, vm *jsVM, global, path string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v", err)
	}
	vm.set(t, global, string(data))
	vm.mustEval(t, nil, global+" = JSON.parse("+global+")")
}

func callForStrings(t reporter, vm *jsVM, function string, args ...any) (result []string) {
	t.Helper()
	if err := vm.call(t, &result, function, args...); err != nil {
		t.Fatalf("%s%q: %v", function, args, err)
	}
	return result
}

func TestAllowlistTableOfLists(t *testing.T) {
	vm := loadAllowlist(t)
	var lists []struct {
		Name, Text               string
		Entries, Allows, Refuses []string
	}
	vm.mustEval(t, &lists, "cases.lists")
	for _, c := range lists {
		if got := callForStrings(t, vm, "savedEntries", c.Text); !slices.Equal(got, c.Entries) {
			t.Errorf("%s: entries are %q, want %q", c.Name, got, c.Entries)
		}
		if got := callForStrings(t, vm, "admitted", c.Text, slices.Concat(c.Allows, c.Refuses)); !slices.Equal(got, c.Allows) {
			t.Errorf("%s: admits %q, want %q", c.Name, got, c.Allows)
		}
	}
}

func TestAllowlistTableOfErrorsURLsAndHosts(t *testing.T) {
	vm := loadAllowlist(t)
	for rows, isTrue := range map[string]string{
		"cases.badEntries": `({ entry, problem }) => {
			const error = errorOf(savedEntries, "a.test, b.test\r\n\r\n " + entry);
			return error instanceof AllowlistError && error.line === 3 && error.entry.endsWith(entry) &&
				error.message.includes(entry) && error.message.includes(problem);
		}`,
		"cases.secretEntries": `(raw) => {
			const error = errorOf(parseAllowlist, raw);
			return error instanceof AllowlistError && !(error.message + error.entry).includes("hunter2");
		}`,
		"cases.urls": `({ typed, url }) => normalizeTypedUrl(typed) === url && parseWebUrl(url).href === url`,
		"cases.badUrls": `({ typed, problem }) => {
			const message = errorOf(normalizeTypedUrl, typed)?.message ?? "";
			const everything = parseAllowlist("https://, http://, localhost");
			return message.includes(problem) && !message.includes("hunter2") && !!errorOf(parseWebUrl, typed) &&
				!(URL.canParse(typed) && admits(everything, new URL(typed)));
		}`,
		"Object.entries(cases.hosts).flatMap(([kind, hosts]) => hosts.map((host) => [kind, host]))": `([kind, host]) => {
			const url = parseWebUrl("https://" + host);
			return isPrivateHost(url.hostname) === (kind !== "public") &&
				admits(parseAllowlist("https://"), url) === (kind === "public") &&
				isLoopbackHost(url.hostname) === (kind === "loopback") &&
				reachesLoopbackPort(url, 443) === (kind === "loopback" || kind === "thisMachine") &&
				!reachesLoopbackPort(url, 80);
		}`,
	} {
		var wrong []any
		if vm.mustEval(t, &wrong, rows+".filter((row) => !("+isTrue+")(row))"); len(wrong) > 0 {
			t.Errorf("%s: these rows fail: %q", rows, wrong)
		}
	}
}

func TestAllowlistEntriesAndLimits(t *testing.T) {
	vm := loadAllowlist(t)
	for _, claim := range []string{
		`DEFAULT_ALLOWLIST === "` + allowlist.Default + `"`,
		`parseAllowlist("https://, a.test, localhost").map((entry) => entry.port).join() === "*,443,*"`,
		`namesHost(parseAllowlist("https://, *.a.test"), new URL("https://www.a.test"))`,
		`!namesHost(parseAllowlist("https://, a.test/docs"), new URL("https://a.test/admin"))`,
		`!namesHost(parseAllowlist("a.test"), new URL("about:blank"))`,
		`errorOf(parseWebUrl, "example.com").message.includes("malformed")`,
		`normalizeTypedUrl("https://a.test/".padEnd(8192, "x")).length === 8192`,
		`errorOf(normalizeTypedUrl, "https://a.test/".padEnd(8190, "x") + "é").message.includes("8192 bytes")`,
		`parseAllowlist("https://a.test/".padEnd(2048, "x")).length === 1`,
		`errorOf(parseAllowlist, "https://a.test/".padEnd(2046, "x") + "é").message.includes("2048 bytes")`,
	} {
		var isTrue bool
		if vm.mustEval(t, &isTrue, claim); !isTrue {
			t.Errorf("false: %s", claim)
		}
	}
}

func TestAllowlistLoadsWithoutTheSuffixData(t *testing.T) {
	for module, want := range map[string]bool{"lib/allowlist.js": false, "lib/public-suffix.js": true} {
		script, err := bundle([]string{module})
		if err != nil || strings.Contains(script, "public-suffix-data.js") != want {
			t.Errorf("%s: want the data loaded: %v (%v)", module, want, err)
		}
	}
}

func TestAllowlistSeesWebPlatformURLsAsABrowserOrRefusesThem(t *testing.T) {
	path := filepath.Join(os.Getenv("RELAYD_TESTDATA"), "urltestdata.json")
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		t.Skip("set RELAYD_TESTDATA to the folder that contains urltestdata.json")
	}
	vm := loadAllowlist(t)
	setJSONFile(t, vm, "platform", path)
	var result struct {
		Accepted int
		Wrong    []string
	}
	vm.mustEval(t, &result, `
		const accepted = platform.filter((row) => !errorOf(parseWebUrl, row.input));
		const folded = (path) => path.replaceAll("^", "%5E").replaceAll("|", "%7C");
		const wrong = accepted.filter((row) => {
			const url = parseWebUrl(row.input);
			if (row.failure || url.host !== row.host || folded(url.pathname) !== folded(row.pathname)) return true;
			const own = row.protocol === "about:" ? "" : row.protocol + "//" + row.host.replace(/:0$/, ":*");
			return !admits(parseAllowlist(own), url) || admits(parseAllowlist("other.test"), url) !== (own === "");
		});
		({ accepted: accepted.length, wrong: wrong.map((row) => JSON.stringify(row.input)) })`)
	t.Logf("%d URLs are accepted", result.Accepted)
	if result.Accepted < 100 || len(result.Wrong) > 0 {
		t.Errorf("%d URLs are accepted, and these are misread: %s", result.Accepted, result.Wrong)
	}
}
