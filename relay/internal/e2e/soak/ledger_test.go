//go:build linux

package soak

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/audit"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	"github.com/relayd/relayd/relay/internal/home"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

// A soakCall is one request, with what the site must receive if it is carried out.
type soakCall struct {
	Reply
	number                     int64
	session, action, lastFault string
	effects                    []string
	took                       time.Duration
	daemonDied, wrongPage      bool
}

func (c *soakCall) succeeded() bool { return c.Get("success") == true }

func (c *soakCall) outcome() string {
	if c.succeeded() {
		return audit.OK
	}
	return cmp.Or(c.Text("code"), "no answer")
}

// mayHaveActed is false for the answers after which an agent would safely try again.
func (c *soakCall) mayHaveActed() bool {
	switch action.Code(c.outcome()) {
	case audit.OK, "no answer", action.CodeOutcomeUnknown:
		return true
	case action.CodeTimeout, action.CodeNavigationFailed:
		// These say that a load did not finish, and not that it never began.
		return c.action == "navigate" || c.action == "open_tab"
	}
	return false
}

func (c *soakCall) String() string {
	return fmt.Sprintf("call %d, %s by %s after %q, %q, %v: %.500s", c.number, c.action, c.session, c.lastFault, c.effects, c.took, strings.TrimSpace(c.Raw))
}

// A soakLedger records what the sessions were told beside what the site received.
type soakLedger struct {
	site        *Site
	pageURL     string
	begun, tags atomic.Int64

	mu        sync.Mutex
	calls     []*soakCall
	received  map[string]int
	lastFault string
}

func newSoakLedger(t *testing.T) *soakLedger {
	l := &soakLedger{site: NewSite(t), received: map[string]int{}}
	l.pageURL = l.site.URL("a.test/soak")
	html := Must(os.ReadFile("testdata/soak.html"))
	l.site.HandleFunc("/soak", func(w http.ResponseWriter, r *http.Request) {
		l.receive(r.FormValue("page") + " requested")
		_, _ = w.Write(html)
	})
	l.site.HandleFunc("/received", func(_ http.ResponseWriter, r *http.Request) {
		if effect, err := io.ReadAll(r.Body); err == nil {
			l.receive(string(effect))
		}
	})
	return l
}

func (l *soakLedger) newTag() string { return strconv.FormatInt(l.tags.Add(1)+36*36, 36) }

func (l *soakLedger) receive(effect string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.received[effect]++
}

func (l *soakLedger) noteFault(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastFault = name
}

func (l *soakLedger) begin(session, name string, effects []string) *soakCall {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := &soakCall{number: l.begun.Add(1), session: session, action: name, effects: effects, lastFault: l.lastFault}
	l.calls = append(l.calls, c)
	return c
}

// judge is for when the sessions have stopped.
func (l *soakLedger) judge(t *testing.T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	unasked, outcomes := maps.Clone(l.received), map[string]int{}
	var slowest time.Duration
	var failures []string
	for _, c := range l.calls {
		var counts []int
		for _, effect := range c.effects {
			counts = append(counts, l.received[effect])
			delete(unasked, effect)
		}
		if wrong := c.verdict(counts); wrong != "" {
			t.Errorf("%s (received %v): %s", wrong, counts, c)
		}
		if !c.succeeded() && !strings.Contains(c.Raw, "link to the browser dropped") {
			failures = append(failures, fmt.Sprintf("(received %v) %s", counts, c))
		}
		outcomes[c.action+" "+c.outcome()]++
		slowest = max(slowest, c.took)
	}
	if len(unasked) > 0 {
		t.Errorf("pages received what no call meant for them: %.2000s", fmt.Sprint(unasked))
	}
	if t.Failed() {
		t.Logf("the last calls that failed:\n%s", strings.Join(failures[max(0, len(failures)-20):], "\n"))
	}
	t.Logf("the slowest call took %v; outcomes: %v", slowest.Round(time.Millisecond), outcomes)
}

// verdict takes how often each of the call's effects was received.
func (c *soakCall) verdict(counts []int) string {
	switch {
	case slices.ContainsFunc(counts, func(count int) bool { return count > 1 }):
		return "done twice"
	case c.succeeded() && slices.Contains(counts, 0):
		return "a success that did not happen"
	case !c.mayHaveActed() && slices.Contains(counts, 1):
		return "reported as not done, but done"
	case c.wrongPage:
		return "read the wrong page"
	case c.took >= soakTimeout+soakMargin:
		return "not answered by its deadline"
	case c.Status == 0 && !c.daemonDied:
		return "not answered by a living daemon"
	case slices.Contains([]action.Code{action.CodeUnauthorized, action.CodeForbidden, action.CodeApprovalPending, action.CodeDenied, action.CodePaused},
		action.Code(c.outcome())):
		return "lost its session, its tab or the person's yes"
	}
	return ""
}

// checkAuditLog wants each session's answered actions in the log, in order. A refusal's repeats are only counted there.
func (s *soakTrial) checkAuditLog(t *testing.T) {
	logged := map[string][]string{}
	Check(t, audit.Read(home.AuditDir(s.installed.Home), func(record audit.Record) {
		if record.Kind == audit.Action {
			logged[record.Name] = append(logged[record.Name], record.Action+" "+record.Outcome)
		}
	}, func() bool { return false }))
	for _, session := range s.sessions {
		records := logged[session.name]
		// A call whose answer died with the daemon may have a record or not, so there are several places to go on from.
		places := []int{0}
		for _, c := range s.ledger.calls {
			if c.session != session.name || c.Status > http.StatusOK {
				continue
			}
			var next []int
			for _, place := range places {
				if c.Status == 0 {
					next = append(next, place)
				}
				if place < len(records) && (records[place] == c.action+" "+c.outcome() || c.Status == 0 && strings.HasPrefix(records[place], c.action+" ")) {
					next = append(next, place+1)
				}
			}
			if places = slices.Compact(slices.Sorted(slices.Values(next))); len(places) == 0 {
				t.Errorf("the audit log lacks %s", c)
				break
			}
		}
		if len(places) > 0 && !slices.Contains(places, len(records)) {
			t.Errorf("the audit log has more records than %s made calls", session.name)
		}
	}
}

func TestTheSoakLedgerKnowsAWrongAnswer(t *testing.T) {
	ok := Reply{Status: http.StatusOK, Body: Obj{"success": true}}
	failed := func(code action.Code) Reply { return Reply{Status: code.Status(), Body: Obj{"code": string(code)}} }
	for _, c := range []struct {
		call   soakCall
		counts []int
		want   string
	}{
		{soakCall{Reply: ok}, []int{1, 1}, ""},
		{soakCall{Reply: ok}, []int{1, 0}, "a success that did not happen"},
		{soakCall{Reply: failed(action.CodeOutcomeUnknown)}, []int{1, 0}, ""},
		{soakCall{Reply: failed(action.CodeOutcomeUnknown)}, []int{2}, "done twice"},
		{soakCall{Reply: failed(action.CodeTimeout), action: "click"}, []int{1}, "reported as not done, but done"},
		{soakCall{Reply: ok, took: soakTimeout + soakMargin}, nil, "not answered by its deadline"},
		{soakCall{}, nil, "not answered by a living daemon"},
		{soakCall{daemonDied: true}, []int{1}, ""},
	} {
		WantEqual(t, c.call.verdict(c.counts), c.want)
	}
}
