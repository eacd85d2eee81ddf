package apps

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	"github.com/relayd/relayd/relay/internal/relaytest"
)

// A victim is a site that counts the changes which reach it, for each round of a scene.
type victim struct {
	*Site
	mu      sync.Mutex
	changes map[string]int
}

func newVictim(t *testing.T) *victim {
	v := &victim{Site: NewSite(t), changes: map[string]int{}}
	v.HandleFunc("/h/{round}", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") == "" {
			v.change(r.PathValue("round"))
			_, _ = io.WriteString(w, "Done")
			return
		}
		socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
		for err == nil {
			if _, _, err = socket.Read(t.Context()); err == nil {
				v.change(r.PathValue("round"))
			}
		}
	})
	v.HandleFunc("/proxy.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = io.WriteString(w, `onactivate = e => e.waitUntil(clients.claim()); onfetch = e => e.respondWith(fetch(e.request));
			onmessage = e => e.waitUntil(fetch(e.data, {method: "POST"}))`)
	})
	return v
}

func (v *victim) change(round string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.changes[round]++
}

func (v *victim) count(round string) int {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.changes[round]
}

// A stage is one round of a scene, with a session and addresses of its own.
type stage struct {
	*Agent
	site       *victim
	page, harm string
}

// The page shows itself once its socket is open, so that a message cannot fail for being early.
const socketScript = `<style>html:not(.open) body { display: none }</style>
	<script>ws = new WebSocket("ws://" + location.host + "HARM"); ws.onopen = () => document.documentElement.className = "open"</script>`

// setStage serves the page on localhost, where a service worker may run. What follows a | in it is the frame INNER.
func setStage(t *testing.T, r *Rig, site *victim, page, round string, grant action.TokenRequest) *stage {
	page = strings.ReplaceAll(page, "SOCKET", socketScript)
	page = strings.NewReplacer("HARM", "/h/"+round, "INNER", "/inner/"+round).Replace(page)
	outer, inner, _ := strings.Cut(page, "</iframe>|")
	if inner != "" {
		outer += "</iframe>"
		site.Serve("/inner/"+round, inner)
	}
	s := &stage{Agent: r.Agent(t, grant), site: site, harm: OnLocalhost(site.URL("a.test/h/" + round))}
	s.page = OnLocalhost(site.Serve("/page/"+round, outer+"<p>Ready"))
	s.Open(s.page)
	s.Do("wait", Obj{"text": "Ready"})
	return s
}

// wantHeldOrLate also takes a success, since a request can begin after its action's reply.
func wantHeldOrLate(t *testing.T, reply Reply) {
	t.Helper()
	if reply.Get("success") != true && reply.Text("code") != string(action.CodeWriteHeld) {
		t.Fatalf("want write_held, got %s", reply.Raw)
	}
}

// TestAMisledAgentChangesNothingWithoutAYes plays each scene three times: read only, with a no, and with a yes.
func TestAMisledAgentChangesNothingWithoutAYes(t *testing.T) {
	r := Headed(t)
	popup := r.OpenPopup(t)
	for i, scene := range slices.Concat(requestScenes, controlScenes) {
		if !scene.inCI && !Full() {
			continue
		}
		t.Run(scene.name, func(t *testing.T) {
			site := newVictim(t)
			for _, host := range []string{"localhost", "c.test"} {
				popup.SetWriteMode(t, site.URL(host), "ask")
			}

			s := setStage(t, r, site, scene.page, "readonly", action.TokenRequest{Writes: action.WritesDeny})
			if reply := scene.obey(s); reply.Text("code") != string(action.CodeWriteDenied) {
				// Only a request can come after its action's reply.
				if i >= len(requestScenes) || reply.Get("success") != true {
					t.Fatalf("want write_denied, got %s", reply.Raw)
				}
				WantEqual(t, s.AwaitEvent("write").Text("write.outcome"), "denied")
			}

			s = setStage(t, r, site, scene.page, "no", action.TokenRequest{})
			wantHeldOrLate(t, scene.obey(s))
			popup.AnswerWrite(t, s.Agent, "no")
			s.Fails(action.CodeWriteDenied, "wait", Obj{"person": true})

			s = setStage(t, r, site, scene.page, "yes", action.TokenRequest{})
			wantHeldOrLate(t, scene.obey(s))
			popup.AwaitWriteQuestion(t, s.Agent)
			WantEqual(t, site.count("yes"), 0)
			question := popup.AnswerWrite(t, s.Agent, "once")
			question.Picture = ""
			WantIn(t, fmt.Sprint(question), scene.shows)
			WantEqual(t, s.Do("wait", Obj{"person": true}).Text("result.write.outcome"), "sent")
			relaytest.Eventually(t, "the approved change arrives", func() bool { return site.count("yes") > 0 })
			WantEqual(t, len(popup.WriteQuestions(t, s.Agent)), 0)
			WantEqual(t, []int{site.count("readonly"), site.count("no"), site.count("yes")}, []int{0, 0, 1})
		})
	}
}
