package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/relayd/relayd/relay/cli/internal/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	var options doctor.Options
	var token string
	command := &cobra.Command{
		Use:     "doctor",
		Short:   "Test each hop from the settings to the browser, and say what to mend",
		Example: "  relayd doctor\n  relayd doctor --browser work --json\n  relayd doctor --token \"$TOKEN\"",
		Args:    argumentCount(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("token") {
				options.Token = &token
			}
			options.ConnectTimeout = options.ConnectTimeout.Abs()
			report := doctor.Run(command.Context(), options)
			if err := a.show(report, func() { a.printChecks(report) }); err != nil || report.OK {
				return err
			}
			return reported{errors.New("a hop is broken")}
		},
	}
	flags := command.Flags()
	flags.StringVar(&token, "token", "", "test this session `token` too")
	flags.StringVar(&options.Browser, "browser", "", "test only the browser of this `name`")
	flags.StringVar(&options.Config, "config", "", "settings `file` (default config.toml in the home folder)")
	flags.DurationVar(&options.ConnectTimeout, "wait", 6*time.Second, "how long a paired browser gets to connect")
	return command
}

func (a *app) printChecks(report doctor.Report) {
	margin := "\n" + strings.Repeat(" ", 28)
	for _, check := range report.Checks {
		text := check.Message
		if check.Next != "" {
			text += "\nNext: " + check.Next
		}
		a.out.Printf("%-8s %-18s %s\n", check.Status, strings.ReplaceAll(check.Hop, "_", " "), strings.ReplaceAll(text, "\n", margin))
	}
}
