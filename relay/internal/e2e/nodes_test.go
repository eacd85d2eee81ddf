//go:build linux

package e2e

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/audit"
	"github.com/relayd/relayd/relay/internal/home"
)

func TestBrowsersOnOtherMachines(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	t.Run("are listed", f.areListed)
	for _, browser := range []string{laptopBrowser, poolBrowser} {
		t.Run("take a form and files, and give pictures: "+browser, func(t *testing.T) {
			a := f.agent(t, browser, screencastGrant.Scopes...)
			fillsRemoteForm(t, a)
			movesRemoteFiles(t, a)
			givesRemotePictures(t, a)
		})
	}
	t.Run("serve MCP, the command line, the bridge and a goal run", f.serveEveryEntrance)
	t.Run("keep their own limits", f.keepTheirLimits)
	t.Run("survive a killed node", f.surviveAKilledNode)
	t.Run("survive a restart of the server", f.surviveAServerRestart)
}

func (f *fleet) areListed(t *testing.T) {
	table := strings.Join(strings.Fields(string(f.caller.run(t, "nodes"))), " ")
	wantIn(t, table, "NAME VERSION CAPABILITIES BROWSERS LOAD", " laptop ", "read,navigate,act,watch work 0/16", " pool ", "managed 0/8")
	var list action.Nodes
	check(t, json.Unmarshal(f.caller.run(t, "nodes", "--json"), &list))
	var shared []string
	for _, n := range list.Nodes {
		for _, browser := range n.Browsers {
			shared = append(shared, n.Name+"/"+browser.Name)
		}
	}
	slices.Sort(shared)
	wantEqual(t, shared, []string{laptopBrowser, poolBrowser})
	wantIn(t, string(f.caller.run(t, "doctor", "--browser", laptopBrowser, "--json")), `"hop":"nats","status":"ok"`, `"hop":"round_trip","status":"ok"`)
}

// remoteForm gives a form's address, and a check that it was sent once with a name.
func remoteForm(t *testing.T) (url string, wantSent func(name string)) {
	s := newSite(t)
	s.serve("/sent", "Order received")
	return s.page(`<form action=/sent><label>Name <input name=name></label><button>Order</button></form>`), func(name string) {
		t.Helper()
		wantEqual(t, s.received("a.test/sent"), []string{"a.test/sent?name=" + name})
	}
}

func remoteOrder(t *testing.T, snapshot, name string) obj {
	return obj{"fields": []obj{{"ref": refIn(t, snapshot, `textbox "Name"`), "value": name}}, "submit": refIn(t, snapshot, `button "Order"`)}
}

func fillsRemoteForm(t *testing.T, a *agent) {
	t.Helper()
	url, wantSent := remoteForm(t)
	a.open(url)
	a.do("fill", remoteOrder(t, a.snapshot(), "Ada"))
	wantEqual(t, a.visibleText(), "Order received")
	wantSent("Ada")
}

func movesRemoteFiles(t *testing.T, a *agent) {
	s, large := newSite(t), make([]byte, 5<<20)
	_, _ = rand.Read(large)
	s.HandleFunc("/large.bin", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", "attachment")
		_, _ = w.Write(large)
	})
	// Pages can hash only on a secure origin.
	a.open(onLocalhost(s.page(uploadPage + `<a href=/large.bin>Get</a>`)))
	file, report := randomUpload("large.png", len(large))
	a.do("upload", obj{"selector": "#visible", "files": []obj{file}}, obj{"timeout_ms": patience.Milliseconds()})
	a.do("wait", obj{"text": report})

	id := a.do("click", obj{"selector": "a"}).text("result.download.id")
	if id == "" {
		id = a.awaitEvent("download").text("download.id")
	}
	wantEqual(t, sha256.Sum256(a.downloaded(id)), sha256.Sum256(large))
}

func givesRemotePictures(t *testing.T, a *agent) {
	// Noise does not compress, so the picture needs several messages.
	a.open(newSite(t).page(`<body style="margin:0; background:#0f0"><canvas id=noise width=300 height=180></canvas><script>
		const pen = noise.getContext("2d"), dots = pen.createImageData(300, 180);
		dots.data.set(dots.data.map((_, i) => i % 4 === 3 ? 255 : Math.random() * 256));
		pen.putImageData(dots, 0, 0)</script>`))
	shot := a.picture(obj{"format": "png"})
	wantEqual(t, shot.colourAt(600, 150), "#0f0")
	if shot.bytes <= fleetMaxPayload {
		t.Errorf("a screenshot of %d bytes fits one message", shot.bytes)
	}

	a.do("navigate", obj{"url": newSite(t).page(`<body style="background:#00f">`)})
	viewer := a.startScreencast()
	viewer.awaitBackground("#00f")
	a.do("screencast", obj{"op": "stop"})
	viewer.awaitEnd()
}

