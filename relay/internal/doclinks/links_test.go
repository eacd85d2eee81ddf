// Package doclinks tests that the manual's links, and the code's references to its pages, lead somewhere.
package doclinks

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/relayd/relayd/relay/internal/relaytest"
)

var (
	notInAnchor   = regexp.MustCompile(`[^\pL\pN_ -]`)
	pageReference = regexp.MustCompile(`\bdocs/[a-z-]+\.md\b`)
)

type page struct{ links, anchors []string }

func readPage(files fs.FS, name string) page {
	source := relaytest.Must(fs.ReadFile(files, name))
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	var found page
	uses := map[string]int{}
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			found.links = append(found.links, string(node.Destination))
		case *ast.Image:
			found.links = append(found.links, string(node.Destination))
		case *ast.Heading:
			// These are GitHub's anchors. goldmark's own drop underscores.
			anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), ""), " ", "-")
			if uses[anchor]++; uses[anchor] > 1 {
				anchor = fmt.Sprintf("%s-%d", anchor, uses[anchor]-1)
			}
			found.anchors = append(found.anchors, anchor)
		}
		return ast.WalkContinue, nil
	})
	return found
}

func brokenLinks(files fs.FS, name string) (broken []string) {
	for _, link := range readPage(files, name).links {
		address := relaytest.Must(url.Parse(link))
		if address.IsAbs() {
			continue
		}
		target := name
		if address.Path != "" {
			target = path.Join(path.Dir(name), address.Path)
		}
		_, err := fs.Stat(files, target)
		if err != nil || address.Fragment != "" && !slices.Contains(readPage(files, target).anchors, address.Fragment) {
			broken = append(broken, link)
		}
	}
	return broken
}

func TestBrokenLinksAreFound(t *testing.T) {
	files := fstest.MapFS{
		"README.md": {Data: []byte("# Top\n## `ask_person`, again\n## Top\n```\n# Comment\n[code](none.md)\n```\n")},
		"docs/a.md": {Data: []byte("# Here\n[1](../README.md#ask_person-again) [2](../README.md#top-1) [3](#here) [4](https://example.com/x)\n\n" +
			"| A |\n|---|\n| [5](b.md) ![6](b.png) [7](#top) [8](../README.md#comment) |\n")},
	}
	if got, want := brokenLinks(files, "docs/a.md"), []string{"b.md", "b.png", "#top", "../README.md#comment"}; !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}

func TestLinksResolve(t *testing.T) {
	files := os.DirFS(relaytest.Root())
	for _, name := range append(relaytest.Must(fs.Glob(files, "docs/*.md")), "README.md", "CHANGELOG.md") {
		for _, link := range brokenLinks(files, name) {
			t.Errorf("%s links to %s, which does not exist", name, link)
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	files := os.DirFS(relaytest.Root())
	links := readPage(files, "README.md").links
	for _, name := range relaytest.Must(fs.Glob(files, "docs/*.md")) {
		if !slices.Contains(links, name) {
			t.Errorf("README.md does not link to %s", name)
		}
	}
}

func TestCodeNamesPagesThatExist(t *testing.T) {
	files := os.DirFS(relaytest.Root())
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".tools", "node_modules"}, entry.Name()):
			return fs.SkipDir
		case strings.HasSuffix(name, "_test.go") || !slices.Contains([]string{".go", ".js", ".mjs", ".toml"}, path.Ext(name)):
			return nil
		}
		for _, reference := range pageReference.FindAll(relaytest.Must(fs.ReadFile(files, name)), -1) {
			if _, err := fs.Stat(files, string(reference)); err != nil {
				t.Errorf("%s names %s, which does not exist", name, reference)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
