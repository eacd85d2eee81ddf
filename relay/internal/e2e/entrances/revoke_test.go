//go:build linux

package entrances

import (
	"slices"
	"testing"

	"github.com/relayd/relayd/relay/action"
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

	// An agent with a shell can mint the id again, and still needs the user.
	sh.says("token", "--session-id", "cli", "--scope", "read,navigate")
	t.Cleanup(func() { sh.says("revoke", "cli") })
	_, said := sh.exits(1, "open", shop)
	WantIn(t, said, "paused")
	popup.ClickAway(t, popup.CardOf(t, session)+".resume")
	sh.says("open", shop)
	_, said = sh.exits(1, "click", "button")
	WantIn(t, said, `needs the scope "act"`)
	WantEqual(t, s.Received("a.test/buy"), []string{})
}
