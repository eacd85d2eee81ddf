package relay

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/relayd/relayd/allowlist"
	"github.com/relayd/relayd/extension"
	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/audit"
)

var defaultScopes = []action.Scope{action.ScopeRead, action.ScopeNavigate, action.ScopeAct}

func (d *Daemon) mint(request action.TokenRequest) (action.Tokens, error) {
	if strings.HasPrefix(request.SessionID, popupSessionPrefix) {
		return action.Tokens{}, action.Errorf(action.CodeValidation, "session ids that start with %q belong to the popup", popupSessionPrefix).
			WithHint("Choose another session_id.")
	}
	grant, err := d.grantFor(request)
	if err != nil {
		return action.Tokens{}, err
	}
	tokens, err := d.store.Mint(pairing.MintRequest{
		SessionID: request.SessionID, Grant: grant, TTL: time.Duration(request.TTLMS) * time.Millisecond, Key: request.Key, Resume: request.Resume,
	})
	if err != nil {
		return action.Tokens{}, err
	}
	d.auditMint(tokens.Session)
	d.log.Info("minted a token", "session", tokens.Session.ID, "scopes", grant.Scopes, "key", request.Key)
	return tokensReply(tokens), nil
}

func (d *Daemon) grantFor(request action.TokenRequest) (grant pairing.Grant, err error) {
	scopes := request.Scopes
	if scopes == nil {
		scopes = defaultScopes
	}
	grant = pairing.Grant{
		Name:        request.Name,
		Scopes:      slices.Compact(slices.Sorted(slices.Values(convert[string](scopes)))),
		Strict:      request.Strict,
		ExtensionID: cmp.Or(request.ExtensionID, extension.ID),
	}
	if request.Allow != nil {
		list, err := allowlist.Parse(strings.Join(request.Allow, "\n"))
		if err != nil {
			return grant, action.Errorf(action.CodeValidation, "allow: %v", err)
		}
		if grant.Allow = list.Entries(); len(grant.Allow) == 0 {
			return grant, action.Errorf(action.CodeValidation, "allow has no entry").WithHint("Name a site, or leave allow out.")
		}
	}
	earlier, _ := d.store.Session(request.SessionID)
	grant.Browser, err = d.chooseBrowser(cmp.Or(request.Browser, earlier.Browser))
	return grant, err
}

func (d *Daemon) refresh(request action.RefreshRequest) (action.Tokens, error) {
	tokens, err := d.store.Refresh(strings.TrimSpace(request.RefreshToken))
	if errors.Is(err, pairing.ErrReused) {
		d.log.Warn("revoked a session whose refresh token was used twice", "session", tokens.Session.ID)
		record := recordOf(audit.Token, "reuse", tokens.Session)
		record.Outcome = "revoked"
		d.audit.Write(record)
		err = auditedError{err}
	}
	if err != nil {
		return action.Tokens{}, err
	}
	d.audit.WriteOrCount(recordOf(audit.Token, "refresh", tokens.Session))
	return tokensReply(tokens), nil
}

func tokensReply(tokens pairing.Tokens) action.Tokens {
	reply := action.Tokens{
		RelayToken: tokens.Access, RefreshToken: tokens.Refresh,
		SessionID: tokens.Session.ID, ExtensionID: tokens.Session.ExtensionID,
		IssuedAtUnixMS: tokens.IssuedAt.UnixMilli(), ExpiresAtUnixMS: unixMS(tokens.ExpiresAt),
	}
	reply.TokenTTLMS = max(0, reply.ExpiresAtUnixMS-reply.IssuedAtUnixMS)
	return reply
}

func (d *Daemon) mintOwner(request action.OwnerTokenRequest) (action.OwnerToken, error) {
	owner, err := d.store.MintOwner(time.Duration(request.TTLMS) * time.Millisecond)
	if err != nil {
		return action.OwnerToken{}, err
	}
	d.audit.Write(recordOf(audit.Token, "owner", pairing.Session{ID: owner.ID}))
	d.log.Info("minted an owner token", "id", owner.ID)
	return ownerReply(owner), nil
}

func ownerReply(owner pairing.OwnerToken) action.OwnerToken {
	return action.OwnerToken{ID: owner.ID, Token: owner.Token, ExpiresAtUnixMS: unixMS(owner.ExpiresAt)}
}

func (d *Daemon) listSessions(struct{}) (action.Sessions, error) {
	list := action.Sessions{Sessions: []action.Session{}, OwnerTokens: []action.OwnerToken{}}
	for _, session := range d.store.Sessions() {
		list.Sessions = append(list.Sessions, sessionReply(session))
	}
	for _, ended := range d.store.EndedSessions() {
		session := sessionReply(pairing.Session{ID: ended.ID, Grant: ended.Grant})
		list.Ended = append(list.Ended, action.EndedSession{Session: session, RevokedBy: string(ended.RevokedBy)})
	}
	for _, owner := range d.store.Owners() {
		list.OwnerTokens = append(list.OwnerTokens, ownerReply(owner))
	}
	return list, nil
}

func sessionReply(session pairing.Session) action.Session {
	return action.Session{
		SessionID: session.ID, Name: displayName(session), Scopes: convert[action.Scope](session.Scopes), Allow: session.Allow,
		Strict: session.Strict, Browser: session.Browser, Node: nodeOf(session),
		ExtensionID: session.ExtensionID, Key: session.Lasting, LastUsedAtUnixMS: unixMS(session.LastUsedAt),
	}
}

func (d *Daemon) revoke(request action.RevokeRequest) (action.RevokeRequest, error) {
	return request, d.revokeAs(pairing.ByOwner, request.SessionID)
}

func (d *Daemon) revokeAs(by pairing.Revoker, id string) error {
	session, live := d.store.Session(id)
	session.ID = id // an owner token has no session
	live = live || slices.ContainsFunc(d.store.Owners(), func(owner pairing.OwnerToken) bool { return owner.ID == session.ID })
	err := d.store.Revoke(session.ID, by)
	// It takes effect even if it was not saved.
	if live {
		d.audit.Write(recordOf(audit.Token, "revoke", session))
		d.log.Info("revoked", "session", session.ID)
	}
	return err
}

func displayName(session pairing.Session) string { return cmp.Or(session.Name, session.ID) }

func unixMS(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func convert[To, From ~string](values []From) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = To(value)
	}
	return converted
}
