package liveview

import (
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"sync"
	"time"
)

const (
	codeLifetime       = 5 * time.Minute
	credentialLifetime = 12 * time.Hour
)

// passes are the links' codes and the pages' credentials. They are never
// stored, so they end with the daemon.
type passes struct {
	mu     sync.Mutex
	expiry map[pass]time.Time
}

// A pass is looked up by its hash, so the time of a look-up says nothing of the secret.
type pass struct {
	isCode bool
	hash   [sha256.Size]byte
}

func passOf(isCode bool, secret string) pass { return pass{isCode, sha256.Sum256([]byte(secret))} }

// NewCode makes the secret of a link that works once.
func (h *Hub) NewCode() (code string, expires time.Time) {
	h.passes.mu.Lock()
	defer h.passes.mu.Unlock()
	return h.passes.issue(true, codeLifetime)
}

func (p *passes) issue(isCode bool, lifetime time.Duration) (secret string, expires time.Time) {
	if p.expiry == nil {
		p.expiry = map[pass]time.Time{}
	}
	now := time.Now()
	maps.DeleteFunc(p.expiry, func(_ pass, expires time.Time) bool { return !expires.After(now) })
	secret, expires = rand.Text(), now.Add(lifetime)
	p.expiry[passOf(isCode, secret)] = expires
	return secret, expires
}

// admit spends a code on a new credential, or else accepts a credential that is still good.
func (p *passes) admit(code, presented string) (credential string, expires time.Time, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if link := passOf(true, code); p.expiry[link].After(time.Now()) {
		delete(p.expiry, link)
		credential, expires = p.issue(false, credentialLifetime)
		return credential, expires, true
	}
	expires = p.expiry[passOf(false, presented)]
	return presented, expires, expires.After(time.Now())
}
