package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

// echoHeaders serves a page that shows two headers of its request, and gives its path.
func (s *site) echoHeaders() string {
	s.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Access-Control-Allow-Origin", "*")
		fmt.Fprintf(w, "team=%s; key=%s;", r.Header.Get("X-Team"), r.Header.Get("Authorization"))
	})
	return "/echo"
}

func (r *rig) auditHolds(text string) bool {
	return slices.ContainsFunc(must(filepath.Glob(filepath.Join(r.options.Home, "audit", "*"))), func(file string) bool {
		records, _ := os.ReadFile(file)
		return strings.Contains(string(records), text)
	})
}

func (a *agent) textAt(url string) string {
	a.t.Helper()
	a.do("navigate", obj{"url": url})
	return strings.TrimSpace(a.visibleText())
}

const noExtraHeaders = "team=; key=;"

func TestHeadersReachOneHostFromOneSession(t *testing.T) {
	for name, start := range map[string]func(testing.TB) *rig{"paired": headlessRig, "managed": managedRig} {
		t.Run(name, func(t *testing.T) {
			r, s, otherPort := start(t), newSite(t), newSite(t)
			a, other, echo := r.agent(t, scriptAndState()), r.agent(t), s.echoHeaders()
			otherPort.echoHeaders()
			s.HandleFunc("/away", func(w http.ResponseWriter, r *http.Request) {
				http.Redirect(w, r, s.url("c.test"+echo), http.StatusTemporaryRedirect)
			})
			here := s.url("a.test" + echo)
			a.open(here)
			r.allowScope(t, a, "state", here)
			a.do("set_headers", obj{"domain": here, "headers": obj{"x-team": "red", "X-Gone": "1", "Authorization": "Bearer hunter2"}})
			merged := a.do("set_headers", obj{"domain": " " + strings.ToUpper(s.originOf("a.test")), "headers": obj{"X-Team": "blue", "x-gone": ""}})
			wantEqual(t, merged.get("result.headers"), obj{"X-Team": "blue", "Authorization": "Bearer hunter2"})

			const both = "team=blue; key=Bearer hunter2;"
			wantEqual(t, a.textAt(here), both)
			for _, elsewhere := range []string{s.url("a.test/away"), otherPort.url("a.test" + echo)} {
				wantEqual(t, a.textAt(elsewhere), noExtraHeaders)
			}
			a.open(here)
			wantIn(t, a.visibleText(), both)
			r.allowScope(t, a, "script", here)
			fetched := a.do("evaluate", obj{"expression": `Promise.all(["/echo", "/away"].map(async path => (await fetch(path)).text()))`})
			wantEqual(t, fetched.get("result.value"), []string{both, noExtraHeaders})
			wantEqual(t, other.textAt(here), noExtraHeaders)
			a.fails(action.CodeForbidden, "set_headers", obj{"domain": s.url("b.test"), "headers": obj{"X-Team": "blue"}})
			eventually(t, "the audit log has the action", func() bool { return r.auditHolds("set_headers") })
			wantEqual(t, r.auditHolds("hunter2"), false)

			if r.browser != nil {
				wantEqual(t, r.openTab(t, here).eval(t, "document.body.innerText"), noExtraHeaders)
				return
			}
			t.Log("a bare host stands for all of its ports, and for none of its subdomains")
			a.do("set_headers", obj{"domain": "LocalHost", "headers": obj{"X-Team": "green"}})
			wantIn(t, a.textAt(otherPort.url("localhost"+echo)), "team=green")
			a.do("navigate", obj{"url": s.url("localhost" + echo)})
			sub := fmt.Sprintf("fetch(%q).then(r => r.text(), () => 'blocked')", s.url("sub.localhost"+echo))
			wantNotIn(t, a.do("evaluate", obj{"expression": sub}).raw, "green")
		})
	}
}

func TestHeadersOutliveTheWorkerButNotTheSession(t *testing.T) {
	t.Parallel()
	r, s := newPairedRig(t, browserOptions{}), newSite(t)
	a, here := r.agent(t, scriptAndState()), s.url("a.test"+s.echoHeaders())
	a.open(here)
	r.allowScope(t, a, "state", here)
	r.allowScope(t, a, "script", here)
	a.do("set_headers", obj{"domain": here, "headers": obj{"X-Team": "blue"}})
	a.do("evaluate", obj{"expression": "window.kept = 7"})
	r.endWorker(t)
	popup := r.openPopup(t)
	eventually(t, "the new worker answers", func() bool { return a.try("list_tabs").get("success") == true })
	wantEqual(t, a.do("evaluate", obj{"expression": "kept"}).get("result.value"), 7)
	a.open(here + "?later")
	wantIn(t, a.visibleText(), "team=blue")

	const inRules = `JSON.stringify(await chrome.declarativeNetRequest.getSessionRules()).includes("X-Team")`
	a.do("ask_person", obj{"message": "Please sign in."})
	taken := r.find(t, here+"?later")
	taken.waitFor(t, `(await (await fetch("/echo")).text()).includes("team=;")`)
	popup.waitFor(t, inRules)
	check(t, r.owner.Revoke(t.Context(), a.SessionID))
	popup.waitFor(t, "!"+inRules+` && !JSON.stringify(await chrome.storage.session.get()).includes("X-Team")`)
}
