package pairing

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

func TestTokenLifeIsClampedAndExact(t *testing.T) {
	for _, c := range []struct{ ceiling, asked, want time.Duration }{
		{0, 0, 5 * time.Minute},
		{0, -time.Hour, 30 * time.Second},
		{0, time.Nanosecond, 30 * time.Second},
		{0, 45_001 * time.Millisecond, 45_001 * time.Millisecond},
		{0, math.MaxInt64, 30 * time.Minute},
		{2 * time.Hour, 3 * time.Hour, 2 * time.Hour},
		{time.Minute, 0, time.Minute},
		{time.Second, 0, time.Second},
	} {
		t.Run(fmt.Sprint(c.asked, " under ", c.ceiling), func(t *testing.T) {
			r := newRig(t)
			r.ceiling = c.ceiling
			r.restart()
			tokens := must(r.Mint(MintRequest{TTL: c.asked}))
			same(t, "issued", tokens.IssuedAt, start)
			same(t, "life", tokens.ExpiresAt.Sub(start), c.want)
			r.advance(c.want - time.Millisecond)
			r.accepts(tokens.Access)
			r.advance(time.Millisecond)
			r.refuses(tokens.Access, ErrExpired)
			renewed := must(r.Refresh(tokens.Refresh))
			same(t, "life after a refresh", renewed.ExpiresAt.Sub(r.time()), c.want)
			r.accepts(renewed.Access)
		})
	}
}

func TestRefreshObeysALoweredCeiling(t *testing.T) {
	r := newRig(t)
	tokens := r.mint("", Grant{})
	r.ceiling = time.Minute
	r.restart()
	same(t, "life", must(r.Refresh(tokens.Refresh)).ExpiresAt.Sub(start), time.Minute)
}

func TestEachTokenOpensOnlyItsOwnDoor(t *testing.T) {
	r := newRig(t)
	owner := must(r.MintOwner(0))
	agent, x := r.mint(owner.ID, Grant{}), r.pair("")
	tokens := map[string]string{"agent": agent.Access, "refresh": agent.Refresh, "owner": owner.Token, "extension": x.token}
	for door, open := range map[string]func(string) error{
		"agent":     func(token string) error { return errOf(r.Authenticate(token)) },
		"refresh":   func(token string) error { return errOf(r.Refresh(token)) },
		"owner":     r.AuthenticateOwner,
		"extension": func(token string) error { return errOf(r.Connect(token, exchange(x.secret))) },
	} {
		for kind, token := range tokens {
			if kind == door {
				succeeds(t, open(" "+token+"\r\n"))
				continue
			}
			fails(t, open(token), ErrUnauthorized)
			mentions(t, open(token), tokenNames[kind], tokenNames[door])
		}
		for _, junk := range []string{"", "x", "..", "a.b.c", "e30.e30.", "\x00\xff", strings.Repeat("a", 1<<20)} {
			fails(t, open(junk), ErrUnauthorized)
		}
	}
}

func TestAlteredTokensAreRefused(t *testing.T) {
	r := newRig(t)
	token := r.mint("a", Grant{}).Access
	for i := range len(token) {
		altered := []byte(token)
		altered[i] ^= 1
		r.refuses(string(altered), ErrUnauthorized)
		r.refuses(token[:i], ErrUnauthorized)
	}
	r.refuses(newRig(t).mint("a", Grant{}).Access, ErrUnauthorized)

	c := must(r.keys.verify(audienceAgent, token))
	r.accepts(must(jwt.NewWithClaims(jwt.SigningMethodHS256, c).SignedString(r.keys.token)))
	r.refuses(must(jwt.NewWithClaims(jwt.SigningMethodHS512, c).SignedString(r.keys.token)), ErrUnauthorized)
	unsigned := jwt.NewWithClaims(jwt.SigningMethodNone, c)
	r.refuses(must(unsigned.SignedString(jwt.UnsafeAllowNoneSignatureType)), ErrUnauthorized)
}

func TestLargestRequestGivesSmallTokens(t *testing.T) {
	r := newRig(t)
	long := strings.Repeat("<", 128) // six bytes each in JSON
	grant := Grant{
		Name: long, Browser: long, ExtensionID: strings.Repeat("a", 128), Strict: true,
		Scopes: slices.Repeat([]string{long}, 32), Allow: slices.Repeat([]string{long[:64]}, 256),
	}
	tokens := r.mint(long, grant)
	if n := max(len(tokens.Access), len(tokens.Refresh)); n >= 2048 {
		t.Fatalf("a token has %d bytes", n)
	}
	r.restart()
	same(t, "grant survives", reflect.DeepEqual(r.accepts(tokens.Access).Grant, grant), true)
}

