package e2e

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

func inManagedAndPaired(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Run("managed", func(t *testing.T) { test(t, managedRig(t)) })
	t.Run("paired", func(t *testing.T) { test(t, headedRig(t)) })
}

// newFarSite answers every path, and stands for what a session must not reach.
func newFarSite(t testing.TB) *site {
	far := newSite(t)
	far.serve("/", "<title>Far title</title>Far text")
	return far
}

func (s *site) wantUnreached(t testing.TB, path string) {
	t.Helper()
	for _, request := range s.received("") {
		if strings.Contains(request, path) {
			t.Errorf("%s reached the server", request)
		}
	}
}

func (s *site) awaitRequestFor(t testing.TB, prefix string) {
	t.Helper()
	eventually(t, prefix+" is requested", func() bool { return len(s.received(prefix)) > 0 })
}

func (s *site) serveWorkerScript(path, source string) {
	s.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = io.WriteString(w, source)
	})
}

func onLocalhost(url string) string { return strings.Replace(url, "a.test", "localhost", 1) }

func onlyAllowing(entries ...string) action.TokenRequest { return action.TokenRequest{Allow: entries} }

const sandboxedOpener = `<iframe sandbox="allow-scripts allow-popups" srcdoc="<button onclick=&quot;window.open('FAR')&quot;>Go</button>"></iframe>`

func TestNoDocumentOffTheListIsRequested(t *testing.T) {
	inManagedAndPaired(t, func(t *testing.T, r *rig) {
		s, far, a := newSite(t), newFarSite(t), r.agent(t)
		s.HandleFunc("/redirect", func(w http.ResponseWriter, request *http.Request) {
			http.Redirect(w, request, request.FormValue("to"), http.StatusFound)
		})
		s.HandleFunc("/refresh", func(w http.ResponseWriter, request *http.Request) {
			fmt.Fprintf(w, `<!doctype html><meta http-equiv=refresh content="0;url=%s">`, request.FormValue("to"))
		})
		var own *page
		if r.browser != nil {
			own = r.openTab(t, far.url("b.test/person"))
		}
		for _, way := range [][2]string{
			{"link", `<a href="FAR">Go</a>`},
			{"redirect", `<a href="/redirect?to=BARE">Go</a>`},
			{"form", `<form method=post action="FAR"><button>Go</button></form>`},
			{"refresh", `<a href="/refresh?to=BARE">Go</a>`},
			{"delayed", `<button onclick="setTimeout(() => location = 'FAR', 100)">Go</button>`},
			{"frame", `<button onclick="f.src = 'FAR'">Go</button><iframe id=f></iframe>`},
			{"blank-link", `<a target=_blank href="FAR">Go</a>`},
			{"blank-redirect", `<a target=_blank href="/redirect?to=BARE">Go</a>`},
			{"blank-form", `<form method=post target=_blank action="FAR"><button>Go</button></form>`},
			{"open", `<button onclick="window.open('FAR')">Go</button>`},
			{"open-noreferrer", `<button onclick="window.open('FAR', '', 'noreferrer')">Go</button>`},
			{"sandboxed", sandboxedOpener},
		} {
			if way[0] == "sandboxed" && own != nil {
				continue // See TestLimitASandboxedFramesPopupLeavesAndIsClosed.
			}
			t.Run(way[0], func(t *testing.T) {
				a := &agent{a.Tokens, t, a.url}
				defer a.closeTabs()
				address := far.url("b.test/agent/" + way[0])
				a.open(s.page(strings.NewReplacer("FAR", address+"?code=hush", "BARE", address+"?").Replace(way[1])))
				if own != nil {
					own.call(t, "Page.navigate", obj{"url": far.url("b.test/person/" + way[0])}, nil)
					far.awaitRequestFor(t, "b.test/person/"+way[0])
				}
				said := a.do("click", a.target(`"Go"`)).raw
				said = a.awaitBlocked(said, address)
				wantNotIn(t, said+a.do("list_tabs").raw, "Far t", "hush", `"popup":`)
				far.wantUnreached(t, "/agent/"+way[0]+"?")
			})
		}
		wantIn(t, a.fails(action.CodeBlocked, "open_tab", obj{"url": s.url("a.test/redirect?to=" + far.url("b.test/opened"))}).raw, "b.test")
		far.wantUnreached(t, "/opened")
	})
}

// awaitBlocked gathers replies until one names the address as blocked.
func (a *agent) awaitBlocked(said, address string) string {
	a.t.Helper()
	eventually(a.t, address+" is reported as blocked", func() bool {
		if strings.Contains(said, `"blocked"`) && strings.Contains(said, address) {
			return true
		}
		said += a.try("list_tabs").raw
		return false
	})
	return said
}

func TestNothingOffTheListIsEmbeddedOrPrefetched(t *testing.T) {
	inManagedAndPaired(t, func(t *testing.T, r *rig) {
		s, far, a := newSite(t), newFarSite(t), r.agent(t)
		a.open(s.page(strings.ReplaceAll(`<body><script>let n = 0; const ended = () => document.body.append(" Ended " + ++n)</script>
			<iframe src="FAR/frame" onload="ended()"></iframe>
			<object data="FAR/object" type=text/html onload="ended()" onerror="ended()"></object>
			<link rel=prefetch href="FAR/prefetch" onload="ended()" onerror="ended()">`, "FAR", far.url("b.test/agent"))))
		a.do("wait", obj{"text": "Ended 3"})
		far.wantUnreached(t, "/agent")
	})
}

