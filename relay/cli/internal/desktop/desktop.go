// Package desktop shows pages in the person's default browser.
package desktop

import (
	"strings"

	"github.com/cli/browser"
)

// Open shows a web address or a local file.
func Open(urlOrPath string) error {
	// The opener's output would spoil the command's output. Nil, unlike io.Discard, needs no pipe that a browser could keep open.
	browser.Stdout, browser.Stderr = nil, nil
	if strings.HasPrefix(urlOrPath, "http://") || strings.HasPrefix(urlOrPath, "https://") {
		return browser.OpenURL(urlOrPath)
	}
	return browser.OpenFile(urlOrPath)
}
