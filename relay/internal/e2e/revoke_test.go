//go:build linux

package e2e

import (
	"slices"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

func TestARevokedCommandLineSessionStaysEnded(t *testing.T) {
	r, s := headlessRig(t), newSite(t)
	sh := shell{t, installedRelayd{builtRelayd(t), r.options.Home, t.TempDir()}, t.TempDir()}
	popup, session := popupPage{r.openPopup(t)}, &agent{Tokens: action.Tokens{SessionID: "cli"}}
	shop := s.page(`<form action=/buy><button>Buy</button></form>`)
	sh.says("open", shop, "--scope", "read,navigate", "--allow", s.originOf("a.test"))

	popup.revokeSession(t, session)
	eventually(t, "the daemon has ended the session", func() bool {
		return slices.ContainsFunc(must(r.owner.Sessions(t.Context())).Ended, func(e action.EndedSession) bool { return e.SessionID == "cli" })
	})
	for _, args := range [][]string{{"open", shop}, {"click", "button"}, {"click", "button", "--scope", "read,act"}} {
		_, said := sh.exits(2, args...)
		wantIn(t, said, `"cli" was revoked by the user`, "tell the user")
	}

	// An agent with a shell can mint the id again, and still needs the user.
	sh.says("token", "--session-id", "cli", "--scope", "read,navigate")
	t.Cleanup(func() { sh.says("revoke", "cli") })
	_, said := sh.exits(1, "open", shop)
	wantIn(t, said, "paused")
	popup.clickAway(t, popup.cardOf(t, session)+".resume")
	sh.says("open", shop)
	_, said = sh.exits(1, "click", "button")
	wantIn(t, said, `needs the scope "act"`)
	wantEqual(t, s.received("a.test/buy"), []string{})
}
