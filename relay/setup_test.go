package relay

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/relayd/relayd/allowlist"
	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/home"
	"github.com/relayd/relayd/relay/internal/nodes"
	"github.com/relayd/relayd/relay/internal/nodes/remote"
	"github.com/relayd/relayd/relay/internal/relaytest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	actionsRoute = action.Route + "/actions"
	refreshRoute = action.Route + "/tokens/refresh"
	listTabs     = `{"action":"list_tabs"}`
)

var testClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true, ExpectContinueTimeout: time.Minute}}

// A rig is a real daemon on a port of its own.
type rig struct {
	*Daemon
	t     *testing.T
	owner string
	// extensionVersion is what a fake extension says, if not the daemon's own.
	extensionVersion string
	// These are set for a daemon on a switchboard.
	transport nodes.Transport
	host      remote.Host
}

func start(t *testing.T, options Options) *rig {
	t.Helper()
	return startOn(t, options, nil)
}

func startOn(t *testing.T, options Options, transport nodes.Transport) *rig {
	t.Helper()
	options.Home = cmp.Or(options.Home, filepath.Join(t.TempDir(), "home"))
	options.Listen = "127.0.0.1:0"
	options.Allowlist = relaytest.Must(allowlist.Parse("a.test, b.test, http://127.0.0.1, http://localhost, http://[::1]"))
	var host remote.Host
	join := func(h remote.Host) (remote.Network, error) {
		host = h
		return transport(h)
	}
	if transport == nil {
		join = nil
	}
	daemon, err := startWith(t.Context(), options, join)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(daemon.Close)
	return &rig{Daemon: daemon, t: t, host: host, transport: transport, owner: relaytest.Must(relaytest.Must(pairing.ReadOwner(home.StateFile(options.Home))).Token())}
}

func (r *rig) restart() *rig {
	r.Close()
	return startOn(r.t, r.options, r.transport)
}

type response struct {
	t      *testing.T
	status int
	header http.Header
	body   []byte
}

func (r *rig) request(method, route, token, body string) *http.Request {
	request := relaytest.Must(http.NewRequest(method, r.URL()+route, strings.NewReader(body)))
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return request
}

func (r *rig) exchange(request *http.Request) response {
	got, err := testClient.Do(request)
	if err != nil {
		r.t.Errorf("%s %s: %v", request.Method, request.URL.Path, err)
		return response{t: r.t}
	}
	defer got.Body.Close()
	return response{r.t, got.StatusCode, got.Header, relaytest.Must(io.ReadAll(got.Body))}
}

func (r *rig) post(route, token, body string) response {
	return r.exchange(r.request(http.MethodPost, route, token, body))
}

func (r *rig) act(token, body string) response { return r.post(actionsRoute, token, body) }

func (r *rig) open(token, url string) response {
	return r.act(token, `{"action":"open_tab","open_tab":{"url":"`+url+`"}}`)
}

func (r *rig) session(body string) action.Tokens {
	r.t.Helper()
	return decoded[action.Tokens](r.post(action.Route+"/tokens", r.owner, body))
}

func (r *rig) renew(refreshToken string) response {
	return r.post(refreshRoute, "", `{"refresh_token":"`+refreshToken+`"}`)
}

func decoded[T any](got response) (value T) {
	got.t.Helper()
	if err := json.Unmarshal(got.body, &value); err != nil || got.status != http.StatusOK {
		got.t.Fatalf("got %d %s (%v), want 200 with a %T", got.status, got.body, err, value)
	}
	return value
}

func (got response) succeeded() {
	got.t.Helper()
	if !decoded[action.Reply](got).Success {
		got.t.Errorf("the action failed: %s", got.body)
	}
}

// refusalTable is spelled out, since outside programs rely on these very values.
var refusalTable = map[string]struct {
	status   int
	category string
}{
	"validation_error":    {400, "validation"},
	"unauthorized":        {401, "auth"},
	"token_expired":       {401, "auth"},
	"forbidden":           {403, "policy"},
	"not_found":           {404, "not_found"},
	"too_large":           {413, "validation"},
	"rate_limited":        {429, "availability"},
	"service_unavailable": {503, "availability"},
}

func (got response) refused(code string, mentions ...string) {
	got.t.Helper()
	var body map[string]any
	want := refusalTable[code]
	if json.Unmarshal(got.body, &body) != nil || got.status != want.status || body["code"] != code ||
		body["category"] != want.category || body["retryable"] != (want.category == "availability") || body["error"] == "" {
		got.t.Errorf("got %d %s, want %d %s", got.status, got.body, want.status, code)
	}
	for _, text := range mentions {
		if !bytes.Contains(got.body, []byte(text)) {
			got.t.Errorf("%s does not mention %q", got.body, text)
		}
	}
}

func wantError(t *testing.T, err error, mentions ...string) {
	t.Helper()
	for _, text := range mentions {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got the error %v, want one that mentions %q", err, text)
		}
	}
}
