package relay

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/audit"
	"github.com/relayd/relayd/relay/internal/link"
	"github.com/relayd/relayd/relay/internal/liveview"
)

const watchHint = "Run `relayd watch`, and open the link that it prints."

// startLiveView keeps the view's list of sessions current.
func (d *Daemon) startLiveView() {
	d.liveView.OnAudience, d.liveView.Operate = d.browsers.wake, d.operate
	d.workers.Go(func() {
		for {
			_, changed := d.browsers.get(managedName)
			d.liveView.SetSessions(d.viewedSessions)
			select {
			case <-d.life.Done():
				return
			case <-changed:
			}
		}
	})
}

func (d *Daemon) viewedSessions() []liveview.Session {
	fallback, _ := d.chooseBrowser("")
	sessions := []liveview.Session{}
	for _, session := range d.store.Sessions() {
		browser := cmp.Or(session.Browser, fallback)
		l, _ := d.browsers.get(browser)
		sessions = append(sessions, liveview.Session{
			Key: session.Key, Name: displayName(session), Browser: browser,
			Connected: l != nil && l.alive(), Own: strings.HasPrefix(session.ID, popupSessionPrefix),
		})
	}
	return sessions
}

func (d *Daemon) newWatchLink(struct{}) (action.WatchLink, error) {
	code, expires := d.liveView.NewCode()
	d.audit.Write(audit.Record{Kind: audit.Token, Action: "watch_link", Outcome: audit.OK})
	return action.WatchLink{URL: d.URL() + liveview.Path + "#" + code, ExpiresAtUnixMS: expires.UnixMilli()}, nil
}

func serveViewFile(w http.ResponseWriter, r *http.Request) error {
	if name := cmp.Or(chi.URLParam(r, "file"), "index.html"); !liveview.ServeFile(w, name) {
		return action.Errorf(action.CodeNotFound, "the live view has no file %.100q", name).WithHint(watchHint)
	}
	return nil
}

func (d *Daemon) serveViewSocket(w http.ResponseWriter, r *http.Request) error {
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		return action.Errorf(action.CodeValidation, "this route is the live view's WebSocket").WithHint(watchHint)
	}
	d.workers.Add(1)
	defer d.workers.Done()
	err := d.liveView.Serve(d.life, w, r, func() { keepOpen(r) })
	if errors.Is(err, liveview.ErrRefused) {
		d.audit.WriteOrCount(audit.Record{Kind: audit.Refusal, Action: "watch", Outcome: string(action.CodeUnauthorized)})
	}
	d.logRefusal(slog.LevelDebug, "a live view ended", "cause", err)
	return nil
}

// operate leaves it to the extension to refuse input for a person's browser.
func (d *Daemon) operate(operation liveview.Operation) error {
	sessions := d.viewedSessions()
	i := slices.IndexFunc(sessions, func(session liveview.Session) bool { return session.Key == operation.Session })
	if i < 0 {
		return errors.New("the session has ended")
	}
	if l, _ := d.browsers.get(sessions[i].Browser); l == nil || l.Send("view_operation", operation) != nil {
		return errors.New("the session's browser is not connected")
	}
	return nil
}

// syncAudience tells a browser whether to capture frames, if that differs from what it was told.
func (d *Daemon) syncAudience(l *browserLink, told *uint64) error {
	audience := d.liveView.Audience()
	if audience == *told {
		return nil
	}
	*told = audience
	return l.Send("view", map[string]bool{"watching": audience != 0})
}

func (d *Daemon) onViewNotice(l *browserLink, notice link.Notice) {
	if _, ok := d.sessionOf(l, notice.Session); ok {
		d.liveView.Show(notice.Session, notice.View)
	}
}

// showRecord puts an audit record beside the session's tab, with the element that a receipt names.
func (d *Daemon) showRecord(session pairing.Session, record audit.Record, receipt json.RawMessage) {
	if session.Key == "" {
		return
	}
	shown := liveview.Action{
		AtUnixMS: time.Now().UnixMilli(), Name: record.Action, Site: record.Site,
		Outcome: record.Outcome, MS: record.MS, ByPerson: record.Kind == audit.Person,
	}
	var named struct{ Target struct{ Role, Name string } }
	if json.Unmarshal(receipt, &named) == nil && named.Target.Name != "" {
		shown.Target = fmt.Sprintf("%.40s “%.80s”", named.Target.Role, named.Target.Name)
	}
	d.liveView.Record(session.Key, shown)
}
