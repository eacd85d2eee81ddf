package pipeline

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/relayd/relayd/allowlist"
	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/fields"
)

// A Policy is what the daemon itself refuses.
type Policy struct {
	Allowlist allowlist.List
	// Port is the daemon's own, which no tab may load.
	Port int
	// UserAllowlist may give nil. It is only for naming that list in a refusal, since the extension enforces it.
	UserAllowlist func(browser string) *allowlist.List
}

// authorize checks a call against its session's grant. It rewrites a URL to the
// form that was checked, so that the browser loads that very one.
func (p Policy) authorize(c *Call) error {
	if c.SessionID != "" && c.SessionID != c.Session.ID {
		return mismatch("session_id")
	}
	if c.ExtensionID != "" && c.ExtensionID != c.Session.ExtensionID {
		return mismatch("extension_id")
	}
	for _, scope := range c.Spec.ScopesOf(c.Request) {
		if err := RequireScope(c.Session, c.Action, scope); err != nil {
			return err
		}
	}
	for kind, value := range fields.Addresses(c.Payload) {
		admit := p.admitURL
		if kind == fields.Domain {
			admit = p.admitDomain
		}
		if err := admit(c.Session, value.Addr().Interface().(*string)); err != nil {
			return err
		}
	}
	return nil
}

// RequireScope refuses what the session lacks the scope for.
func RequireScope(session pairing.Session, what string, scope action.Scope) error {
	if scope == "" || slices.Contains(session.Scopes, string(scope)) {
		return nil
	}
	refused := action.Errorf(action.CodeForbidden, "%s needs the scope %q, and this session has: %s", what, scope, cmp.Or(strings.Join(session.Scopes, ", "), "none"))
	if session.Guest.Caller != "" {
		return refused.WithHint("The node's owner can add %q to node.scopes in its config.toml, and restart relayd there.", scope)
	}
	return refused.WithRemedy(action.Remedy{Scopes: append(slices.Clone(session.Scopes), string(scope))})
}

// admitDomain leaves a bare host bare, since that stands for all of its ports.
func (p Policy) admitDomain(session pairing.Session, typed *string) error {
	bare := bareHost.MatchString(strings.TrimSpace(*typed))
	if err := p.admitURL(session, typed); err != nil || !bare {
		return err
	}
	_, host, _ := strings.Cut(*typed, "://")
	*typed, _, _ = strings.Cut(host, "/")
	return nil
}

var bareHost = regexp.MustCompile(`^(\[[^\]/]+\]|[^:/]+)/?$`)

func mismatch(field string) error {
	return action.Errorf(action.CodeForbidden, "%s does not match the token", field).WithHint("Leave it out, or use the token that was minted with it.")
}

func (p Policy) admitURL(session pairing.Session, typed *string) error {
	url, err := allowlist.ParseURL(*typed)
	switch {
	case errors.Is(err, allowlist.ErrNeverAllowed):
		return action.Errorf(action.CodeForbidden, "%v", err).WithHint("No allowlist can admit it. Use an http or https URL without a user name or password.")
	case err != nil:
		return action.Errorf(action.CodeValidation, "%v", err).WithHint("Give a URL such as https://example.com.")
	case url.ReachesLoopbackPort(p.Port):
		return action.Errorf(action.CodeForbidden, "%s is relayd's own address", url.Origin()).WithHint("No allowlist can admit it.")
	}
	*typed = url.String()

	remedy := action.Remedy{Origin: url.Origin()}
	if !p.Allowlist.Allows(url) {
		remedy.Allowlists = append(remedy.Allowlists, "daemon")
	}
	if own, _ := allowlist.Parse(strings.Join(session.Allow, "\n")); session.Allow != nil && !own.Allows(url) {
		remedy.Allowlists = append(remedy.Allowlists, "session")
	}
	if remedy.Allowlists == nil {
		return nil
	}
	owners := slices.Clone(remedy.Allowlists)
	if users := p.UserAllowlist(session.Browser); users != nil && !users.Allows(url) {
		remedy.Allowlists, owners = append(remedy.Allowlists, "person"), append(owners, "user")
	}
	return action.Errorf(action.CodeForbidden, "this address on %s is refused by the %s's allowlist",
		url.Origin(), strings.Join(owners, "'s allowlist and by the ")).WithRemedy(remedy)
}
