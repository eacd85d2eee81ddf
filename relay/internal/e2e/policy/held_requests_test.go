package policy

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/relayd/relayd/allowlist"
	"github.com/relayd/relayd/relay"
	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

// gatedBrowser serves the tests whose sessions ask before writes. Its popup stays open to answer them.
var gatedBrowser = Shared(func(t testing.TB) gatedRig { return newGatedRig(t) })

type gatedRig struct {
	*Rig
	popup Popup
}

func newGatedRig(t testing.TB) gatedRig {
	const list = Allowlist + ", http://*.a.test:*"
	r := NewPairedRig(t, BrowserOptions{Allowlist: list}, func(o *relay.Options) { o.Allowlist = Must(allowlist.Parse(list)) })
	return gatedRig{r, r.OpenPopup(t)}
}

// A writeSite records whatever but GET and OPTIONS reaches /api/, and lets any origin send it.
type writeSite struct {
	*Site
	mu     sync.Mutex
	writes []receivedWrite
}

type receivedWrite struct{ method, path, body, origin, cookie string }

func newWriteSite(t testing.TB) *writeSite {
	s := &writeSite{Site: NewSite(t)}
	s.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Method != http.MethodGet && r.Method != http.MethodOptions {
			s.mu.Lock()
			s.writes = append(s.writes, receivedWrite{r.Method, r.URL.Path, string(body), r.Header.Get("Origin"), r.Header.Get("Cookie")})
			s.mu.Unlock()
		}
		w.Header().Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
		w.Header().Set("Access-Control-Allow-Credentials", "true")
		w.Header().Set("Access-Control-Allow-Headers", "authorization, content-type")
		w.Header().Set("Access-Control-Allow-Methods", "PUT, DELETE")
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusCreated)
		_, _ = io.WriteString(w, "<title>Stored</title>Stored")
	})
	s.HandleFunc("/script.js", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = io.WriteString(w, r.URL.Query().Get("source"))
	})
	return s
}

func (s *writeSite) received() []receivedWrite {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.writes)
}

// paths gives the last part of each write's path, sorted and joined by spaces.
func (s *writeSite) paths() string {
	var paths []string
	for _, write := range s.received() {
		paths = append(paths, strings.TrimPrefix(write.path, "/api/"))
	}
	slices.Sort(paths)
	return strings.Join(paths, " ")
}

func (s *writeSite) awaitPaths(t testing.TB, want string) {
	t.Helper()
	Eventually(t, "the site has received "+want, func() bool { return len(s.paths()) >= len(want) })
	WantEqual(t, s.paths(), want)
}

// Each sending has a body of its own, since a refused request is not asked about twice.
const writingHelpers = `<script>
	document.cookie = "user=ann"
	let count = 0
	const note = () => "note=" + ++count
	const post = (path, body = note(), more) => fetch("/api/" + path, {method: "POST", body, ...more})
	const script = source => "/script.js?source=" + encodeURIComponent(source)
	const relay = 'fetch("/api/save", {method: "POST", body: event.data})'
	const show = text => document.body.append(text)
</script>`

// open shows a page in a new session's tab. The host keeps a test's workers and popups apart from other tests'.
func (r gatedRig) open(t testing.TB, mode action.WriteMode, host, html string) (*Agent, *writeSite) {
	t.Helper()
	site, a := newWriteSite(t), r.Agent(t, action.TokenRequest{Writes: mode})
	site.Serve("/frame", writingHelpers+`<body><script>onmessage = () => post("save"); parent.postMessage("", "*")</script>`)
	site.Serve("/opened", writingHelpers+`<body><script>setTimeout(() => post("save", location.search), 300)</script>`)
	site.Serve("/start", writingHelpers+"<body>"+html)
	a.Open(site.URL(host + "/start"))
	if strings.Contains(html, "Ready") {
		a.Do("wait", Obj{"text": "Ready"})
	}
	return a, site
}

func goButton(script string) string { return `<button id=go onclick='` + script + `'>Go</button>` }

var (
	theButton = Obj{"selector": "#go"}
	forPerson = Obj{"person": true}
	soon      = Obj{"timeout_ms": 10_000}
)

