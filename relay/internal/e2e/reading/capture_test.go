package reading

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"path"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

func TestAgentReadsASignedInPage(t *testing.T) {
	InBothModes(t, func(t *testing.T, r *Rig) {
		s := NewSite(t)
		s.HandleFunc("/account", func(w http.ResponseWriter, r *http.Request) {
			name := "nobody"
			if cookie, err := r.Cookie("user"); err == nil {
				name = cookie.Value
			}
			_, _ = w.Write([]byte("<!doctype html><title>Account</title><h1>Signed in as " + name + "</h1>"))
		})
		r.OpenTab(t, s.Page(`<script>document.cookie = "user=reader"</script>`))

		a := r.Agent(t)
		WantEqual(t, a.Do("open_tab", Obj{"url": s.URL("a.test/account")}).Text("result.opened_tab.title"), "Account")
		WantEqual(t, a.VisibleText(), "Signed in as reader")
		WantEqual(t, a.Do("capture_selection", Obj{"selector": "h1"}).Text("result.selection.selected_text"), "Signed in as reader")
	})
}

func TestCapturesKeepToTheirCaps(t *testing.T) {
	t.Parallel()
	s, a := NewSite(t), Headless(t).Agent(t)
	a.Open(s.Page(`<title>Long</title><p id="p">` + strings.Repeat("é€😀", 5000) + `</p>`))

	whole := a.Do("send_page_snapshot")
	WantEqual(t, len(whole.Text("result.snapshot.visible_text")), 8192)
	WantEqual(t, whole.Get("result.snapshot.dom_truncated"), true)

	capped := a.Do("send_page_snapshot", Obj{"include_dom_snapshot": false}, Obj{"max_payload_bytes": 8})
	WantEqual(t, capped.Text("result.snapshot.visible_text"), "é€")
	WantEqual(t, capped.Text("result.snapshot.dom_snapshot"), "")
	WantEqual(t, a.Do("capture_selection", Obj{"selector": "#p", "max_selection_bytes": 9}).Get("result.selection"),
		Obj{"selector": "#p", "selected_text": "é€😀", "truncated": true})
}

func TestCaptureSelection(t *testing.T) {
	t.Parallel()
	s, a := NewSite(t), Headless(t).Agent(t)
	a.Open(s.Page(`<p>One <b id="b">two</b> three</p><input id="pw" type="password" value="made-up-secret">
		<script>getSelection().selectAllChildren(b)</script>`))

	WantEqual(t, a.Do("capture_selection").Text("result.selection.selected_text"), "two")
	WantNotIn(t, a.Do("capture_selection", Obj{"selector": "#pw"}).Raw+a.Do("send_page_snapshot").Raw, "made-up-secret")
	a.Fails(action.CodeNoMatch, "capture_selection", Obj{"selector": "#none"})
	WantIn(t, a.Fails(action.CodeValidation, "capture_selection", Obj{"selector": "p:::"}).Text("error"), "p:::")
}

func TestAReadChecksWhereTheTabIsNow(t *testing.T) {
	t.Parallel()
	r, s := Headless(t), NewSite(t)
	a, start := r.Agent(t), s.Page("Start")
	a.Open(start)

	// A change of path without a request is one that only this check can catch.
	narrow := r.Agent(t, action.TokenRequest{Allow: []string{s.URL("a.test/docs")}})
	narrow.Open(s.Serve("/docs", `<title>Private title</title>Private text`))
	r.Find(t, s.URL("a.test/docs")).Eval(t, `history.pushState(null, "", "/private")`)
	for _, name := range []string{"send_page_snapshot", "capture_selection", "screenshot"} {
		refused := narrow.Fails(action.CodeBlocked, name)
		WantIn(t, refused.Text("error"), "session's allowlist")
		WantNotIn(t, refused.Raw, "Private")
	}
	WantNotIn(t, narrow.Do("list_tabs").Raw, "rivate")
	WantEqual(t, a.VisibleText(), "Start")
}

func TestRealPagesComeBackThroughCurl(t *testing.T) {
	t.Parallel()
	urls := NewSite(t).ServePublicData(t, "pages")
	if !Full() {
		urls = urls[:min(len(urls), 3)]
	}
	a := Headless(t).Agent(t)
	for _, url := range urls {
		a.Do("navigate", Obj{"url": url})
		out, err := exec.Command(Program(t, "curl"), "-sS", "--fail", "--noproxy", "*", "-H", "Authorization: Bearer "+a.RelayToken,
			"-d", `{"action":"send_page_snapshot"}`, a.URL+action.Route+"/actions").Output()
		Check(t, err)
		var body struct{ Result action.PageSnapshotResult }
		Check(t, json.Unmarshal(out, &body))
		got := body.Result.Snapshot
		if got.PageURL != url || !utf8.Valid(out) || !strings.HasPrefix(got.DOMSnapshot, "<html") ||
			len(got.DOMSnapshot) > 16384 || len(got.VisibleText) > 8192 || len(got.VisibleText) < 1000 {
			t.Errorf("%s: %d bytes of DOM and %d of text from %q", path.Base(url), len(got.DOMSnapshot), len(got.VisibleText), got.PageURL)
		}
	}
}