func (f *fleet) serveEveryEntrance(t *testing.T) {
	url, wantSent := remoteForm(t)
	c := connectMCP(t, "far", f.caller.mcpServer(t, "--browser", laptopBrowser))
	c.do("open_tab", obj{"url": url})
	c.do("fill", remoteOrder(t, c.do("snapshot", obj{}), "Grace"))
	wantSent("Grace")
	f.laptop.find(t, strings.Replace(url, "page1", "sent?name=Grace", 1)).close(t)

	url, wantSent = remoteForm(t)
	sh := shell{t, f.caller, t.TempDir()}
	_, notes := sh.exits(0, "open", url, "--browser", "any/managed")
	wantEqual(t, notes, "")
	_, notes = sh.exits(0, "fill", "input", "Edsger", "--submit", refIn(t, sh.says("snapshot"), `button "Order"`))
	wantEqual(t, notes, "")
	wantSent("Edsger")
	wantIn(t, string(f.pool.run(t, "sessions")), callerName+": cli")
	wantIn(t, sh.says("sessions"), "any/managed (on pool)")

	a := f.agent(t, poolBrowser)
	a.open(url)
	request := must(http.NewRequest(http.MethodGet, a.url+"/snapshot", nil))
	request.Header.Set("Authorization", "Bearer "+a.RelayToken)
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	wantIn(t, string(must(io.ReadAll(response.Body))), `"format":"ai"`, "Order")

	url, wantSent = remoteForm(t)
	model := newMockModel(t, func(turn modelTurn) modelMove {
		if strings.Contains(turn.news, "Order received") {
			return modelAnswers("Ordered")
		}
		return modelCalls("fill", obj{"fields": []obj{{"ref": turn.ref(`textbox "Name"`), "value": "Barbara"}}, "submit": turn.ref(`button "Order"`)})
	})
	answer, steps := goalShell{f.caller, f.callerSettings}.start(t, model, "Order for Barbara", "--url", url, "--browser", poolBrowser, "--engine", "cdp").exits(0)
	wantEqual(t, answer, "Ordered\n")
	wantNotIn(t, steps, "paired", "Waiting")
	wantSent("Barbara")
	if own := f.caller.processes(); len(own) > 0 {
		t.Errorf("the caller started a browser of its own: %v", own)
	}
}

func (f *fleet) keepTheirLimits(t *testing.T) {
	s := newSite(t)
	s.serve("/private", "Private")
	a := f.agent(t, laptopBrowser, action.ScopeRead, action.ScopeNavigate, action.ScopeScript)
	a.open(s.page("Public"))
	a.fails(action.CodeForbidden, "navigate", obj{"url": s.url("c.test/private")})
	a.fails(action.CodeForbidden, "evaluate", obj{"expression": "fetch('/private')"})
	a.fails(action.CodeForbidden, "click", obj{"selector": "body"})
	wantEqual(t, len(s.received("c.test"))+len(s.received("a.test/private")), 0)

	t.Log("the caller and the pool allow both, so those refusals were the laptop's")
	other := f.agent(t, poolBrowser, action.ScopeRead, action.ScopeNavigate, action.ScopeScript)
	other.open(s.url("c.test/private"))
	other.do("evaluate", obj{"expression": "1"})

	eventually(t, "the laptop's audit log has the caller's action and refusals", func() bool {
		var seen []string
		check(t, audit.Read(home.AuditDir(f.laptop.options.Home), func(r audit.Record) {
			if bytes.Contains(must(json.Marshal(r)), []byte(callerName)) {
				seen = append(seen, r.Action+" "+r.Outcome)
			}
		}, func() bool { return false }))
		return slices.Contains(seen, "open_tab ok") &&
			slices.Contains(seen, fmt.Sprint("navigate ", action.CodeForbidden)) && slices.Contains(seen, fmt.Sprint("evaluate ", action.CodeForbidden))
	})
}

// A heldClick is in flight: its page has counted it, and waits for the site.
type heldClick struct {
	site    *site
	release func()
	reply   chan reply
}

func startHeldClick(t *testing.T, a *agent) heldClick {
	s := newSite(t)
	held := heldClick{s, s.holdBack("/pressed"), make(chan reply, 1)}
	t.Cleanup(held.release)
	a.open(s.page(`<p id=count>0</p><button onclick="count.textContent++;
		const call = new XMLHttpRequest(); call.open('POST', '/pressed', false); call.send()">Press</button>`))
	go func() {
		held.reply <- a.try("click", obj{"selector": "button"}, obj{"timeout_ms": patience.Milliseconds()})
	}()
	eventually(t, "the click has reached the page", func() bool { return len(s.received("a.test/pressed")) > 0 })
	return held
}

func (h heldClick) wantUnknown(t *testing.T) {
	t.Helper()
	if r := <-h.reply; r.text("code") != string(action.CodeOutcomeUnknown) {
		t.Errorf("the call in flight ended with %d %s", r.status, r.raw)
	}
}

func (a *agent) awaitService() {
	a.t.Helper()
	eventually(a.t, "the session is served again", func() bool { return a.try("list_tabs").get("success") == true })
}

func (f *fleet) surviveAKilledNode(t *testing.T) {
	a, bystander := f.agent(t, "any/managed"), f.agent(t, laptopBrowser)
	bystander.open(newSite(t).page("Still here"))
	held := startHeldClick(t, a)
	check(t, f.poolProcess.Process.Kill())
	_ = f.poolProcess.Wait()
	held.wantUnknown(t)
	a.fails(action.CodeUnavailable, "click", obj{"selector": "button"})
	wantEqual(t, bystander.visibleText(), "Still here")

	f.startPool()
	a.awaitService()
	fillsRemoteForm(t, a)
	wantEqual(t, len(held.site.received("a.test/pressed")), 1)
}

func (f *fleet) surviveAServerRestart(t *testing.T) {
	a, other := f.agent(t, laptopBrowser), f.agent(t, poolBrowser)
	held := startHeldClick(t, a)
	f.server.Stop()
	held.wantUnknown(t)
	a.fails(action.CodeUnavailable, "click", obj{"selector": "button"})
	report, _ := shell{t, f.caller, t.TempDir()}.exits(2, "doctor", "--json")
	wantIn(t, report, `"problem":"nats_unreachable"`)
	held.release()

	f.server.Restart()
	a.awaitService()
	wantEqual(t, a.do("query_element", obj{"selector": "#count"}).text("result.text"), "1")
	wantEqual(t, len(held.site.received("a.test/pressed")), 1)
	other.awaitService()
	fillsRemoteForm(t, other)
}
