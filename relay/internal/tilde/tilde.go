// Package tilde expands ~ in paths that no shell has read: those in a settings
// file, in a tool call, in quotes, or typed on Windows.
package tilde

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Expand replaces a leading ~ with the user's home folder, and changes nothing else,
// so a final slash stays. If there is no home folder, it returns path with the error.
func Expand(path string) (string, error) {
	rest, ok := strings.CutPrefix(path, "~")
	if !ok || rest != "" && !os.IsPathSeparator(rest[0]) {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path, fmt.Errorf("cannot expand %q (%w); write the full path", path, err)
	}
	return home + filepath.FromSlash(rest), nil
}
