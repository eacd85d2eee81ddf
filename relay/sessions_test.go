package relay

import (
	"testing"
	"time"

	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/home"
	"github.com/relayd/relayd/relay/internal/relaytest"
)

func TestTokensExpireAndKeysDoNot(t *testing.T) {
	dir := t.TempDir()
	anHourAgo := relaytest.Must(pairing.Open(home.StateFile(dir), pairing.Options{Now: func() time.Time { return time.Now().Add(-time.Hour) }}))
	grant := pairing.Grant{Scopes: []string{"read"}, ExtensionID: "companion"}
	old, key := relaytest.Must(anHourAgo.Mint(pairing.MintRequest{Grant: grant})), relaytest.Must(anHourAgo.Mint(pairing.MintRequest{Grant: grant, Key: true}))
	if err := anHourAgo.Close(); err != nil {
		t.Fatal(err)
	}
	r := start(t, Options{Home: dir})
	r.pair().obliging()
	r.act(old.Access, listTabs).refused("token_expired", refreshRoute)
	r.from("chrome-extension://companion", old.Access).refused("token_expired")
	r.from("https://b.test", old.Access).refused("forbidden")
	r.act(decoded[action.Tokens](r.renew(old.Refresh)).RelayToken, listTabs).succeeded()
	r.act(key.Access, listTabs).succeeded()
}

func TestLifetimeIsClamped(t *testing.T) {
	r := start(t, Options{})
	for body, want := range map[string]int64{`{}`: 300_000, `{"ttl_ms":1}`: 30_000, `{"ttl_ms":60000}`: 60_000, `{"ttl_ms":1e18}`: 1_800_000} {
		if got := r.session(body); got.TokenTTLMS != want || got.ExpiresAtUnixMS != got.IssuedAtUnixMS+want {
			t.Errorf("%s lasts %d ms, want %d", body, got.TokenTTLMS, want)
		}
	}
	if key := r.session(`{"key":true}`); key.RefreshToken != "" || key.ExpiresAtUnixMS != 0 || key.TokenTTLMS != 0 {
		t.Errorf("a key has an end: %+v", key)
	}
}

func TestBadGrantMintsNothing(t *testing.T) {
	r := start(t, Options{})
	for body, cause := range map[string]string{
		`{"scopes":["reed"]}`:         "reed",
		`{"scopes":[]}`:               "empty",
		`{"allow":[]}`:                "empty",
		`{"allow":[" "]}`:             "no entry",
		`{"allow":["https://*.com"]}`: "*.com",
		`{"browser":"absent"}`:        "absent",
		`{"extension_id":"a b"}`:      "a b",
		`{"session_id":"popup:work"}`: "popup",
	} {
		r.post(action.Route+"/tokens", r.owner, body).refused("validation_error", cause)
	}
	if sessions := r.store.Sessions(); len(sessions) != 0 {
		t.Errorf("there are sessions: %+v", sessions)
	}
}

func TestReusedRefreshTokenRevokesTheSession(t *testing.T) {
	r := start(t, Options{})
	r.pair().obliging()
	first := r.session(`{}`)
	second := decoded[action.Tokens](r.renew(first.RefreshToken))
	if second.RelayToken == first.RelayToken || second.RefreshToken == first.RefreshToken || second.SessionID != first.SessionID {
		t.Fatalf("%+v was refreshed to %+v", first, second)
	}
	if repeated := decoded[action.Tokens](r.renew(first.RefreshToken)); repeated != second {
		t.Errorf("a prompt repeat gave %+v, want %+v", repeated, second)
	}
	third := decoded[action.Tokens](r.renew(second.RefreshToken))
	r.act(third.RelayToken, listTabs).succeeded()
	r.renew(first.RefreshToken).refused("unauthorized", "already used")
	r.act(third.RelayToken, listTabs).refused("unauthorized", "revoked")
	r.renew(third.RefreshToken).refused("unauthorized")
}

func TestRevocationIsImmediateAndSurvivesARestart(t *testing.T) {
	r := start(t, Options{})
	fake := r.pair()
	kept, agent, key := r.session(`{}`), r.session(`{}`), r.session(`{"key":true}`)
	service := decoded[action.OwnerToken](r.post(action.Route+"/owner-tokens", r.owner, ""))
	decoded[action.Tokens](r.post(action.Route+"/tokens", service.Token, ""))
	for _, id := range []string{agent.SessionID, key.SessionID, service.ID} {
		decoded[struct{}](r.post(action.Route+"/sessions/revoke", r.owner, `{"session_id":"`+id+`"}`))
	}
	for range 2 {
		r.act(agent.RelayToken, listTabs).refused("unauthorized", "revoked")
		r.act(key.RelayToken, listTabs).refused("unauthorized", "revoked")
		r.renew(agent.RefreshToken).refused("unauthorized", "revoked")
		r.post(action.Route+"/tokens", service.Token, "").refused("unauthorized", "revoked")
		r = r.restart()
	}
	r.connect(fake.token, fake.nextSecret).obliging()
	r.act(kept.RelayToken, listTabs).succeeded()
	r.session(`{"session_id":"` + agent.SessionID + `"}`)
	r.act(agent.RelayToken, listTabs).refused("unauthorized")
}