// Chromium loads ahead only in a tab that is shown, only from secure origins, and in the order given.
func TestSpeculationRulesReachNothingOffTheList(t *testing.T) {
	inManagedAndPaired(t, func(t *testing.T, r *rig) {
		for kind, host := range map[string]string{"prefetch": "127.0.0.1", "prerender": "localhost"} {
			s, far, listed := newSite(t), newFarSite(t), newFarSite(t)
			a := r.agent(t, onlyAllowing(s.url("localhost"), listed.url(host)))
			a.do("open_tab", obj{"activate": true, "url": onLocalhost(s.page(fmt.Sprintf(`<button onclick="document.head.append(
				Object.assign(document.createElement('script'), {type: 'speculationrules', text: rules.text}))">Go</button>
				<script id=rules type=text/plain>{%q: [{"urls": [%q, %q]}]}</script>`,
				kind, far.url(host+"/agent/"+kind), listed.url(host+"/ahead"))))})
			a.do("click", obj{"selector": "button"})
			listed.awaitRequestFor(t, host+"/ahead")
			far.wantUnreached(t, "/agent")
		}
	})
}

// reachingPage asks for TARGET in every way that is no document, and says when all have ended.
func reachingPage(s *site, target string) string {
	reach := func(name string) string {
		return fmt.Sprintf(`Promise.allSettled([fetch("%s/%s-fetch", {mode: "no-cors"}),
			new Promise(end => Object.assign(new WebSocket("%s/%[2]s-socket"), {onclose: end, onerror: end}))])`, target, name, strings.Replace(target, "http", "ws", 1))
	}
	s.serveWorkerScript("/worker.js", reach("worker")+`.then(() => postMessage(""))`)
	s.serveWorkerScript("/shared.js", `onconnect = e => `+reach("shared")+`.then(() => e.ports[0].postMessage(""))`)
	s.serveWorkerScript("/service.js", `onmessage = e => e.waitUntil(`+reach("service")+`.then(() => e.source.postMessage("")))`)
	return onLocalhost(s.page(`<body><script>
		navigator.serviceWorker.register("/service.js");
		navigator.serviceWorker.ready.then(({active}) => active.postMessage(""));
		const heard = [new Worker("/worker.js"), new SharedWorker("/shared.js").port, navigator.serviceWorker]
			.map(from => new Promise(end => from.onmessage = end));
		const image = Object.assign(new Image(), {src: "` + target + `/image"});
		Promise.allSettled([...heard, image.decode(), ` + reach("page") + `]).then(() => document.body.append("All ended"))</script>`))
}

func TestUnlistedPrivateHostsGetNoRequestButForTwoKindsOfSocketInAPersonsBrowser(t *testing.T) {
	inManagedAndPaired(t, func(t *testing.T, r *rig) {
		for _, c := range []struct {
			name, host     string
			listed, strict bool
			loads          bool
		}{
			{"private by address", "127.0.0.1", false, false, false},
			{"private by name", "localhost", false, false, false},
			{"private and listed", "127.0.0.1", true, true, true},
			{"public", "b.test", false, false, true},
			{"public under strict", "b.test", false, true, false},
		} {
			t.Run(c.name, func(t *testing.T) {
				s, far := newSite(t), newFarSite(t)
				grant := action.TokenRequest{Allow: []string{s.url("localhost")}, Strict: c.strict}
				if c.listed {
					grant.Allow = append(grant.Allow, far.url(c.host))
				}
				a := r.agent(t, grant)
				a.open(reachingPage(s, far.url(c.host+"/agent")))
				a.do("wait", obj{"text": "All ended"})
				got := far.received("")
				managed := r.browser == nil
				switch {
				case managed && !c.loads:
					wantEqual(t, got, []string{})
				case managed && !c.listed:
					// There a worker's unencrypted socket needs a listed host.
					wantEqual(t, len(got), 6)
				case !c.loads:
					// A limit: Chromium shows no extension the WebSockets of shared and service workers.
					unseen := []string{c.host + "/agent/service-socket", c.host + "/agent/shared-socket"}
					wantEqual(t, slices.Sorted(slices.Values(got)), unseen)
				case len(got) != 9:
					t.Errorf("want an image, and a fetch and a socket from the page and each worker; got %q", got)
				}
			})
		}
	})
}

func TestAPageCannotReachRelaydsOwnPort(t *testing.T) {
	inManagedAndPaired(t, func(t *testing.T, r *rig) {
		s, a := newSite(t), r.agent(t)
		// Any answer, even a refusal, fulfils such a fetch.
		a.open(onLocalhost(s.page(fmt.Sprintf(`<body><script>Promise.allSettled([%q, %q, %q].map(url => fetch(url, {mode: "no-cors"})))
			.then(all => document.body.append("Ended: " + all.map(each => each.status)))</script>`,
			s.url("127.0.0.1"), r.daemon.URL(), strings.Replace(r.daemon.URL(), "127.0.0.1", "localhost", 1)))))
		a.do("wait", obj{"text": "Ended"})
		wantEqual(t, a.visibleText(), "Ended: fulfilled,rejected,rejected")
	})
}