func TestBadMintRequestsChangeNothing(t *testing.T) {
	r := newRig(t)
	before, long := r.stored(), strings.Repeat("é", 65)
	for cause, request := range map[string]MintRequest{
		"session id has 130 bytes":  {SessionID: long},
		`"a\nb" contains a control`: {SessionID: "a\nb"},
		"not valid UTF-8":           {SessionID: "a\xff"},
		"name has 130 bytes":        {Grant: Grant{Name: long}},
		`"\x1b[2J"`:                 {Grant: Grant{Name: "\x1b[2J"}},
		`"a\u202eb"`:                {Grant: Grant{Name: "a\u202eb"}},
		"browser name":              {Grant: Grant{Browser: "a\u0085"}},
		`extension id "a/b"`:        {Grant: Grant{ExtensionID: "a/b"}},
		"extension id has 129":      {Grant: Grant{ExtensionID: strings.Repeat("a", 129)}},
		"33 scopes":                 {Grant: Grant{Scopes: make([]string, 33)}},
		"scope has 130":             {Grant: Grant{Scopes: []string{long}}},
		"257 entries":               {Grant: Grant{Allow: make([]string, 257)}},
		"16385 bytes":               {Grant: Grant{Allow: []string{strings.Repeat("a", 16385)}}},
		"allowlist is not valid":    {Grant: Grant{Allow: []string{"\xff"}}},
	} {
		_, err := r.Mint(request)
		fails(t, err, ErrInvalid)
		mentions(t, err, cause)
	}
	same(t, "file", r.stored(), before)
	same(t, "sessions", len(r.Sessions()), 0)
}

func TestMintingAgainWithTheSameGrantKeepsTokens(t *testing.T) {
	r := newRig(t)
	first := r.mint("a", Grant{Scopes: []string{"read", "act"}})
	succeeds(t, r.Bind("a", "work"))
	r.advance(time.Second)
	second := r.mint(" a ", Grant{Scopes: []string{"act", "read"}, Allow: []string{}})
	same(t, "key", second.Session.Key, first.Session.Key)
	same(t, "created", second.Session.CreatedAt, start)
	same(t, "browser", r.accepts(first.Access).Browser, "work")
	succeeds(t, errOf(r.Refresh(first.Refresh)))
	succeeds(t, errOf(r.Refresh(second.Refresh)))
}

func TestAChangedGrantEndsEarlierTokensButNotTheSession(t *testing.T) {
	for _, grant := range []Grant{
		{Name: "n"}, {Scopes: []string{"act"}}, {Allow: []string{"a.test"}},
		{Strict: true}, {Writes: "deny"}, {Browser: "work"}, {ExtensionID: "x"},
	} {
		r := newRig(t)
		key := must(r.Mint(MintRequest{SessionID: "a", Key: true}))
		old := r.mint("a", Grant{})
		same(t, "lasting while the key lives", old.Session.Lasting, true)
		changed := r.mint("a", grant)
		same(t, "key", changed.Session.Key, old.Session.Key)
		same(t, "lasting once the key is dead", changed.Session.Lasting, false)
		_, err := r.Refresh(old.Refresh)
		fails(t, err, ErrUnauthorized)
		same(t, "counted as reuse", errors.Is(err, ErrReused), false)
		r.accepts(changed.Access)

		r.mint("a", Grant{}) // going back revives nothing
		r.refuses(old.Access, ErrUnauthorized)
		r.refuses(key.Access, ErrUnauthorized)
	}
}

func TestRefreshCanBeRepeatedBriefly(t *testing.T) {
	r := newRig(t)
	first := r.mint("a", Grant{})
	second := must(r.Refresh(first.Refresh))
	if second.Access == first.Access || second.Refresh == first.Refresh {
		t.Fatal("a refresh in the same millisecond gave an old token")
	}
	r.advance(30 * time.Second)
	r.restart()
	same(t, "same reply", reflect.DeepEqual(must(r.Refresh(first.Refresh)), second), true)
}

func TestOtherReuseRevokesTheSession(t *testing.T) {
	for name, then := range map[string]func(*rig, Tokens){
		"too late":       func(r *rig, _ Tokens) { r.advance(30_001 * time.Millisecond) },
		"successor used": func(r *rig, second Tokens) { must(r.Refresh(second.Refresh)) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			first, bystander := r.mint("a", Grant{}), r.mint("b", Grant{})
			second := must(r.Refresh(first.Refresh))
			then(r, second)
			ended, err := r.Refresh(first.Refresh)
			fails(t, err, ErrReused)
			fails(t, err, ErrUnauthorized)
			same(t, "ended session", ended.Session.Key, first.Session.Key)
			same(t, "tokens given", ended.Access+ended.Refresh, "")
			same(t, "changes", r.changes.Load(), 3)
			r.restart()
			r.refuses(second.Access, ErrUnauthorized)
			r.accepts(bystander.Access)
		})
	}
}

func TestSimultaneousRefreshesAgree(t *testing.T) {
	r := newRig(t)
	token := r.mint("a", Grant{}).Refresh
	replies := make([]string, 8)
	var wg sync.WaitGroup
	for i := range replies {
		wg.Go(func() { replies[i] = must(r.Refresh(token)).Refresh })
	}
	wg.Wait()
	same(t, "different replies", len(slices.Compact(replies)), 1)
}

func TestTheStalestRefreshChainIsDropped(t *testing.T) {
	r := newRig(t)
	var all []Tokens
	for range 16 {
		all = append(all, r.mint("a", Grant{}))
	}
	all[0] = must(r.Refresh(all[0].Refresh))
	all = append(all, r.mint("a", Grant{}))
	fails(t, errOf(r.Refresh(all[1].Refresh)), ErrUnauthorized)
	for _, kept := range slices.Delete(all, 1, 2) {
		succeeds(t, errOf(r.Refresh(kept.Refresh)))
	}
}
