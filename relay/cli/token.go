package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
)

// grantFlags are the flags that say what a session may do.
type grantFlags struct {
	scopes, allow   []string
	browser, writes string
}

func (g *grantFlags) addTo(flags *pflag.FlagSet) {
	flags.StringSliceVar(&g.scopes, "scope", nil, "`scopes` out of read, navigate, act, script, state, watch (default: the first three)")
	flags.StringArrayVar(&g.allow, "allow", nil, "a URL `prefix` for the session's own allowlist; may be repeated")
	flags.StringVar(&g.browser, "browser", "", "the `name` of a paired browser, managed, NODE/BROWSER or any/managed")
	flags.StringVar(&g.writes, "writes", "", "the `mode` for changes to a site's data: ask, deny or allow (default: the user's choice for the site; allow in the managed browser)")
}

func (g *grantFlags) apply(request *action.TokenRequest) {
	request.Allow, request.Browser = g.allow, g.browser
	request.Writes = action.WriteMode(g.writes)
	// An empty --scope must be refused, and not taken for the default.
	if g.scopes != nil && len(g.scopes) == 0 {
		request.Scopes = []action.Scope{""}
	}
	for _, scope := range g.scopes {
		request.Scopes = append(request.Scopes, action.Scope(strings.ToLower(strings.TrimSpace(scope))))
	}
}

func (a *app) tokenCommand() *cobra.Command {
	var request action.TokenRequest
	var grant grantFlags
	var ttl time.Duration
	var forOwner bool
	command := &cobra.Command{
		Use:     "token",
		Short:   "Mint a session, and print its token",
		Example: "  relayd token --name research --scope read,navigate --allow example.com\n  relayd token --key --name editor",
		Args:    argumentCount(0, 0),
		PreRunE: func(command *cobra.Command, _ []string) error {
			if ttl < 0 {
				return usageError(command, errors.New("--ttl cannot be negative"))
			}
			request.TTLMS = int64((ttl + time.Millisecond - 1) / time.Millisecond)
			grant.apply(&request)
			return nil
		},
		RunE: asOwner(func(ctx context.Context, owner *client.Owner, _ []string) error {
			if forOwner {
				token, err := owner.MintOwner(ctx, action.OwnerTokenRequest{TTLMS: request.TTLMS})
				if err != nil {
					return err
				}
				return a.show(token, func() { a.out.Printf("%s\n", token.Token) })
			}
			tokens, err := owner.Mint(ctx, request)
			if err != nil {
				return err
			}
			return a.show(tokens, func() { a.out.Printf("%s\n", tokens.RelayToken) })
		}),
	}
	flags := command.Flags()
	grant.addTo(flags)
	flags.StringVar(&request.Name, "name", "", "the `name` that the user sees")
	flags.BoolVar(&request.Strict, "strict", false, "apply the allowlists to subresources too")
	flags.DurationVar(&ttl, "ttl", 0, "the token's lifetime (default 5m; an owner token lasts until revoked)")
	flags.BoolVar(&request.Key, "key", false, "a token that lasts until it is revoked")
	flags.StringVar(&request.SessionID, "session-id", "", "the session's `id`; a live one keeps its tabs")
	flags.StringVar(&request.ExtensionID, "extension-id", "", "the `id` of another extension that may use the token")
	flags.BoolVar(&forOwner, "owner", false, "an owner token, for a service that mints sessions over HTTP")
	command.MarkFlagsMutuallyExclusive("key", "ttl")
	for _, flag := range []string{"scope", "allow", "browser", "writes", "name", "strict", "key", "session-id", "extension-id"} {
		command.MarkFlagsMutuallyExclusive("owner", flag)
	}
	return command
}

func (a *app) sessionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sessions",
		Short: "List the live sessions and owner tokens",
		Args:  argumentCount(0, 0),
		RunE: asOwner(func(ctx context.Context, owner *client.Owner, _ []string) error {
			list, err := owner.Sessions(ctx)
			if err != nil {
				return err
			}
			return a.show(list, func() { a.out.Table(sessionRows(list), "There are no sessions. Mint one with `relayd token`.") })
		}),
	}
}

func sessionRows(list action.Sessions) [][]string {
	rows := [][]string{{"ID", "NAME", "BROWSER", "SCOPES", "WRITES", "ALLOW", "LAST USED"}}
	for _, session := range list.Sessions {
		if session.Node != "" && !strings.HasPrefix(session.Browser, session.Node+"/") {
			session.Browser += " (on " + session.Node + ")"
		}
		rows = append(rows, []string{
			session.SessionID, session.Name, session.Browser, joinScopes(session.Scopes), string(session.Writes), strings.Join(session.Allow, ","),
			time.UnixMilli(session.LastUsedAtUnixMS).Format(time.DateTime),
		})
	}
	for _, token := range list.OwnerTokens {
		rows = append(rows, []string{token.ID, "(owner token)", "", "", "", "", ""})
	}
	return rows
}

func joinScopes(scopes []action.Scope) string {
	var names []string
	for _, scope := range scopes {
		names = append(names, string(scope))
	}
	return strings.Join(names, ",")
}

func (a *app) revokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke SESSION_ID",
		Short: "End a session or an owner token at once",
		Args:  argumentCount(1, 1),
		RunE: asOwner(func(ctx context.Context, owner *client.Owner, args []string) error {
			if err := owner.Revoke(ctx, args[0]); err != nil {
				return err
			}
			return a.show(action.RevokeRequest{SessionID: args[0]}, func() { a.out.Printf("Revoked %s.\n", args[0]) })
		}),
	}
}
