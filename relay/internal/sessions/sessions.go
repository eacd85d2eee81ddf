// Package sessions mints, lists and revokes sessions for the owner, and records each of those in the audit log.
package sessions

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/relayd/relayd/allowlist"
	"github.com/relayd/relayd/extension"
	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/audit"
)

// PopupPrefix begins the id of the session that a browser's popup has.
const PopupPrefix = "popup:"

// DefaultScopes are those of a session that asks for none.
var DefaultScopes = []action.Scope{action.ScopeRead, action.ScopeNavigate, action.ScopeAct}

// A Service's fields are set before its first use.
type Service struct {
	Store *pairing.Store
	Audit *audit.Log
	Log   *slog.Logger
	// ChooseBrowser checks a browser's name, or gives the default for none.
	ChooseBrowser func(asked string) (string, error)
}

// IsPopup reports whether the session is a popup's own.
func IsPopup(session pairing.Session) bool { return strings.HasPrefix(session.ID, PopupPrefix) }

// MintForPopup starts or renews the session of a browser's popup.
func (s *Service) MintForPopup(browser string) (pairing.Tokens, error) {
	grant, err := s.grantFor(action.TokenRequest{Name: "Try it", Browser: browser})
	if err != nil {
		return pairing.Tokens{}, err
	}
	_, renewal := s.Store.Session(PopupPrefix + browser)
	tokens, err := s.Store.Mint(pairing.MintRequest{SessionID: PopupPrefix + browser, Grant: grant})
	if err == nil && !renewal {
		s.Audit.Write(audit.GrantRecord("mint", tokens.Session))
	}
	return tokens, err
}

// Mint starts a session, or gives a live one new tokens.
func (s *Service) Mint(request action.TokenRequest) (action.Tokens, error) {
	if strings.HasPrefix(request.SessionID, PopupPrefix) {
		return action.Tokens{}, action.Errorf(action.CodeValidation, "session ids that start with %q belong to the popup", PopupPrefix).
			WithHint("Choose another session_id.")
	}
	grant, err := s.grantFor(request)
	if err != nil {
		return action.Tokens{}, err
	}
	tokens, err := s.Store.Mint(pairing.MintRequest{
		SessionID: request.SessionID, Grant: grant, TTL: time.Duration(request.TTLMS) * time.Millisecond, Key: request.Key, Resume: request.Resume,
	})
	if err != nil {
		return action.Tokens{}, err
	}
	s.Audit.Write(audit.GrantRecord("mint", tokens.Session))
	s.Log.Info("minted a token", "session", tokens.Session.ID, "scopes", grant.Scopes, "key", request.Key)
	return tokensReply(tokens), nil
}

func (s *Service) grantFor(request action.TokenRequest) (grant pairing.Grant, err error) {
	scopes := request.Scopes
	if scopes == nil {
		scopes = DefaultScopes
	}
	grant = pairing.Grant{
		Name:        request.Name,
		Scopes:      slices.Compact(slices.Sorted(slices.Values(action.ScopeNames(scopes)))),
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
	earlier, _ := s.Store.Session(request.SessionID)
	grant.Writes = cmp.Or(string(request.Writes), earlier.Writes)
	grant.Browser, err = s.ChooseBrowser(cmp.Or(request.Browser, earlier.Browser))
	return grant, err
}

// Refresh trades a refresh token for new tokens.
func (s *Service) Refresh(request action.RefreshRequest) (action.Tokens, error) {
	tokens, err := s.Store.Refresh(strings.TrimSpace(request.RefreshToken))
	if errors.Is(err, pairing.ErrReused) {
		s.Log.Warn("revoked a session whose refresh token was used twice", "session", tokens.Session.ID)
		record := audit.RecordOf(audit.Token, "reuse", tokens.Session)
		record.Outcome = "revoked"
		s.Audit.Write(record)
		err = audit.Recorded(err)
	}
	if err != nil {
		return action.Tokens{}, err
	}
	s.Audit.WriteOrCount(audit.RecordOf(audit.Token, "refresh", tokens.Session))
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

// MintOwner makes a token that may mint and revoke sessions.
func (s *Service) MintOwner(request action.OwnerTokenRequest) (action.OwnerToken, error) {
	owner, err := s.Store.MintOwner(time.Duration(request.TTLMS) * time.Millisecond)
	if err != nil {
		return action.OwnerToken{}, err
	}
	s.Audit.Write(audit.RecordOf(audit.Token, "owner", pairing.Session{ID: owner.ID}))
	s.Log.Info("minted an owner token", "id", owner.ID)
	return ownerReply(owner), nil
}

func ownerReply(owner pairing.OwnerToken) action.OwnerToken {
	return action.OwnerToken{ID: owner.ID, Token: owner.Token, ExpiresAtUnixMS: unixMS(owner.ExpiresAt)}
}

// List gives the sessions, live and ended, and the owner tokens.
func (s *Service) List(struct{}) (action.Sessions, error) {
	list := action.Sessions{Sessions: []action.Session{}, OwnerTokens: []action.OwnerToken{}}
	for _, session := range s.Store.Sessions() {
		list.Sessions = append(list.Sessions, sessionReply(session))
	}
	for _, ended := range s.Store.EndedSessions() {
		session := sessionReply(pairing.Session{ID: ended.ID, Grant: ended.Grant})
		list.Ended = append(list.Ended, action.EndedSession{Session: session, RevokedBy: string(ended.RevokedBy)})
	}
	for _, owner := range s.Store.Owners() {
		list.OwnerTokens = append(list.OwnerTokens, ownerReply(owner))
	}
	return list, nil
}

func sessionReply(session pairing.Session) action.Session {
	return action.Session{
		SessionID: session.ID, Name: session.DisplayName(), Scopes: action.Scopes(session.Scopes), Allow: session.Allow,
		Strict: session.Strict, Writes: action.WriteMode(session.Writes), Browser: session.Browser, Node: session.NodeName(),
		ExtensionID: session.ExtensionID, Key: session.Lasting, LastUsedAtUnixMS: unixMS(session.LastUsedAt),
	}
}

// Revoke ends a session or an owner token, for the owner.
func (s *Service) Revoke(request action.RevokeRequest) (action.RevokeRequest, error) {
	return request, s.RevokeAs(pairing.ByOwner, request.SessionID)
}

// RevokeAs ends it in the name of by.
func (s *Service) RevokeAs(by pairing.Revoker, id string) error {
	session, live := s.Store.Session(id)
	session.ID = id // an owner token has no session
	live = live || slices.ContainsFunc(s.Store.Owners(), func(owner pairing.OwnerToken) bool { return owner.ID == session.ID })
	err := s.Store.Revoke(session.ID, by)
	// It takes effect even if it was not saved.
	if live {
		s.Audit.Write(audit.RecordOf(audit.Token, "revoke", session))
		s.Log.Info("revoked", "session", session.ID)
	}
	return err
}

func unixMS(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
