//go:build linux

package e2e

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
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
)

const anyLoopbackPort = "RELAYD_SERVER_LISTEN=127.0.0.1:0"

// An mcpClient has started `relayd mcp`, as an agent's program does.
type mcpClient struct {
	*sdk.ClientSession
	t      *testing.T
	server *exec.Cmd
}

func (i installedRelayd) mcpServer(t *testing.T, args ...string) *exec.Cmd {
	server := i.command(t, append([]string{"mcp"}, args...)...)
	server.Env, server.Dir = append(server.Env, anyLoopbackPort), t.TempDir()
	return server
}

func connectMCP(t *testing.T, name string, server *exec.Cmd) *mcpClient {
	t.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: name}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: server}, nil)
	check(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return &mcpClient{session, t, server}
}

func (c *mcpClient) do(name string, arguments obj) string {
	c.t.Helper()
	result := must(c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: "browser_" + name, Arguments: arguments}))
	text := result.Content[0].(*sdk.TextContent).Text
	if result.IsError {
		c.t.Fatalf("%s failed: %s", name, text)
	}
	return text
}

func (i installedRelayd) hasSession(t *testing.T, name string) bool {
	list := must(must(client.Find(t.Context(), i.home)).Sessions(t.Context()))
	return slices.ContainsFunc(list.Sessions, func(s action.Session) bool { return s.Name == name })
}

func TestMCP(t *testing.T) {
	t.Parallel()
	chromiumtest.Path(t)
	folder := filepath.Join(t.TempDir(), "Мои программы 工具")
	program := copyRelayd(t, folder)
	i, s := installRelayd(t, program), newSite(t)
	t.Cleanup(func() {
		i.run(t, "stop")
		i.awaitNothingLeft(t)
	})
	page := func(html string) string { return strings.Replace(s.page(html), "a.test", "127.0.0.1", 1) }

	t.Run("starts the daemon and moves files with an empty PATH", func(t *testing.T) {
		large := bytes.Repeat([]byte(rand.Text()), 170_000)
		s.HandleFunc("/large.bin", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Disposition", "attachment")
			_, _ = w.Write(large)
		})
		server := i.mcpServer(t)
		server.Env, server.Dir = append(server.Env, "PATH="), folder
		c := connectMCP(t, "mover", server)
		c.do("open_tab", obj{"url": page(uploadPage + `<a href=/large.bin>Get</a>`)})
		seen := c.do("click", obj{"selector": "a"})
		download := regexp.MustCompile(`Download (\w+):`)
		eventually(t, "the download has begun", func() bool {
			seen += c.do("list_tabs", nil)
			return download.MatchString(seen)
		})
		wantIn(t, c.do("download", obj{"id": download.FindStringSubmatch(seen)[1]}), filepath.Join(folder, "large.bin"))
		c.do("upload", obj{"selector": "#visible", "files": []obj{{"path": "large.bin"}}})
		c.do("wait", obj{"text": fmt.Sprintf("%x", sha256.Sum256(large))})
	})

	for _, transport := range []string{"stdio", "http"} {
		t.Run("the TypeScript SDK submits a form over "+transport, func(t *testing.T) {
			requireTypeScriptSDK(t)
			s.HandleFunc("POST /"+transport, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "text/html; charset=utf-8")
				_, _ = fmt.Fprintf(w, "<p>Received %s, %s, %s", r.FormValue("name"), r.FormValue("size"), r.FormValue("gift"))
			})
			form := page(`<form method=post action=/` + transport + `><label>Name <input name=name></label>
				<label>Size <select name=size><option>Small<option value=xl>Large</select></label>
				<label><input type=checkbox name=gift>Gift</label><button>Order</button></form>`)
			server, env := program, i.mcpServer(t).Env
			if transport == "http" {
				owner := must(client.Find(t.Context(), i.home))
				server = owner.URL() + "/mcp"
				env = append(env, "TOKEN="+must(owner.Mint(t.Context(), action.TokenRequest{Browser: "managed"})).RelayToken)
			}
			node := exec.CommandContext(t.Context(), "node", "testdata/mcp/form.mjs", form, transport, server)
			node.Env, node.Stderr = env, t.Output()
			out, err := node.Output()
			check(t, err)
			wantIn(t, string(out), "<untrusted-page-content-", "Received Zoë, xl, on")
		})
	}

	t.Run("clients interleave, and a killed one's tabs are released", func(t *testing.T) {
		clients := map[string]*mcpClient{}
		for _, name := range []string{"first", "second"} {
			clients[name] = connectMCP(t, name, i.mcpServer(t))
			clients[name].do("open_tab", obj{"url": page(`Page of ` + name + `<script>onpagehide = () => navigator.sendBeacon("/closed/` + name + `")</script>`)})
		}
		var readers sync.WaitGroup
		for name, c := range clients {
			readers.Go(func() {
				for range 5 {
					result, err := c.CallTool(t.Context(), &sdk.CallToolParams{Name: "browser_read_page"})
					wantIn(t, fmt.Sprintf("%s %v", must(json.Marshal(result)), err), "Page of "+name)
				}
			})
		}
		readers.Wait()
		wantEqual(t, i.hasSession(t, "first"), true)
		check(t, clients["first"].server.Process.Kill())
		eventually(t, "the killed client's tab has closed", func() bool { return len(s.received("127.0.0.1/closed/first")) > 0 })
		wantEqual(t, i.hasSession(t, "first"), false)
		wantIn(t, connectMCP(t, "third", i.mcpServer(t)).do("list_tabs", nil), "no tab")
		wantIn(t, clients["second"].do("read_page", nil), "Page of second")
		check(t, clients["second"].Close())
		wantEqual(t, i.hasSession(t, "second"), false)
	})

	t.Run("a named session outlasts its client, and keeps its scopes", func(t *testing.T) {
		c := connectMCP(t, "editor", i.mcpServer(t, "--session", "research", "--scope", "read,navigate"))
		c.do("open_tab", obj{"url": page("Kept")})
		check(t, c.Close())
		wantEqual(t, i.hasSession(t, "research"), true)
		c = connectMCP(t, "editor", i.mcpServer(t, "--session", "research"))
		wantIn(t, c.do("read_page", nil), "Kept")
		wantNotIn(t, string(must(json.Marshal(must(c.ListTools(t.Context(), nil))))), "browser_click")
		refused := must(c.CallTool(t.Context(), &sdk.CallToolParams{Name: "browser_press", Arguments: obj{"key": "a"}}))
		wantIn(t, refused.Content[0].(*sdk.TextContent).Text, "forbidden", "`relayd mcp --scope navigate,read,act`")
	})

	t.Run("a daemon restart is survived", func(t *testing.T) {
		c := connectMCP(t, "survivor", i.mcpServer(t))
		c.do("open_tab", obj{"url": page("Before")})
		i.run(t, "stop")
		c.do("open_tab", obj{"url": page("After")})
		wantIn(t, c.do("read_page", nil), "After")
	})
}

func requireTypeScriptSDK(t *testing.T) {
	if _, err := os.Stat("../../../node_modules/@modelcontextprotocol/sdk"); err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("run npm ci first: %v", err)
	} else if err != nil {
		t.Skip("the MCP SDK is missing from node_modules: run npm ci")
	}
}
