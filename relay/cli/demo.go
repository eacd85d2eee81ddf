package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/relayd/relayd/relay/cli/internal/demo"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "demo [URL]",
		Short:   "Run real actions in a private daemon and a headless browser",
		Example: "  relayd demo\n  relayd demo https://example.com",
		Args:    argumentCount(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			options, err := a.daemonOptions("", nil, os.Stderr)
			if err != nil {
				return err
			}
			var steps []demo.Step
			err = demo.Run(command.Context(), options.Managed, append(args, "")[0], func(step demo.Step) {
				steps = append(steps, step)
				if !a.json {
					a.out.Printf("%s", step.Text())
				}
			})
			if err != nil {
				return err
			}
			return a.show(map[string]any{"steps": steps}, func() {
				a.out.Printf("Done. The daemon and its browser are gone. To use your own browser, see the README.\n")
			})
		},
	}
}
