package rig

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/relayd/relayd/relay/internal/relaytest"
)

// A Site is a loopback server that answers to any *.test name, and records what reaches it.
type Site struct {
	*http.ServeMux
	Port int

	mu       sync.Mutex
	requests []string
	Pages    int
}

func NewSite(t testing.TB) *Site {
	s := &Site{ServeMux: http.NewServeMux()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, _ := net.SplitHostPort(r.Host)
		s.mu.Lock()
		s.requests = append(s.requests, host+r.URL.RequestURI())
		s.mu.Unlock()
		s.ServeHTTP(w, r)
	}))
	s.Port = server.Listener.Addr().(*net.TCPAddr).Port
	t.Cleanup(func() {
		server.CloseClientConnections()
		_ = server.Config.Close()
	})
	return s
}

// URL takes a host and a path, such as "a.test/form".
func (s *Site) URL(hostAndPath string) string {
	host, path, _ := strings.Cut(hostAndPath, "/")
	return fmt.Sprintf("http://%s:%d/%s", host, s.Port, path)
}

// Serve returns the page's address on a.test. PORT in the HTML stands for the site's port.
func (s *Site) Serve(path, html string) string {
	html = "<!doctype html>" + strings.ReplaceAll(html, "PORT", fmt.Sprint(s.Port))
	s.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, html)
	})
	return s.URL("a.test" + path)
}

// Page is serve at a path that does not matter.
func (s *Site) Page(html string) string {
	s.Pages++
	return s.Serve(fmt.Sprintf("/page%d", s.Pages), html)
}

// Received lists the requests that start with a host and path.
func (s *Site) Received(prefix string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(request string) bool { return !strings.HasPrefix(request, prefix) })
}

// ServePublicData serves the HTML files of a folder of public test data, and returns their addresses.
func (s *Site) ServePublicData(t testing.TB, folder string) (urls []string) {
	t.Helper()
	root := os.Getenv("RELAYD_TESTDATA")
	if root == "" {
		t.Skip("RELAYD_TESTDATA does not name the folder of public test data")
	}
	for _, file := range relaytest.Must(filepath.Glob(filepath.Join(root, folder, "*.html"))) {
		html, path := relaytest.Must(os.ReadFile(file)), "/"+folder+"/"+filepath.Base(file)
		s.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'")
			_, _ = w.Write(html)
		})
		urls = append(urls, s.URL("a.test"+path))
	}
	if len(urls) == 0 {
		t.Fatalf("%s has no pages in %s", root, folder)
	}
	return urls
}

func (s *Site) OriginOf(host string) string { return strings.TrimSuffix(s.URL(host), "/") }

// Stall makes requests for the path wait until the returned function is called.
func (s *Site) Stall(path string) (release func()) {
	released := make(chan struct{})
	s.HandleFunc(path, func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-released:
		case <-r.Context().Done():
		}
	})
	return sync.OnceFunc(func() { close(released) })
}

// ServeAttachments answers /files/NAME with a download that contains "Bytes of NAME".
func (s *Site) ServeAttachments() {
	s.HandleFunc("/files/{name}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Disposition", "attachment")
		_, _ = fmt.Fprint(w, "Bytes of ", r.PathValue("name"))
	})
}

func (s *Site) AwaitRequestFor(t testing.TB, prefix string) {
	t.Helper()
	relaytest.Eventually(t, prefix+" is requested", func() bool { return len(s.Received(prefix)) > 0 })
}

func OnLocalhost(url string) string { return strings.Replace(url, "a.test", "localhost", 1) }
