package browsers

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/internal/link"
	"github.com/relayd/relayd/relay/internal/relaytest"
)

func liveSessions(sessions ...pairing.Session) func() []pairing.Session {
	return func() []pairing.Session { return sessions }
}

func wantCounters(t *testing.T, c *IDCounters, key string, refs, tabs uint64) {
	t.Helper()
	if got, want := c.of(key), (link.Counters{Refs: refs, Tabs: tabs}); got != want {
		t.Errorf("%s: got %+v, want %+v", key, got, want)
	}
}

func TestIDCountersBeginAboveEveryReportedNumberAfterAKill(t *testing.T) {
	home, live := t.TempDir(), liveSessions(pairing.Session{Key: "a"})
	c := relaytest.Must(OpenIDCounters(home, live))
	for _, reported := range []link.Counters{{Refs: 3, Tabs: 1}, {Refs: 1003, Tabs: 21}, {Refs: 1004, Tabs: 21}, {Refs: 1004, Tabs: 90}} {
		if err := c.raise("a", reported); err != nil {
			t.Fatal(err)
		}
		wantCounters(t, c, "a", reported.Refs, reported.Tabs)
		if reopened := relaytest.Must(OpenIDCounters(home, live)).of("a"); reopened.Max(reported) != reopened {
			t.Errorf("after %+v, a restart begins at %+v", reported, reopened)
		}
	}
}

func TestVersion1IDCountersLoadAndOnlyGuestsOutliveTheirSessions(t *testing.T) {
	home, live := t.TempDir(), liveSessions(pairing.Session{Key: "new"})
	if err := os.WriteFile(filepath.Join(home, "ids.json"), relaytest.Must(os.ReadFile("testdata/ids-v1.json")), 0o600); err != nil {
		t.Fatal(err)
	}
	c := relaytest.Must(OpenIDCounters(home, live))
	wantCounters(t, c, "local", 1007, 22)
	wantCounters(t, c, "new", 0, 0)
	if err := c.raise("new", link.Counters{Refs: 1}); err != nil {
		t.Fatal(err)
	}
	c = relaytest.Must(OpenIDCounters(home, live))
	wantCounters(t, c, "local", 0, 0)
	wantCounters(t, c, "visitor", 1040, 23)
}

func TestManagedSessionsFromBeforeTheIDCountersSkipAhead(t *testing.T) {
	c := relaytest.Must(OpenIDCounters(t.TempDir(), liveSessions(
		pairing.Session{Key: "managed", Grant: pairing.Grant{Browser: Managed}},
		pairing.Session{Key: "paired", Grant: pairing.Grant{Browser: "work"}},
	)))
	wantCounters(t, c, "managed", 100_000, 1000)
	wantCounters(t, c, "paired", 0, 0)
}

func TestUnreadableIDCountersAreNamedAndLeftAlone(t *testing.T) {
	for _, content := range []string{"", "{", `{"version":2}`} {
		path := filepath.Join(t.TempDir(), "ids.json")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := OpenIDCounters(filepath.Dir(path), liveSessions())
		if err == nil || !strings.Contains(err.Error(), path) || string(relaytest.Must(os.ReadFile(path))) != content {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestIDsThatCannotBeSavedAreNotCountedAsSaved(t *testing.T) {
	home := t.TempDir()
	c := relaytest.Must(OpenIDCounters(home, liveSessions(pairing.Session{Key: "a"})))
	if err := os.RemoveAll(home); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if c.raise("a", link.Counters{Refs: 1}) == nil {
			t.Error("a ref that is not on disk was let through")
		}
	}
}
