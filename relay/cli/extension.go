package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/relayd/relayd/extension"
	"github.com/relayd/relayd/relay/cli/internal/settings"
	"github.com/relayd/relayd/relay/cli/internal/unpacked"
)

func (a *app) extensionCommand() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use:     "extension",
		Short:   "Write the unpacked extension, and print its path",
		Example: "  relayd extension\n  relayd extension --dir ~/relayd-extension   # a snap browser cannot read hidden folders",
		Args:    argumentCount(0, 0),
		RunE: func(*cobra.Command, []string) error {
			path, err := writeExtension(dir)
			if err != nil {
				return err
			}
			return a.show(map[string]string{"path": path, "id": extension.ID}, func() {
				a.out.Printf("%s\n", path)
				a.err.Printf("%s", unpacked.LoadingAdvice(path))
			})
		},
	}
	command.Flags().StringVar(&dir, "dir", "", "the `folder` to write (default: extension in the home folder)")
	return command
}

func writeExtension(dir string) (string, error) {
	home, err := settings.Home()
	path := unpacked.DefaultFolder(home)
	if err == nil && dir != "" {
		path, err = settings.Path(dir)
	}
	if err == nil {
		err = unpacked.Write(home, path)
	}
	if err != nil {
		return "", fmt.Errorf("cannot write the extension: %w", err)
	}
	return path, nil
}

// refreshExtensions makes the written extensions follow this binary. Its error
// is worth a warning, but should not stop the daemon.
func refreshExtensions() error {
	home, err := settings.Home()
	if err != nil {
		return err
	}
	return unpacked.Refresh(home)
}
