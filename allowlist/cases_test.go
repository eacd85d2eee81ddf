package allowlist

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// cases is the table that jstests also tests the extension against.
type cases struct {
	Lists []struct {
		Name, Text               string
		Entries, Allows, Refuses []string
	}
	BadEntries    []struct{ Entry, Problem string }
	SecretEntries []string
	URLs, BadURLs []struct{ Typed, URL, Problem string }
	Hosts         map[string][]string
}

func readJSON[T any](t testing.TB, path string) (value T) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func readCases(t testing.TB) cases { return readJSON[cases](t, "testdata/cases.json") }

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func mustParse(t failer, text string) List {
	t.Helper()
	list, err := Parse(text)
	if err != nil {
		t.Fatalf("Parse(%q): %v", text, err)
	}
	return list
}

func mustParseURL(t failer, typed string) URL {
	t.Helper()
	u, err := ParseURL(typed)
	if err != nil {
		t.Fatalf("ParseURL(%q): %v", typed, err)
	}
	return u
}

func TestLists(t *testing.T) {
	for _, c := range readCases(t).Lists {
		list := mustParse(t, c.Text)
		if got := list.Entries(); !slices.Equal(got, c.Entries) {
			t.Errorf("%s: entries are %q, want %q", c.Name, got, c.Entries)
		}
		for _, typed := range slices.Concat(c.Allows, c.Refuses) {
			if got := list.Allows(mustParseURL(t, typed)); got != slices.Contains(c.Allows, typed) {
				t.Errorf("%s: Allows(%q) = %v", c.Name, typed, got)
			}
		}
	}
}

func TestBadEntryIsNamedWithItsProblem(t *testing.T) {
	for _, c := range readCases(t).BadEntries {
		list, err := Parse("good.test\n" + c.Entry)
		if err == nil || !strings.Contains(err.Error(), c.Problem) || !strings.Contains(err.Error(), strconv.Quote(c.Entry)) {
			t.Errorf("%q gave %v, want it named with %q", c.Entry, err, c.Problem)
		}
		if len(list.Entries()) > 0 {
			t.Errorf("%q left the entries %q", c.Entry, list.Entries())
		}
	}
}

func TestEntryErrorHidesPassword(t *testing.T) {
	for _, text := range readCases(t).SecretEntries {
		if _, err := Parse(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestTypedURLs(t *testing.T) {
	table := readCases(t)
	for _, c := range table.URLs {
		if got := mustParseURL(t, c.Typed).String(); got != c.URL {
			t.Errorf("%q became %q, want %q", c.Typed, got, c.URL)
		}
	}
	for _, c := range table.BadURLs {
		_, err := ParseURL(c.Typed)
		if err == nil || !strings.Contains(err.Error(), c.Problem) || strings.Contains(err.Error(), "hunter2") ||
			errors.Is(err, ErrNeverAllowed) != (c.Problem == "never allowed") {
			t.Errorf("%q gave %v, want %q", c.Typed, err, c.Problem)
		}
	}
}

func TestHostKinds(t *testing.T) {
	anyPublic := mustParse(t, "https://")
	for kind, hosts := range readCases(t).Hosts {
		for _, host := range hosts {
			u := mustParseURL(t, "https://"+host)
			got := [4]bool{anyPublic.Allows(u), isLoopback(u.host), u.ReachesLoopbackPort(443), u.ReachesLoopbackPort(80)}
			want := [4]bool{kind == "public", kind == "loopback", kind == "loopback" || kind == "thisMachine", false}
			if got != want {
				t.Errorf("%s host %s: public, loopback, reaches 443, reaches 80 = %v", kind, host, got)
			}
		}
	}
}

func TestOrigin(t *testing.T) {
	for typed, want := range map[string]string{
		"https://Example.com:443/a?b": "https://example.com",
		"[::1]:3000/a":                "http://[::1]:3000",
		"http://localhost:0":          "http://localhost:0",
		"about:blank#top":             "about:blank",
	} {
		if got := mustParseURL(t, typed).Origin(); got != want {
			t.Errorf("the origin of %q is %q, want %q", typed, got, want)
		}
	}
}

func TestZeroURLIsRefused(t *testing.T) {
	if mustParse(t, Default+", http://").Allows(URL{}) || (URL{}).ReachesLoopbackPort(0) {
		t.Error("the zero URL was taken for an address")
	}
}

func TestHostsThatTheLibraryMisreadsAreRefused(t *testing.T) {
	for _, host := range []string{"[[::1]]", "127.0.0.+1", "+127.0.0.1", "-1", "0x+7f.1"} {
		if u, err := ParseURL("http://" + host); err == nil {
			t.Errorf("%s became %s", host, u)
		}
	}
}

func TestLengthLimits(t *testing.T) {
	padded := func(size int) string { return "https://a.test/" + strings.Repeat("x", size-len("https://a.test/")) }
	mustParseURL(t, padded(maxURLBytes))
	mustParse(t, padded(maxEntryBytes))
	// An "é" fits as typed, but not once it is escaped.
	for _, typed := range []string{padded(maxURLBytes + 1), padded(maxURLBytes-2) + "é"} {
		if _, err := ParseURL(typed); !errors.Is(err, errURLTooLong) {
			t.Errorf("a URL of %d bytes gave %v", len(typed), err)
		}
	}
	for _, text := range []string{padded(maxEntryBytes + 1), padded(maxEntryBytes-2) + "é"} {
		if _, err := Parse(text); !errors.Is(err, errEntryTooLong) || len(err.Error()) > 200 {
			t.Errorf("an entry of %d bytes gave %v", len(text), err)
		}
	}
}

func TestWebPlatformURLsAreRefusedOrSeenAsInABrowser(t *testing.T) {
	folder := os.Getenv("RELAYD_TESTDATA")
	if folder == "" {
		t.Skip("set RELAYD_TESTDATA to the folder that contains urltestdata.json")
	}
	agreed, refused := 0, 0
	for _, c := range readJSON[[]struct {
		Input, Protocol, Host, Hostname, Port, Pathname string
		Failure                                         bool
	}](t, filepath.Join(folder, "urltestdata.json")) {
		u, err := ParseURL(c.Input)
		if err != nil {
			refused++
			continue
		}
		if c.Failure && !strings.Contains(c.Input, ":") {
			continue // Without a scheme, a browser's address bar also takes this for a host.
		}
		agreed++
		if u.scheme == schemeAbout && c.Protocol+c.Pathname == aboutBlank {
			continue
		}
		port := c.Port
		if port == "" {
			port = strconv.Itoa(defaultPort(u.scheme))
		}
		got := []string{u.Origin(), u.host, strconv.Itoa(u.port), u.path}
		want := []string{c.Protocol + "//" + c.Host, strings.TrimSuffix(c.Hostname, "."), port, comparablePath(c.Pathname)}
		if c.Failure || !slices.Equal(got, want) {
			t.Errorf("%q is seen as %q, want %q", c.Input, got, want)
		}
	}
	t.Logf("%d URLs agree, %d are refused", agreed, refused)
	if agreed < 100 {
		t.Errorf("only %d URLs were accepted", agreed)
	}
}
