package browsers

import (
	"time"

	"github.com/relayd/relayd/relay/internal/link"
	"github.com/relayd/relayd/relay/internal/sessions"
)

// popupTokenCheck is short because timers stand still during sleep, while tokens expire.
const popupTokenCheck = 5 * time.Second

// keepInformed sends the browser its sessions as they change, says whether a
// live view is open, and rotates the popup's token.
func (r *Registry) keepInformed(l *Link) {
	rotate := time.NewTimer(0)
	defer rotate.Stop()
	var audience uint64
	var sent time.Time
	var lasts time.Duration
	for {
		changed := r.Changes.Next()
		if r.syncState(l) != nil || r.syncAudience(l, &audience) != nil {
			return
		}
		select {
		case <-l.Done():
			return
		case <-changed:
		case <-rotate.C:
			if l.Browser.Name == Managed {
				continue
			}
			if now := time.Now().Round(0); now.Sub(sent).Abs() >= lasts {
				sent, lasts = now, r.sendPopupToken(l)
			}
			rotate.Reset(min(lasts, popupTokenCheck))
		}
	}
}

// sendPopupToken returns the time until the next one is due.
func (r *Registry) sendPopupToken(l *Link) time.Duration {
	tokens, err := r.Sessions.MintForPopup(l.Browser.Name)
	if err != nil {
		r.Log.Warn("the popup got no token", "error", err)
		return time.Minute
	}
	_ = l.Send("token", map[string]string{"session_id": tokens.Session.ID, "token": tokens.Access})
	return tokens.ExpiresAt.Sub(tokens.IssuedAt) / 2
}

// syncState also runs before each call, so that a call never overtakes its grant.
func (r *Registry) syncState(l *Link) error {
	l.syncing.Lock()
	defer l.syncing.Unlock()
	revision := r.revision.Load()
	if l.synced && l.revision == revision {
		return nil
	}
	state := link.State{Port: r.Port, Allow: r.Allowlist.Entries(), Sessions: []link.Session{}}
	for _, session := range r.sessionsOf(l) {
		state.Sessions = append(state.Sessions, link.Session{
			Key: session.Key, ID: session.ID, Name: session.DisplayName(), Scopes: session.Scopes,
			Allow: session.Allow, Strict: session.Strict, Writes: session.Writes, Own: sessions.IsPopup(session),
			Parent: session.ParentKey, Issued: r.IDs.of(session.Key),
		})
	}
	l.synced, l.revision = true, revision
	return l.Send("state", state)
}

// syncAudience tells a browser whether to capture frames, if that differs from what it was told.
func (r *Registry) syncAudience(l *Link, told *uint64) error {
	audience := r.Audience()
	if audience == *told {
		return nil
	}
	*told = audience
	return l.Send("view", map[string]bool{"watching": audience != 0})
}
