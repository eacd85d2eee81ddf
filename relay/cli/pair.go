package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/relayd/relayd/relay/client"
)

func (a *app) pairCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "pair",
		Short: "Print a one-time code for the extension's popup",
		Args:  argumentCount(0, 0),
		RunE: asOwner(func(ctx context.Context, owner *client.Owner, _ []string) error {
			code, err := owner.NewPairingCode(ctx)
			if err != nil {
				return err
			}
			return a.show(code, func() {
				a.out.Printf("Relay address  %s\nPairing code   %s\n", code.URL, code.Code)
				a.err.Printf("Enter these in the relayd popup before %s. The code works once.\n"+
					"Pin the relayd icon in the toolbar, so that you see when an agent waits for you.\n", time.UnixMilli(code.ExpiresAtUnixMS).Format("15:04"))
			})
		}),
	}
}

func (a *app) browsersCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "browsers",
		Short: "List the paired browsers",
		Args:  argumentCount(0, 0),
		RunE: asOwner(func(ctx context.Context, owner *client.Owner, _ []string) error {
			list, err := owner.Browsers(ctx)
			if err != nil {
				return err
			}
			return a.show(list, func() {
				rows := [][]string{{"NAME", "STATE", "EXTENSION"}}
				for _, browser := range list.Browsers {
					state := "not connected"
					if browser.Connected {
						state = "connected"
					}
					rows = append(rows, []string{browser.Name, state, browser.ExtensionVersion})
				}
				a.out.Table(rows, "No browser is paired. Run `relayd pair`.")
			})
		}),
	}
}

func (a *app) unpairCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "unpair NAME",
		Short: "Forget a browser, and end its sessions",
		Args:  argumentCount(1, 1),
		RunE: asOwner(func(ctx context.Context, owner *client.Owner, args []string) error {
			if err := owner.Unpair(ctx, args[0]); err != nil {
				return err
			}
			return a.show(map[string]string{"name": args[0]}, func() { a.out.Printf("Unpaired %s.\n", args[0]) })
		}),
	}
}
