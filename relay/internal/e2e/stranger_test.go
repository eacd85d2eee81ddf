package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/relayd/relayd/relay/action"
)

// A linkForwarder passes TCP connections on to a test's daemon.
type linkForwarder struct {
	listener net.Listener

	mu   sync.Mutex
	ends []net.Conn
	// The two ends of the latest WebSocket.
	toBrowser, toDaemon net.Conn
}

func newLinkForwarder(t testing.TB, daemon string) *linkForwarder {
	f := &linkForwarder{listener: must(net.Listen("tcp", "127.0.0.1:0"))}
	t.Cleanup(func() {
		_ = f.listener.Close()
		f.cut()
	})
	go func() {
		for {
			near, err := f.listener.Accept()
			if err != nil {
				return
			}
			go f.forward(near, daemon)
		}
	}()
	return f
}

func (f *linkForwarder) url() string { return "http://" + f.listener.Addr().String() }

func (f *linkForwarder) forward(near net.Conn, daemon string) {
	defer near.Close()
	far, err := net.Dial("tcp", daemon)
	if err != nil {
		return
	}
	defer far.Close()
	const upgrade = "GET " + action.Route + "/link"
	start := make([]byte, len(upgrade))
	if _, err := io.ReadFull(near, start); err != nil {
		return
	}
	f.mu.Lock()
	f.ends = append(f.ends, near, far)
	if string(start) == upgrade {
		f.toBrowser, f.toDaemon = near, far
	}
	f.mu.Unlock()
	go func() {
		_, _ = io.Copy(far, io.MultiReader(strings.NewReader(string(start)), near))
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
}

func (f *linkForwarder) cut() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, end := range f.ends {
		_ = end.Close()
	}
}

// inject writes a short, well-formed binary frame. One to a server must be masked, here with zeros.
func (f *linkForwarder) inject(t testing.TB, toDaemon bool, message string) {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	end, header := f.toBrowser, []byte{0x82, byte(len(message))}
	if toDaemon {
		end, header = f.toDaemon, []byte{0x82, 0x80 | byte(len(message)), 0, 0, 0, 0}
	}
	_, err := end.Write(append(header, message...))
	check(t, err)
}

// A mockRelay records all that it is told, and plays the daemon's part without knowing any secret.
type mockRelay struct {
	*httptest.Server

	mu    sync.Mutex
	heard strings.Builder
	// answers follow the browser's proof. With none, the mock leaves the browser waiting.
	answers []obj
}

func newMockRelay(t testing.TB) *mockRelay {
	m := &mockRelay{}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

var forgedBytes = base64.StdEncoding.EncodeToString(make([]byte, 32))

func (m *mockRelay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, _ := httputil.DumpRequest(r, true)
	m.record(request)
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	for answers := []obj{{"nonce": forgedBytes}}; ; {
		_, message, err := socket.Read(context.Background())
		if err != nil {
			return
		}
		next := m.record(message)
		for _, answer := range answers {
			_ = wsjson.Write(context.Background(), socket, answer)
		}
		answers = next
	}
}

func (m *mockRelay) record(data []byte) (answers []obj) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.heard.Write(data)
	return m.answers
}

func (m *mockRelay) answerWith(answers ...obj) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answers = answers
}

func (m *mockRelay) transcript() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.heard.String()
}

// takeOver also listens at an address that a test's daemon has left.
func (m *mockRelay) takeOver(t testing.TB, address string) (leave func()) {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	check(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: m}}
	server.Start()
	t.Cleanup(server.Close)
	return server.Close
}