func TestTwoSessionsKeepTheirOwnLists(t *testing.T) {
	inManagedAndPaired(t, func(t *testing.T, r *rig) {
		s, far := newSite(t), newFarSite(t)
		narrow := r.agent(t, onlyAllowing(s.url("a.test"), far.url("c.test/narrow")))
		wide := r.agent(t, onlyAllowing(s.url("a.test"), far.url("c.test")))
		url := s.page(strings.ReplaceAll(`<a id=same href=FAR/wide>Same</a> <a id=blank href=FAR/wide target=_blank>New</a>
			<a id=below href=FAR/narrow/page target=_blank>Below</a>`, "FAR/", far.url("c.test")))
		narrow.open(url)
		wide.open(url)
		wantEqual(t, narrow.do("click", obj{"selector": "#below"}).text("result.popup.url"), far.url("c.test/narrow/page"))
		for _, link := range []string{"#blank", "#same"} {
			narrow.awaitBlocked(narrow.do("click", obj{"selector": link}).raw, far.url("c.test/wide"))
		}
		far.wantUnreached(t, "/wide")
		child := obj{"tab_id": wide.do("click", obj{"selector": "#blank"}).text("result.popup.tab_id")}
		wide.do("wait", obj{"text": "Far text"}, child)
		wide.do("click", obj{"selector": "#same"})
		wantEqual(t, wide.visibleText(), "Far text")
	})
}

func TestAllowedPopupsLoadOnceWithTheirBody(t *testing.T) {
	inManagedAndPaired(t, func(t *testing.T, r *rig) {
		s, a := newSite(t), r.agent(t)
		s.HandleFunc("/echo", func(w http.ResponseWriter, request *http.Request) {
			fmt.Fprint(w, request.Method, " ", request.FormValue("word"))
		})
		a.open(s.page(strings.ReplaceAll(`<form target=_blank action=ECHO><input name=word value=sent>
			<button id=GET>Get</button><button id=POST formmethod=post>Post</button></form>`, "ECHO", s.url("c.test/echo"))))
		for _, method := range []string{"GET", "POST"} {
			child := obj{"tab_id": a.do("click", obj{"selector": "#" + method}).text("result.popup.tab_id")}
			a.do("wait", obj{"text": method + " sent"}, child)
		}
		wantEqual(t, s.received("c.test/echo"), "[c.test/echo?word=sent c.test/echo]")
	})
}

func TestTheRulesAreBackAfterTheExtensionReloads(t *testing.T) {
	t.Parallel()
	r, links := newLinkCountingRig(t)
	r.browser = startBrowser(t, browserOptions{})
	r.pair(t, r.browser, "")
	s, far, a := newSite(t), newFarSite(t), r.agent(t)
	url := s.page(`<a href="` + far.url("b.test/agent") + `">Go</a>`)
	a.open(url)
	links.awaitNewLink(t, func() { r.openPopup(t).eval(t, `setTimeout(() => chrome.runtime.reload())`) })
	a.awaitBlocked(a.do("click", obj{"selector": "a"}).raw, far.url("b.test/agent"))
	far.wantUnreached(t, "/agent")
}

func TestChromiumTakesEveryShapeOfRule(t *testing.T) {
	refused := headlessRig(t).openPopup(t).eval(t, `(async () => {
		const {dnrRules} = await import("/lib/dnr-rules.js"), {parseAllowlist} = await import("/lib/allowlist.js");
		const hosts = ["https://a.test", "https://*.a.test:*", "localhost", "http://[::1]", "10.0.0.1:8443", "a.b.c.d.e.f.g.test"];
		const paths = Array.from({length: 90}, (_, n) => "/" + "x".repeat(n)).concat("/a|b,c(d)", "/é");
		const entries = parseAllowlist(["https://a.b.c.d.e.f.g.h.i.j.test", "http://"].concat(hosts.flatMap(host => paths.map(path => host + path.replace(",", "%2C")))).join());
		const rules = dnrRules([{entries, scope: {tabIds: [2 ** 30]}}], [80, 443, 65535]), refused = [];
		for (const {condition: {regexFilter: regex, isUrlFilterCaseSensitive: isCaseSensitive}} of rules) {
			if (regex && !(await chrome.declarativeNetRequest.isRegexSupported({regex, isCaseSensitive})).isSupported) refused.push(regex);
		}
		const addRules = rules.map(rule => ({...rule, id: rule.id + 1e6}));
		if (refused.length > 0) return refused;
		await chrome.declarativeNetRequest.updateSessionRules({addRules});
		await chrome.declarativeNetRequest.updateSessionRules({removeRuleIds: addRules.map(rule => rule.id)});
		return refused;
	})()`)
	wantEqual(t, refused, "[]")
}
