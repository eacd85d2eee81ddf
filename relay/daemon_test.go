package relay

import (
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/home"
	"github.com/relayd/relayd/relay/internal/relaytest"
	"github.com/relayd/relayd/relay/internal/server"
)

func startError(t *testing.T, dir, listen string) error {
	daemon, err := Start(t.Context(), Options{Home: dir, Listen: listen})
	if err == nil {
		daemon.Close()
	}
	return err
}

func TestListensOnLoopbackOnly(t *testing.T) {
	for typed, want := range map[string]string{"127.0.0.1:1": "127.0.0.1:1", "LocalHost:1": "127.0.0.1:1", "[::1]:1": "[::1]:1"} {
		if got, err := server.LoopbackAddress(typed); got != want || err != nil {
			t.Errorf("%s gave %q, %v; want %s", typed, got, err, want)
		}
	}
	// No daemon can start in a file, so even a broken guard binds nothing here.
	notAFolder := relaytest.Must(os.Executable())
	for _, address := range []string{"0.0.0.0:0", ":0", "[::]:0", "relay.test:0", "localhost.relay.test:0", "192.0.2.1:0", "127.0.0.2:0"} {
		wantError(t, startError(t, notAFolder, address), address, "loopback only")
	}
	for _, address := range []string{"", "7142", "127.0.0.1", "127.0.0.1:", "127.0.0.1:http", "127.0.0.1:65536"} {
		wantError(t, startError(t, notAFolder, address), "a host and a port")
	}
}

func TestTakenPortIsNamedAndItsOwnerLives(t *testing.T) {
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	dir, address := t.TempDir(), other.Listener.Addr().String()
	wantError(t, startError(t, dir, address), address+" is already in use", "--listen 127.0.0.1:")
	r := start(t, Options{Home: dir})
	if got := r.exchange(relaytest.Must(http.NewRequest(http.MethodGet, other.URL, nil))); got.status != http.StatusNotFound {
		t.Errorf("the other program answered %d", got.status)
	}
}

func TestSecondDaemonInOneHomeIsRefused(t *testing.T) {
	r := start(t, Options{})
	wantError(t, startError(t, r.options.Home, "127.0.0.1:0"), "already running", r.URL(), r.options.Home)
	if got := relaytest.Must(home.ReadAddress(r.options.Home)).URL; got != r.URL() {
		t.Errorf("the published address became %s", got)
	}
	r.session(`{}`)
}

func TestDamagedStateIsNamedAndLeftAlone(t *testing.T) {
	dir := t.TempDir()
	file := home.StateFile(dir)
	for _, content := range []string{"", `{"version":1,"secr`, `{"version":1}`, `{"version":99}`, "\x00\x00"} {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		wantError(t, startError(t, dir, "127.0.0.1:0"), file, "pair again")
		if got := string(relaytest.Must(os.ReadFile(file))); got != content {
			t.Errorf("%q became %q", content, got)
		}
	}
}

func TestHomeIsForItsOwnerOnly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	r := start(t, Options{})
	r.session(`{}`)
	for _, name := range append(relaytest.Must(fs.Glob(os.DirFS(r.options.Home), "*")), ".", "state.json") {
		if mode := relaytest.Must(os.Stat(filepath.Join(r.options.Home, name))).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", name, mode)
		}
	}
}

func TestLogsContainNoSecret(t *testing.T) {
	var log strings.Builder
	r := start(t, Options{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	fake := r.pair().obliging()
	tokens := r.session(`{"session_id":"logged"}`)
	service := decoded[action.OwnerToken](r.post(action.Route+"/owner-tokens", r.owner, ""))
	r.open(tokens.RelayToken, "https://a.test/?key=query-secret").succeeded()
	r.open(tokens.RelayToken, "https://me:url-password@a.test/").refused("forbidden")
	r.act(tokens.RefreshToken, listTabs).refused("unauthorized")
	r.post("/"+tokens.RelayToken, "", "").refused("not_found")
	r.handshake(tokens.RelayToken, fake.nextSecret)
	second := decoded[action.Tokens](r.renew(tokens.RefreshToken))
	r.renew(second.RefreshToken)
	r.renew(tokens.RefreshToken).refused("unauthorized")
	r.Close()

	if !strings.Contains(log.String(), "session=logged action=open_tab") {
		t.Errorf("the action is not in the log:\n%s", &log)
	}
	// Every token starts with eyJ.
	for _, secret := range []string{"eyJ", service.Token, fake.code, strings.ReplaceAll(fake.code, "-", ""), "url-password", "query-secret"} {
		if strings.Contains(log.String(), secret) {
			t.Errorf("the log contains %q:\n%s", secret, &log)
		}
	}
}
