package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/relayd/relayd/allowlist"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
	"github.com/relayd/relayd/relay/internal/schema"
)

// sessionFlags name the persistent session that a command acts in.
type sessionFlags struct {
	id string
	grantFlags
}

func (s *sessionFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&s.id, "session", "cli", "the `name` of the persistent session")
	s.grantFlags.addTo(command.Flags())
	_ = command.RegisterFlagCompletionFunc("session", completeFromDaemon(sessionIDs))
	_ = command.RegisterFlagCompletionFunc("browser", completeFromDaemon(browserNames))
	_ = command.RegisterFlagCompletionFunc("scope", completeScopes)
	_ = command.RegisterFlagCompletionFunc("writes", cobra.FixedCompletions([]string{"ask", "deny", "allow"}, cobra.ShellCompDirectiveNoFileComp))
}

// grant repeats the daemon's checks, so that a mistake does not start a daemon.
func (s *sessionFlags) grant() (action.TokenRequest, error) {
	grant := action.TokenRequest{SessionID: s.id}
	if strings.TrimSpace(s.id) == "" {
		return grant, errors.New("--session is empty")
	}
	s.apply(&grant)
	body, err := json.Marshal(grant)
	if err != nil {
		return grant, err
	}
	list, err := allowlist.Parse(strings.Join(s.allow, "\n"))
	if err == nil && s.allow != nil && len(list.Entries()) == 0 {
		err = errors.New("--allow is empty; give a prefix such as example.com")
	}
	return grant, cmp.Or(err, action.Decode(body, &action.TokenRequest{}))
}

// completeFromDaemon offers nothing when no daemon runs.
func completeFromDaemon(list func(context.Context, *client.Owner) []string) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(command.Context(), startingGrace)
		defer cancel()
		owner, err := findDaemon(ctx, 0)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		// The shell prints them as they are.
		return slices.DeleteFunc(list(ctx, owner), func(name string) bool {
			return strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) })
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

func sessionIDs(ctx context.Context, owner *client.Owner) (ids []string) {
	list, _ := owner.Sessions(ctx)
	for _, session := range list.Sessions {
		ids = append(ids, session.SessionID)
	}
	return ids
}

func browserNames(ctx context.Context, owner *client.Owner) (names []string) {
	list, _ := owner.Browsers(ctx)
	for _, browser := range list.Browsers {
		names = append(names, browser.Name)
	}
	return append(names, remoteBrowserNames(ctx, owner)...)
}

func completeScopes(_ *cobra.Command, _ []string, typed string) (words []string, _ cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndexByte(typed, ',')+1]
	for _, scope := range schema.Request[action.TokenRequest]().Properties["scopes"].Items.Enum {
		words = append(words, earlier+scope.(string))
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}
