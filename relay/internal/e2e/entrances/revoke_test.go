//go:build linux

package entrances

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

func TestARevokedCommandLineSessionStaysEnded(t *testing.T) {
	r, s := Headless(t), NewSite(t)
	sh := shell{t, Installation{Program: BuiltRelayd(t), Home: r.Options.Home, Temp: t.TempDir()}, t.TempDir()}
	popup, session := r.OpenPopup(t), &Agent{Tokens: action.Tokens{SessionID: "cli"}}
	shop := s.Page(`<form action=/buy><button>Buy</button></form>`)
	sh.says("open", shop, "--scope", "read,navigate", "--allow", s.OriginOf("a.test"))

	popup.RevokeSession(t, session)
	Eventually(t, "the daemon has ended the session", func() bool {
		return slices.ContainsFunc(Must(r.Owner.Sessions(t.Context())).Ended, func(e action.EndedSession) bool { return e.SessionID == "cli" })
	})
	for _, args := range [][]string{{"open", shop}, {"click", "button"}, {"click", "button", "--scope", "read,act"}} {
		_, said := sh.exits(2, args...)
		WantIn(t, said, `"cli" was revoked by the user`, "tell the user")
	}

	_, said := sh.exits(2, "open", shop, "--browser", "managed")
	WantIn(t, said, `"cli" was revoked by the user`)
	t.Cleanup(func() { sh.says("revoke", "another") })
	_, said = sh.exits(1, "open", shop, "--session", "another")
	WantIn(t, said, "new ones are paused", "Tell the user")

	// An agent with a shell can mint the id again, and still needs the user.
	sh.says("token", "--session-id", "cli", "--scope", "read,navigate")
	t.Cleanup(func() { sh.says("revoke", "cli") })
	_, said = sh.exits(1, "open", shop)
	WantIn(t, said, "paused")
	popup.ClickAway(t, popup.CardOf(t, session)+".resume")
	sh.says("open", shop)
	_, said = sh.exits(1, "click", "button")
	WantIn(t, said, `needs the scope "act"`)
	WantEqual(t, s.Received("a.test/buy"), []string{})
}

func TestEveryEntranceSaysThatTheUserRevoked(t *testing.T) {
	r := Headless(t)
	installation := Installation{Program: BuiltRelayd(t), Home: r.Options.Home, Temp: t.TempDir()}
	overMCP := func(t *testing.T, session *sdk.ClientSession) func() string {
		return func() string {
			result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "browser_list_tabs"})
			if err != nil {
				return err.Error()
			}
			return result.Content[0].(*sdk.TextContent).Text
		}
	}
	// Each starts a session with this name, and gives a way to list its tabs and hear the answer.
	for entrance, start := range map[string]func(t *testing.T, name string) func() string{
		"stdio": func(t *testing.T, name string) func() string {
			return overMCP(t, connectMCP(t, name, mcpServer(t, installation)).ClientSession)
		},
		"named-stdio": func(t *testing.T, name string) func() string {
			t.Cleanup(func() { _ = r.Owner.Revoke(context.Background(), name) })
			return overMCP(t, connectMCP(t, name, mcpServer(t, installation, "--session", name)).ClientSession)
		},
		"http": func(t *testing.T, name string) func() string {
			a := r.Agent(t, action.TokenRequest{Name: name})
			return func() string {
				request := Must(http.NewRequest(http.MethodPost, a.URL+"/mcp", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"browser_list_tabs"}}`)))
				request.Header = http.Header{"Authorization": {"Bearer " + a.RelayToken}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
				return bodyOf(request)
			}
		},
		"bridge": func(t *testing.T, name string) func() string {
			a := r.Agent(t, action.TokenRequest{Name: name})
			return func() string {
				request := Must(http.NewRequest(http.MethodGet, a.URL+"/tabs", nil))
				request.Header.Set("Authorization", "Bearer "+a.RelayToken)
				return bodyOf(request)
			}
		},
		"library": func(t *testing.T, name string) func() string {
			c := Must(client.Open(t.Context(), client.Local{Home: r.Options.Home, Grant: action.TokenRequest{Name: name}}))
			t.Cleanup(func() { _ = c.Close(context.Background()) })
			return func() string {
				reply, err := c.Do(t.Context(), action.Request{Action: "list_tabs"})
				return fmt.Sprint(reply, err)
			}
		},
	} {
		t.Run(entrance, func(t *testing.T) {
			popup, ask := r.OpenPopup(t), start(t, entrance)
			t.Cleanup(func() { popup.TellWorker(t, `{type: "setOptions", pauseNew: false}`) })
			WantNotIn(t, ask(), "revoked", "paused")
			popup.TellWorker(t, fmt.Sprintf(`{type: "revoke", session: %q}`, popup.StateOf(t, fmt.Sprintf("sessions.find(({name}) => name === %q).key", entrance))))
			WantIn(t, ask(), "revoked by the user")
			Eventually(t, "the daemon has ended the session", func() bool { return !hasSession(t, installation, entrance) })
			WantIn(t, ask(), "revoked by the user")
			WantIn(t, start(t, entrance+"-again")(), "new ones are paused")
		})
	}
}

func bodyOf(request *http.Request) string {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	return string(Must(io.ReadAll(response.Body)))
}
