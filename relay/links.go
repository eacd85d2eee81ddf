package relay

import (
	"cmp"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/relayd/relayd/allowlist"
	"github.com/relayd/relayd/extension"
	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/audit"
	"github.com/relayd/relayd/relay/internal/link"
)

const (
	popupSessionPrefix = "popup:"
	// popupTokenCheck is short because timers stand still during sleep, while tokens expire.
	popupTokenCheck = 5 * time.Second
)

// A browserLink is a connected browser.
type browserLink struct {
	*link.Conn
	ids *idCounters
	// personList is only for naming it in a refusal; the extension enforces it.
	personList atomic.Pointer[allowlist.List]

	syncing  sync.Mutex
	synced   bool
	revision uint64
}

func (l *browserLink) alive() bool {
	select {
	case <-l.Done():
		return false
	default:
		return true
	}
}

func (d *Daemon) serveLink(w http.ResponseWriter, r *http.Request) error {
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		return action.Errorf(action.CodeValidation, "this route is the extension's WebSocket").WithHint("Actions go to POST %s/actions.", action.Route)
	}
	d.workers.Add(1)
	defer d.workers.Done()
	conn, err := link.Accept(d.life, w, r, d.store)
	if err != nil {
		d.browsers.lastRefused.Store(&action.RefusedLink{Reason: link.RefusalReason(err), AtUnixMS: time.Now().UnixMilli()})
		d.auditRefusedLink(err)
		d.logRefusal(slog.LevelDebug, "a link was refused", "cause", err)
		return nil
	}
	keepOpen(r)
	l := &browserLink{Conn: conn, ids: d.ids}
	if l.Browser.Name != managedName {
		d.browsers.lastRefused.Store(nil)
	}
	if l.JustPaired {
		d.audit.Write(audit.Record{Kind: audit.Pairing, Action: "pair", Browser: l.Browser.Name, Outcome: audit.OK})
	}
	d.log.Info("browser connected", "browser", l.Browser.Name, "new_pairing", l.JustPaired)
	if l.Version != extension.Version {
		d.log.Warn("the extension's version differs; run `relayd extension` and reload it", "extension", l.Version, "daemon", extension.Version)
	}
	d.browsers.add(l)
	defer d.browsers.remove(l)
	d.workers.Go(func() { d.keepInformed(l) })
	err = l.Run(d.life, func(notice link.Notice) { d.onNotice(l, notice) })
	d.log.Info("browser disconnected", "browser", l.Browser.Name)
	d.log.Debug("the link ended", "cause", err)
	return nil
}

func (d *Daemon) onNotice(l *browserLink, notice link.Notice) {
	switch notice.Kind {
	case "allowlist":
		list, _ := allowlist.Parse(notice.Allowlist) // a malformed one admits nothing there too
		l.personList.Store(&list)
	case "person":
		d.notePause(l, notice)
		d.auditPerson(l, notice)
	case "revoke":
		if session, ok := d.sessionOf(l, notice.Session); ok {
			d.audit.Write(recordOf(audit.Person, "revoke", session))
			if err := d.revokeAs(pairing.ByUser, session.ID); err != nil {
				d.log.Warn("the revocation was not saved", "session", session.ID, "error", err)
			}
		}
	case "stream_open", "stream_chunk", "stream_end":
		d.onStreamNotice(l, notice)
	case "view":
		d.onViewNotice(l, notice)
	case "unpair":
		if _, err := d.unpair(action.UnpairRequest{Name: l.Browser.Name}); err != nil {
			d.log.Warn("the unpairing was not saved", "browser", l.Browser.Name, "error", err)
		}
	}
}

func (d *Daemon) notePause(l *browserLink, notice link.Notice) {
	switch _, known := d.sessionOf(l, notice.Session); {
	case known && notice.What == "pause":
		d.browsers.paused.Store(notice.Session, true)
	case known && notice.What == "resume":
		d.browsers.paused.Delete(notice.Session)
	}
}

// sessionsOf includes the sessions that have no browser yet, and would get this one.
func (d *Daemon) sessionsOf(l *browserLink) []pairing.Session {
	fallback, _ := d.chooseBrowser("")
	return slices.DeleteFunc(d.store.Sessions(), func(session pairing.Session) bool {
		return cmp.Or(session.Browser, fallback) != l.Browser.Name
	})
}

func (d *Daemon) sessionOf(l *browserLink, key string) (pairing.Session, bool) {
	for _, session := range d.sessionsOf(l) {
		if session.Key == key {
			return session, true
		}
	}
	return pairing.Session{}, false
}

// keepInformed sends the browser its sessions as they change, says whether a
// live view is open, and rotates the popup's token.
func (d *Daemon) keepInformed(l *browserLink) {
	rotate := time.NewTimer(0)
	defer rotate.Stop()
	var audience uint64
	var handed time.Time
	var lasts time.Duration
	for {
		_, changed := d.browsers.get(l.Browser.Name)
		if d.syncState(l) != nil || d.syncAudience(l, &audience) != nil {
			return
		}
		select {
		case <-l.Done():
			return
		case <-changed:
		case <-rotate.C:
			if l.Browser.Name == managedName {
				continue
			}
			if now := time.Now().Round(0); now.Sub(handed).Abs() >= lasts {
				handed, lasts = now, d.handPopupToken(l)
			}
			rotate.Reset(min(lasts, popupTokenCheck))
		}
	}
}

// handPopupToken returns the time until the next one is due.
func (d *Daemon) handPopupToken(l *browserLink) time.Duration {
	grant, err := d.grantFor(action.TokenRequest{Name: "Try it", Browser: l.Browser.Name})
	_, renewal := d.store.Session(popupSessionPrefix + l.Browser.Name)
	var tokens pairing.Tokens
	if err == nil {
		tokens, err = d.store.Mint(pairing.MintRequest{SessionID: popupSessionPrefix + l.Browser.Name, Grant: grant})
	}
	if err != nil {
		d.log.Warn("the popup got no token", "error", err)
		return time.Minute
	}
	if !renewal {
		d.auditMint(tokens.Session)
	}
	_ = l.Send("token", map[string]string{"session_id": tokens.Session.ID, "token": tokens.Access})
	return tokens.ExpiresAt.Sub(tokens.IssuedAt) / 2
}

// syncState also runs before each call, so that a call never overtakes its grant.
func (d *Daemon) syncState(l *browserLink) error {
	l.syncing.Lock()
	defer l.syncing.Unlock()
	revision := d.revision.Load()
	if l.synced && l.revision == revision {
		return nil
	}
	state := link.State{Port: d.address.Port, Allow: d.options.Allowlist.Entries(), Sessions: []link.Session{}}
	for _, session := range d.sessionsOf(l) {
		state.Sessions = append(state.Sessions, link.Session{
			Key: session.Key, ID: session.ID, Name: displayName(session), Scopes: session.Scopes,
			Allow: session.Allow, Strict: session.Strict, Own: strings.HasPrefix(session.ID, popupSessionPrefix),
			Parent: session.ParentKey, Issued: d.ids.of(session.Key),
		})
	}
	l.synced, l.revision = true, revision
	return l.Send("state", state)
}
