package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/relayd/relayd/relay/cli/internal/desktop"
)

func (a *app) watchCommand() *cobra.Command {
	var noOpen bool
	command := &cobra.Command{
		Use:   "watch",
		Short: "Open a live view of each session's tab and actions",
		Args:  argumentCount(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			owner, err := a.ensureDaemon(command.Context())
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(command.Context(), adminTimeout)
			defer cancel()
			link, err := owner.NewWatchLink(ctx)
			if err != nil {
				return err
			}
			err = a.show(link, func() {
				a.out.Printf("%s\n", link.URL)
				a.err.Printf("The link works once, until %s.\n", time.UnixMilli(link.ExpiresAtUnixMS).Format("15:04"))
			})
			if _, piped := a.out.Binary(); err != nil || piped || noOpen {
				return err
			}
			if err := desktop.Open(link.URL); err != nil {
				a.err.Printf("No browser was opened (%v). Open the link yourself.\n", err)
			}
			return nil
		},
	}
	command.Flags().BoolVar(&noOpen, "no-open", false, "only print the link")
	return command
}
