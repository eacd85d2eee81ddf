package relay

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

func TestRefusalsBeforeTheBrowser(t *testing.T) {
	r := start(t, Options{})
	token := r.session(`{}`).RelayToken
	r.act(token, `{"action":`).refused("validation_error", "not JSON")
	r.act(token, `{"action":"open_tabs"}`).refused("validation_error", "nearest")
	r.open(token, "https://").refused("validation_error")
	r.act("", `not even JSON`).refused("unauthorized")
	r.post("/actions", token, listTabs).refused("not_found", actionsRoute)
	r.exchange(r.request(http.MethodGet, actionsRoute, token, "")).refused("not_found", "POST")

	oversized := r.request(http.MethodPost, actionsRoute, token, strings.Repeat(" ", maxActionBodyBytes+1))
	oversized.Header.Set("Expect", "100-continue")
	r.exchange(oversized).refused("too_large", "16777216")
	chunked := r.request(http.MethodPost, refreshRoute, "", strings.Repeat(" ", maxOtherBodyBytes+1))
	chunked.ContentLength = -1
	r.exchange(chunked).refused("too_large", "65536")

	r.act(token, listTabs).refused("service_unavailable", "no browser is paired", "relayd pair")
	r.pair()
	r = r.restart()
	r.act(token, `{"action":"list_tabs","timeout_ms":1}`).refused("service_unavailable", "not connected", r.URL())
}

func TestBusySessionIsLimitedAlone(t *testing.T) {
	r := start(t, Options{})
	fake, busy := r.pair(), r.session(`{}`).RelayToken
	for range maxCallsInFlight {
		call, reply := fake.begin(busy, `{"action":"list_tabs","timeout_ms":300000}`)
		defer func() {
			fake.answer(call, `{"result":{}}`)
			(<-reply).succeeded()
		}()
	}
	got := r.act(busy, listTabs)
	got.refused("rate_limited")
	if got.header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
	_, got = fake.roundTrip(r.session(`{}`).RelayToken, listTabs, `{"result":{}}`)
	got.succeeded()
}

func TestEachActionNeedsItsScope(t *testing.T) {
	r := start(t, Options{})
	r.pair().obliging()
	for _, scope := range []action.Scope{"read", "navigate", "act"} {
		token := r.session(fmt.Sprintf(`{"scopes":[%q]}`, scope)).RelayToken
		for _, spec := range action.Catalogue() {
			example := bytes.ReplaceAll(spec.Example, []byte("example.com"), []byte("a.test"))
			got := r.act(token, fmt.Sprintf(`{"action":%q,%[1]q:%s}`, spec.Name, example))
			if spec.Scope == "" {
				continue
			}
			if spec.Scope == scope {
				decoded[action.Reply](got)
			} else {
				got.refused("forbidden", "needs the scope", string(spec.Scope))
			}
		}
	}
}

func TestNamedIDsMustMatchTheToken(t *testing.T) {
	r := start(t, Options{})
	r.pair().obliging()
	r.session(`{"session_id":"theirs"}`)
	token := r.session(`{"session_id":"mine","extension_id":"companion"}`).RelayToken
	r.act(token, `{"action":"list_tabs","session_id":"mine","extension_id":"companion"}`).succeeded()
	r.act(token, `{"action":"list_tabs","session_id":"theirs"}`).refused("forbidden", "session_id")
	r.act(token, `{"action":"list_tabs","extension_id":"other"}`).refused("forbidden", "extension_id")
}

func TestRefusalNamesEachListThatRefused(t *testing.T) {
	r := start(t, Options{})
	fake := r.pair().obliging()
	fake.say(map[string]any{"type": "notice", "notice": map[string]string{"kind": "allowlist", "allowlist": "a.test, b.test, c.test"}})
	token := r.session(`{"allow":["a.test","c.test"]}`).RelayToken
	r.open(token, "https://a.test/").succeeded() // Its answer follows the notice on the link.
	fixes := map[string]string{"daemon's": "allowlist.prefixes", "session's": "--allow", "user's": "popup"}
	for host, lists := range map[string]string{"b.test": "session's", "c.test": "daemon's", "d.test": "daemon's session's user's"} {
		for _, name := range []string{"open_tab", "navigate"} {
			got := r.act(token, fmt.Sprintf(`{"action":%q,%[1]q:{"url":"https://%s/"}}`, name, host))
			got.refused("forbidden", host)
			for list, fix := range fixes {
				if want := strings.Contains(lists, list); bytes.Contains(got.body, []byte(list)) != want || bytes.Contains(got.body, []byte(fix)) != want {
					t.Errorf("%s should be refused by: %s; got %s", host, lists, got.body)
				}
			}
		}
	}
}

func TestNoListAdmitsTheRelayItselfOrOtherSchemes(t *testing.T) {
	r := start(t, Options{})
	token := r.session(`{}`).RelayToken
	for _, host := range []string{"127.0.0.1", "localhost", "LOCALHOST.", "[::1]", "127.1", "2130706433"} {
		r.open(token, fmt.Sprintf("http://%s:%d/health", host, r.address.Port)).refused("forbidden", "own address")
	}
	for _, url := range []string{"file:///notes.txt", "javascript:void(0)", "chrome://version", "https://a.test@b.test/"} {
		r.open(token, url).refused("forbidden", "No allowlist can admit it")
	}
}

func TestEveryAddressInTheCatalogueMeetsTheAllowlist(t *testing.T) {
	r := start(t, Options{})
	token, checked := r.session(`{"scopes":["read","navigate","act","script","state","watch"]}`).RelayToken, 0
	// Each example that names a site names this one, which the daemon's list leaves out.
	for _, spec := range action.Catalogue() {
		if bytes.Contains(spec.Example, []byte("example.com")) {
			checked++
			r.act(token, ask(spec.Name, string(spec.Example))).refused("forbidden", `"remedy":{"origin":"https://example.com","allowlists":["daemon"]}`)
		}
	}
	if checked < 6 {
		t.Errorf("only %d examples name a site", checked)
	}
}
