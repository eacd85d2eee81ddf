package browsers

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"slices"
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

// A Link is a connected browser.
type Link struct {
	*link.Conn
	userAllowlist atomic.Pointer[allowlist.List]

	syncing  sync.Mutex
	synced   bool
	revision uint64
}

func (l *Link) alive() bool {
	select {
	case <-l.Done():
		return false
	default:
		return true
	}
}

// ServeLink serves an extension's WebSocket until it ends. It calls proven once the extension has shown its pairing.
func (r *Registry) ServeLink(w http.ResponseWriter, request *http.Request, proven func()) {
	conn, err := link.Accept(r.Life, w, request, r.Store)
	if err != nil {
		r.lastRefused.Store(&action.RefusedLink{Reason: link.RefusalReason(err), AtUnixMS: time.Now().UnixMilli()})
		r.auditRefusedLink(err)
		r.Refusals.Write(slog.LevelDebug, "a link was refused", "cause", err)
		return
	}
	proven()
	l := &Link{Conn: conn}
	if l.Browser.Name != Managed {
		r.lastRefused.Store(nil)
	}
	if l.Replaced != "" {
		r.Audit.Write(audit.Record{Kind: audit.Pairing, Action: "unpair", Browser: l.Replaced, Outcome: audit.OK})
		if former := r.Link(l.Replaced); former != nil {
			former.Close()
		}
	}
	if l.JustPaired {
		r.Audit.Write(audit.Record{Kind: audit.Pairing, Action: "pair", Browser: l.Browser.Name, Outcome: audit.OK})
	}
	r.Log.Info("browser connected", "browser", l.Browser.Name, "new_pairing", l.JustPaired)
	if l.Version != extension.Version {
		r.Log.Warn("the extension's version differs; run `relayd extension` and reload it", "extension", l.Version, "daemon", extension.Version)
	}
	r.add(l)
	defer r.remove(l)
	r.Life.Workers.Go(func() { r.keepInformed(l) })
	err = l.Run(r.Life, func(notice link.Notice) { r.onNotice(l, notice) })
	r.Log.Info("browser disconnected", "browser", l.Browser.Name)
	r.Log.Debug("the link ended", "cause", err)
}

func (r *Registry) auditRefusedLink(err error) {
	record := audit.Record{Kind: audit.Refusal, Action: "link", Outcome: link.RefusalReason(err)}
	if errors.Is(err, pairing.ErrWrongCode) {
		record.Kind, record.Action = audit.Pairing, "pair"
	}
	r.Audit.WriteOrCount(record)
}

// sessionsOf includes the sessions that have no browser yet, and would get this one.
func (r *Registry) sessionsOf(l *Link) []pairing.Session {
	fallback, _ := r.Choose("")
	return slices.DeleteFunc(r.Store.Sessions(), func(session pairing.Session) bool {
		return cmp.Or(session.Browser, fallback) != l.Browser.Name
	})
}

// SessionOf finds a session by its key, among those of that browser only.
func (r *Registry) SessionOf(l *Link, key string) (pairing.Session, bool) {
	for _, session := range r.sessionsOf(l) {
		if session.Key == key {
			return session, true
		}
	}
	return pairing.Session{}, false
}
