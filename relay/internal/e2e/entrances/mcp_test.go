//go:build linux

package entrances

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
	"github.com/relayd/relayd/relay/internal/chromium/chromiumtest"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

const anyLoopbackPort = "RELAYD_SERVER_LISTEN=127.0.0.1:0"

// An mcpClient has started `relayd mcp`, as an agent's program does.
type mcpClient struct {
	*sdk.ClientSession
	t      *testing.T
	server *exec.Cmd
}

func mcpServer(t *testing.T, i Installation, args ...string) *exec.Cmd {
	server := i.Command(t, append([]string{"mcp"}, args...)...)
	server.Env, server.Dir = append(server.Env, anyLoopbackPort), t.TempDir()
	return server
}

func connectMCP(t *testing.T, name string, server *exec.Cmd) *mcpClient {
	t.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: name}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: server}, nil)
	Check(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return &mcpClient{session, t, server}
}

func (c *mcpClient) do(name string, arguments Obj) string {
	c.t.Helper()
	result := Must(c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: "browser_" + name, Arguments: arguments}))
	text := result.Content[0].(*sdk.TextContent).Text
	if result.IsError {
		c.t.Fatalf("%s failed: %s", name, text)
	}
	return text
}

func hasSession(t *testing.T, i Installation, name string) bool {
	list := Must(Must(client.Find(t.Context(), i.Home)).Sessions(t.Context()))
	return slices.ContainsFunc(list.Sessions, func(s action.Session) bool { return s.Name == name })
}

func TestMCP(t *testing.T) {
	t.Parallel()
	chromiumtest.Path(t)
	folder := filepath.Join(t.TempDir(), "Мои программы 工具")
	program := CopyRelayd(t, folder)
	i, s := InstallRelayd(t, program), NewSite(t)
	t.Cleanup(func() {
		i.Run(t, "stop")
		i.AwaitNothingLeft(t)
	})
	page := func(html string) string { return strings.Replace(s.Page(html), "a.test", "127.0.0.1", 1) }

	t.Run("starts the daemon and moves files with an empty PATH", func(t *testing.T) {
		large := bytes.Repeat([]byte(rand.Text()), 170_000)
		s.HandleFunc("/large.bin", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Disposition", "attachment")
			_, _ = w.Write(large)
		})
		server := mcpServer(t, i)
		server.Env, server.Dir = append(server.Env, "PATH="), folder
		c := connectMCP(t, "mover", server)
		c.do("open_tab", Obj{"url": page(UploadPage + `<a href=/large.bin>Get</a>`)})
		seen := c.do("click", Obj{"selector": "a"})
		download := regexp.MustCompile(`Download (\w+):`)
		Eventually(t, "the download has begun", func() bool {
			seen += c.do("list_tabs", nil)
			return download.MatchString(seen)
		})
		WantIn(t, c.do("download", Obj{"id": download.FindStringSubmatch(seen)[1]}), filepath.Join(folder, "large.bin"))
		c.do("upload", Obj{"selector": "#visible", "files": []Obj{{"path": "large.bin"}}})
		c.do("wait", Obj{"text": fmt.Sprintf("%x", sha256.Sum256(large))})
	})

	for _, transport := range []string{"stdio", "http"} {
		t.Run("the TypeScript SDK submits a form over "+transport, func(t *testing.T) {
			NodeModule(t, "@modelcontextprotocol/sdk")
			s.HandleFunc("POST /"+transport, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "text/html; charset=utf-8")
				_, _ = fmt.Fprintf(w, "<p>Received %s, %s, %s", r.FormValue("name"), r.FormValue("size"), r.FormValue("gift"))
			})
			form := page(`<form method=post action=/` + transport + `><label>Name <input name=name></label>
				<label>Size <select name=size><option>Small<option value=xl>Large</select></label>
				<label><input type=checkbox name=gift>Gift</label><button>Order</button></form>`)
			server, env := program, mcpServer(t, i).Env
			if transport == "http" {
				owner := Must(client.Find(t.Context(), i.Home))
				server = owner.URL() + "/mcp"
				env = append(env, "TOKEN="+Must(owner.Mint(t.Context(), action.TokenRequest{Browser: "managed"})).RelayToken)
			}
			node := exec.CommandContext(t.Context(), Program(t, "node"), "testdata/mcp/form.mjs", form, transport, server)
			node.Env, node.Stderr = env, t.Output()
			out, err := node.Output()
			Check(t, err)
			WantIn(t, string(out), "<untrusted-page-content-", "Received Zoë, xl, on")
		})
	}

	t.Run("clients interleave, and a killed one's tabs are released", func(t *testing.T) {
		clients := map[string]*mcpClient{}
		for _, name := range []string{"first", "second"} {
			clients[name] = connectMCP(t, name, mcpServer(t, i))
			clients[name].do("open_tab", Obj{"url": page(`Page of ` + name + `<script>onpagehide = () => navigator.sendBeacon("/closed/` + name + `")</script>`)})
		}
		var readers sync.WaitGroup
		for name, c := range clients {
			readers.Go(func() {
				for range 5 {
					result, err := c.CallTool(t.Context(), &sdk.CallToolParams{Name: "browser_read_page"})
					WantIn(t, fmt.Sprintf("%s %v", Must(json.Marshal(result)), err), "Page of "+name)
				}
			})
		}
		readers.Wait()
		WantEqual(t, hasSession(t, i, "first"), true)
		Check(t, clients["first"].server.Process.Kill())
		Eventually(t, "the killed client's tab has closed", func() bool { return len(s.Received("127.0.0.1/closed/first")) > 0 })
		WantEqual(t, hasSession(t, i, "first"), false)
		WantIn(t, connectMCP(t, "third", mcpServer(t, i)).do("list_tabs", nil), "no tab")
		WantIn(t, clients["second"].do("read_page", nil), "Page of second")
		Check(t, clients["second"].Close())
		WantEqual(t, hasSession(t, i, "second"), false)
	})

	t.Run("a named session outlasts its client, and keeps its scopes", func(t *testing.T) {
		c := connectMCP(t, "editor", mcpServer(t, i, "--session", "research", "--scope", "read,navigate"))
		c.do("open_tab", Obj{"url": page("Kept")})
		Check(t, c.Close())
		WantEqual(t, hasSession(t, i, "research"), true)
		c = connectMCP(t, "editor", mcpServer(t, i, "--session", "research"))
		WantIn(t, c.do("read_page", nil), "Kept")
		WantNotIn(t, string(Must(json.Marshal(Must(c.ListTools(t.Context(), nil))))), "browser_click")
		refused := Must(c.CallTool(t.Context(), &sdk.CallToolParams{Name: "browser_press", Arguments: Obj{"key": "a"}}))
		WantIn(t, refused.Content[0].(*sdk.TextContent).Text, "forbidden", "`relayd mcp --scope navigate,read,act`")
	})

	t.Run("a daemon restart is survived", func(t *testing.T) {
		c := connectMCP(t, "survivor", mcpServer(t, i))
		c.do("open_tab", Obj{"url": page("Before")})
		i.Run(t, "stop")
		c.do("open_tab", Obj{"url": page("After")})
		WantIn(t, c.do("read_page", nil), "After")
	})
}