const countingForm = `<form method=post action=/api/save %s onsubmit="this.note.value = ++count"><input name=note><button id=go>Go</button></form>`

func TestEachKindOfWriteIsHeld(t *testing.T) {
	t.Parallel()
	r := gatedBrowser(t)
	for name, c := range map[string]struct {
		html, host string
		// late writes begin after the click's reply.
		late bool
	}{
		"form":          {html: fmt.Sprintf(countingForm, "")},
		"multipartform": {html: fmt.Sprintf(countingForm, "enctype=multipart/form-data")},
		"framedform":    {html: fmt.Sprintf(countingForm, "target=inner") + `<iframe name=inner></iframe>`},
		"popupform":     {html: fmt.Sprintf(countingForm, "target=_blank"), late: true},
		"popup":         {html: goButton(`window.open("/opened?" + note())`), late: true},
		"fetch":         {html: goButton(`post("save")`)},
		"keepalive":     {html: goButton(`post("save", note(), {keepalive: true})`)},
		"beacon":        {html: goButton(`navigator.sendBeacon("/api/save", note())`)},
		"xhr":           {html: goButton(`x = new XMLHttpRequest; x.open("PUT", "/api/save"); x.send(note())`)},
		"syncxhr":       {html: goButton(`x = new XMLHttpRequest; x.open("POST", "/api/save", false); x.send(note())`)},
		"late":          {html: goButton(`show("Undo"); setTimeout(() => post("save"), 400)`), late: true},
		"otherorigin":   {html: goButton(`fetch("http://c.test:PORT/api/save", {method: "POST", body: note(), headers: {Authorization: "Bearer x"}})`)},
		"frame": {html: `<script>onmessage = () => show("Rea" + "dy") // Ready
			</script><iframe src="http://c.test:PORT/frame"></iframe>` + goButton(`frames[0].postMessage("", "*")`), late: true},
		"worker": {html: `<script>worker = new Worker(script("postMessage(0); onmessage = event => " + relay)); worker.onmessage = () => show("Ready")</script>` +
			goButton(`worker.postMessage(note())`), late: true},
		"throughserviceworker": {host: "localhost", html: withServiceWorker(`onfetch = event => event.respondWith(fetch(event.request))`) + goButton(`post("save")`)},
		"serviceworker": {host: "127.0.0.1", html: withServiceWorker(`onmessage = event => ${relay}`) +
			goButton(`navigator.serviceWorker.controller.postMessage(note())`), late: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			host := c.host
			if host == "" {
				host = name + ".a.test"
			}
			a, site := r.open(t, action.WritesAsk, host, c.html)
			click := func() {
				if c.late {
					a.Try("click", theButton)
				} else {
					WantIn(t, a.Fails(action.CodeWriteHeld, "click", theButton).Text("result.write.url"), "/api/save")
				}
			}
			click()
			r.popup.AnswerWrite(t, a, "no")
			a.Fails(action.CodeWriteDenied, "wait", forPerson, soon)
			click()
			r.popup.AwaitWriteQuestion(t, a)
			WantEqual(t, site.paths(), "")
			r.popup.AnswerWrite(t, a, "once")
			outcome := a.Do("wait", forPerson, soon)
			WantEqual(t, outcome.Text("result.write.outcome"), "sent")
			WantEqual(t, outcome.Get("result.write.status"), 201.0)
			WantEqual(t, site.paths(), "save")
			write := site.received()[0]
			WantIn(t, write.body, "note", "2")
			WantNotIn(t, write.method, "TRACE")
			if name == "frame" {
				host = "c.test"
			} else if name != "otherorigin" {
				WantEqual(t, write.cookie, "user=ann")
			}
			WantEqual(t, write.origin, site.OriginOf(host))
		})
	}
}

func withServiceWorker(source string) string {
	return "<script>navigator.serviceWorker.register(script(`onactivate = () => clients.claim(); " + source +
		"`)); navigator.serviceWorker.oncontrollerchange = () => show('Ready')</script>"
}
