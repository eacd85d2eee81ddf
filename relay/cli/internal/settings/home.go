package settings

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/relayd/relayd/relay/internal/tilde"
)

// Home returns the absolute path of relayd's home folder, which need not exist yet.
func Home() (string, error) {
	home := unquote(os.Getenv("RELAYD_HOME"))
	if home == "" {
		dir, err := os.UserConfigDir()
		if err != nil {
			return "", fmt.Errorf("there is no folder for user settings (%w); set RELAYD_HOME to a folder", err)
		}
		home = filepath.Join(dir, "relayd")
	}
	home, err := Path(home)
	if err != nil {
		return "", fmt.Errorf("RELAYD_HOME: %w", err)
	}
	return home, nil
}

// Path makes a path as a person types it absolute.
func Path(typed string) (string, error) {
	path, err := tilde.Expand(unquote(typed))
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}