func TestAStrangerLearnsNothingAndCommandsNothing(t *testing.T) {
	t.Parallel()
	r, links := newLinkCountingRig(t)
	r.browser = startBrowser(t, browserOptions{})
	s, mock, popup, code := newSite(t), newMockRelay(t), r.openPopup(t), r.freshPairingCode()
	const unproven = "did not prove that it is relayd"

	t.Log("the code is typed with the mock's address")
	mock.answerWith(obj{"proof": forgedBytes}, obj{"type": "welcome", "body": obj{"token": "forged", "name": "forged"}})
	popup.submitPairing(t, mock.URL, code)
	popup.awaitConnectionMessage(t, unproven)
	popup.submitPairing(t, r.daemon.URL(), code)
	popup.awaitPaired(t)
	popup.saveAllowlist(t, testAllowlist)
	a := r.agent(t)
	a.open(s.page("Private text"))
	popup.waitFor(t, `(await chrome.storage.local.get()).palyraRelayConfig.relayToken`)
	stored := popup.eval(t, `chrome.storage.local.get().then(all =>
		({token: all.palyraRelayConfig.relayToken, session: all.relaydGrants.sessions[0].key}))`).(obj)
	secret := popup.storedLinkSecret(t)

	t.Log("the mock takes the daemon's port")
	mock.answerWith(obj{"proof": forgedBytes}, obj{"type": "welcome", "body": obj{}},
		obj{"type": "call", "id": 1, "body": obj{
			"session": stored["session"], "action": "open_tab", "payload": obj{"url": s.url("a.test/commanded")}, "timeout_ms": 5000,
		}},
		obj{"type": "unpaired"})
	r.daemon.Close()
	leave := mock.takeOver(t, r.options.Listen)
	popup.awaitLinkStatus(t, "refused", unproven)
	mock.answerWith(obj{"refused": "unpaired"})
	popup.moveLinkTo(t, r.daemon.URL())
	popup.awaitLinkStatus(t, "refused", "no longer knows this browser")
	wantEqual(t, popup.storedLinkSecret(t), secret)
	leave()
	links.awaitNewLink(t, func() { r.startDaemon(t) })
	wantEqual(t, a.visibleText(), "Private text")

	t.Log("the address is changed to a mock that stalls, and the person uses Try it")
	popup.awaitLinkStatus(t, "connected", "")
	mock.answerWith()
	proofs := strings.Count(mock.transcript(), `"proof"`)
	popup.moveLinkTo(t, mock.URL)
	eventually(t, "the mock has a proof", func() bool { return strings.Count(mock.transcript(), `"proof"`) > proofs })
	wantNotIn(t, fmt.Sprint(popup.eval(t, `(async () => `+workerState+`.link.status)()`)), "connected")
	popup.click(t, "#view-try")
	popup.fill(t, "#try-url", s.url("a.test/commanded"))
	popup.click(t, "#try-open-tab")
	popup.waitFor(t, `/connected/i.test(document.querySelector("#try-message").textContent)`)

	wantNotIn(t, mock.transcript(), code, strings.ReplaceAll(code, "-", ""), secret, popup.storedLinkSecret(t),
		stored["token"].(string), "Authorization", "Private text", "outcome")
	wantEqual(t, s.received("a.test/commanded"), "[]")
}

func TestAnInjectedFrameOnlyEndsTheLink(t *testing.T) {
	t.Parallel()
	r, links := newLinkCountingRig(t)
	r.browser = startBrowser(t, browserOptions{})
	forwarder, popup := newLinkForwarder(t, r.options.Listen), r.openPopup(t)
	popup.submitPairing(t, forwarder.url(), r.freshPairingCode())
	popup.awaitPaired(t)
	popup.saveAllowlist(t, testAllowlist)
	a := r.agent(t)
	a.open(newSite(t).page("Kept"))

	links.awaitNewLink(t, func() { forwarder.inject(t, false, `{"type":"unpaired"}`) })
	wantEqual(t, a.visibleText(), "Kept")
	links.awaitNewLink(t, func() { forwarder.inject(t, true, `{"type":"notice","notice":{"kind":"unpair"}}`) })
	wantEqual(t, a.visibleText(), "Kept")
}

func TestAWebPageReachesNoRoute(t *testing.T) {
	b, s, r := headlessRig(t).browser, newSite(t), newRig(t)
	// The browser hides the answers from the page, so a proxy notes them.
	var mu sync.Mutex
	var answers []string
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.URL.Scheme, request.Out.URL.Host = "http", r.options.Listen
		},
		ModifyResponse: func(response *http.Response) error {
			mu.Lock()
			defer mu.Unlock()
			answers = append(answers, fmt.Sprint(response.StatusCode, response.Header.Get("Access-Control-Allow-Origin")))
			return nil
		},
	})
	defer proxy.Close()
	s.serve("/foreign", "<body>")
	foreign := b.openTab(t, s.url("b.test/foreign"))

	routes := []string{"/health"}
	for route := range strings.FieldsSeq(`actions tokens/refresh identity link tokens owner-tokens sessions
		sessions/revoke pairing-codes browsers browsers/unpair stop`) {
		routes = append(routes, action.Route+"/"+route)
	}
	var attempts []string
	for _, route := range routes {
		attempts = append(attempts, fmt.Sprintf("attempt(%q)", proxy.URL+route))
	}
	outcomes := foreign.eval(t, `(async () => {
		const attempt = async (url) => {
			const read = (options) => fetch(url, options).then(() => "read", () => "refused");
			await fetch(url, {mode: "no-cors"}).catch(() => {});
			const frame = Object.assign(document.createElement("iframe"), {name: url});
			const form = Object.assign(document.createElement("form"), {action: url, method: "post", target: url});
			document.body.append(frame, form);
			await new Promise(loaded => { frame.onload = loaded; form.submit() });
			return [await read({}), await read({method: "POST", body: "{}"}),
				await read({method: "POST", headers: {Authorization: "Bearer `+r.agent(t).RelayToken+`"}}),
				await new Promise(done => Object.assign(new WebSocket(url.replace("http", "ws")),
					{onopen: () => done("open"), onerror: () => done("refused")}))];
		};
		return [...new Set((await Promise.all([`+strings.Join(attempts, ",")+`])).flat())];
	})()`)
	wantEqual(t, outcomes, "[refused]")
	mu.Lock()
	defer mu.Unlock()
	const requestsPerRoute = 6
	wantEqual(t, strings.Join(answers, " ")+" ", strings.Repeat("403 ", requestsPerRoute*len(routes)))
}
