package doctor

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay"
	"github.com/relayd/relayd/relay/action"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newHome(t *testing.T) string {
	home := t.TempDir()
	t.Setenv("RELAYD_HOME", home)
	t.Setenv("RELAYD_SERVER_LISTEN", "127.0.0.1:0")
	t.Setenv("RELAYD_MANAGED_PATH", os.Args[0])
	return home
}

// finds polls, because the daemon notes a refusal after it has sent it.
func finds(t *testing.T, hop, problem string) {
	t.Helper()
	var report Report
	for range 500 {
		report = Run(t.Context(), Options{})
		failures := slices.DeleteFunc(slices.Clone(report.Checks), func(c Check) bool { return c.Status != Failed })
		if !report.OK && len(failures) == 1 && failures[0].Hop == hop && failures[0].Problem == problem && failures[0].Next != "" {
			return
		}
	}
	t.Errorf("want only %s at %s, got %+v", problem, hop, report)
}

func TestAnImpostorOnThePort(t *testing.T) {
	newHome(t)
	otherProgram, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Setenv("RELAYD_SERVER_LISTEN", otherProgram.Addr().String())
	finds(t, hopPort, "port_taken")
	check(t, otherProgram.Close())
}

func TestADaemonOfAnotherVersion(t *testing.T) {
	home := newHome(t)
	store, err := pairing.Open(filepath.Join(home, "state.json"), pairing.Options{})
	check(t, err)
	defer store.Close()
	old := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		proof := store.ProveDaemon(r.URL.Query().Get("nonce"), "http://"+r.Host)
		_, _ = w.Write([]byte(`{"version":"0.0.1","proof":"` + proof + `"}`))
	}))
	defer old.Close()
	check(t, os.WriteFile(filepath.Join(home, "daemon.json"), []byte(`{"version":1,"url":"`+old.URL+`"}`), 0o600))
	finds(t, hopDaemon, "daemon_version")
}

func TestAnExtensionThatIsTurnedAway(t *testing.T) {
	home := newHome(t)
	tokenOf := func(home string) string {
		store, err := pairing.Open(filepath.Join(home, "state.json"), pairing.Options{})
		check(t, err)
		defer store.Close()
		token, _, err := store.Admit("gone")
		check(t, err)
		return token
	}
	forgotten, foreign := tokenOf(home), tokenOf(t.TempDir())
	daemon, err := relay.Start(t.Context(), relay.Options{Home: home, Listen: "127.0.0.1:0"})
	check(t, err)
	defer daemon.Close()
	finds(t, hopBrowser, "not_paired")

	for _, c := range []struct {
		protocol            int
		token, hop, problem string
	}{
		{99, "", hopVersion, "wrong_protocol"},
		{1, foreign, hopPairing, "other_daemon"},
		{1, forgotten, hopPairing, "unpaired"},
		{1, "", hopPairing, "wrong_code"},
	} {
		socket, _, err := websocket.Dial(t.Context(), strings.Replace(daemon.URL(), "http", "ws", 1)+action.Route+"/link", nil) //nolint:bodyclose // Dial closes it
		check(t, err)
		check(t, wsjson.Write(t.Context(), socket, map[string]any{"protocol": c.protocol, "token": c.token, "nonce": make([]byte, 32)}))
		var step struct{ Refused string }
		check(t, wsjson.Read(t.Context(), socket, &step))
		if step.Refused == "" {
			check(t, wsjson.Write(t.Context(), socket, map[string]any{"proof": make([]byte, 32)}))
			check(t, wsjson.Read(t.Context(), socket, &step))
		}
		_ = socket.CloseNow()
		finds(t, c.hop, c.problem)
	}
}

func TestAnExpiredToken(t *testing.T) {
	home := newHome(t)
	store, err := pairing.Open(filepath.Join(home, "state.json"), pairing.Options{Now: func() time.Time { return time.Now().Add(-10 * time.Minute) }})
	check(t, err)
	tokens, err := store.Mint(pairing.MintRequest{Grant: pairing.Grant{Scopes: []string{"read"}}})
	check(t, err)
	check(t, store.Close())
	daemon, err := relay.Start(t.Context(), relay.Options{Home: home, Listen: "127.0.0.1:0"})
	check(t, err)
	defer daemon.Close()
	checks := Run(t.Context(), Options{Token: &tokens.Access}).Checks
	if last := checks[len(checks)-1]; last.Problem != "token_expired" {
		t.Errorf("got %+v", last)
	}
}
