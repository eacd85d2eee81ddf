package liveview

import (
	"cmp"
	"embed"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/relayd/relayd/extension"
	"github.com/relayd/relayd/relay/action"
)

// Path is the page's address. Its files and its socket are below it.
const Path = "/watch"

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed web
var files embed.FS

// The page looks and asks like the popup because it has the popup's files.
var borrowed = map[string]string{
	"controls.css": "popup/controls.css", "icon.svg": "icons/icon.svg",
	"popup/write-card.css": "popup/write-card.css", "popup/write-card.js": "popup/write-card.js",
	"popup/grant.js": "popup/grant.js", "popup/dom.js": "popup/dom.js",
}

// The system's own table may call a script plain text, as Windows does.
var contentTypes = map[string]string{".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

// ServeFile writes the page, or the one of its files that the route names.
func ServeFile(w http.ResponseWriter, r *http.Request) error {
	name := cmp.Or(strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, Path), "/"), "index.html")
	data, err := files.ReadFile("web/" + name)
	if source, ok := borrowed[name]; ok {
		data, err = fs.ReadFile(extension.Files(), source)
	}
	if err != nil {
		return action.Errorf(action.CodeNotFound, "the live view has no file %.100q", name).WithHint(Hint)
	}
	header := w.Header()
	header.Set("Content-Type", contentTypes[path.Ext(name)]+"; charset=utf-8")
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Frame-Options", "DENY")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	_, _ = w.Write(data) // fails only when the client has gone
	return nil
}
