package jstests

import (
	"fmt"
	"testing"
)

func TestDomSnapshot(t *testing.T) {
	for name, c := range map[string]struct{ markup, want string }{
		"escaping": {markup: `<p title="&quot;a&quot; &amp; &lt;b&gt;">1 &lt; 2 &amp;amp; "x" &gt;</p>`},
		"void":     {markup: `a<br><img alt="">b`},
		"svg":      {markup: `<svg viewBox="0 0 1 1"><a></a><font-face></font-face></svg>`},
		"hidden":   {markup: `<p hidden="">kept</p>`},
		"shadow roots": {markup: `<div><template shadowrootmode="open"><b>in</b></template>out</div>` +
			`<x-y><template shadowrootmode="closed">shut</template></x-y>`},
		"controls that shadow a form's properties": {markup: `<form id="f"><input name="firstChild">` +
			`<input name="nextSibling"><input name="nodeType"><input name="localName"><input name="shadowRoot">` +
			`<input name="getAttribute"><input name="getAttributeNames"></form><p>after</p>`},
		"code and comments": {
			`<script src="a.js">x()</script><style>p{}</style><noscript><b>on</b></noscript><!-- c -->`,
			`<script src="a.js"></script><style></style><noscript></noscript>`,
		},
		"text that looks like markup": {`<xmp></p><b></xmp>`, `<xmp>&lt;/p&gt;&lt;b&gt;</xmp>`},
	} {
		t.Run(name, func(t *testing.T) {
			if c.want == "" {
				c.want = c.markup
			}
			want := capped{Value: "<body>" + c.want + "</body>"}
			vm := loadPage(t, "<body>"+c.markup)
			if got := vm.capture(t, "collectDomSnapshotCapped(document.body, 4096)"); got != want {
				t.Errorf("got  %+v\nwant %+v", got, want)
			}
		})
	}
}

func TestDomSnapshotOfAWholeDocument(t *testing.T) {
	const page = `<!DOCTYPE html><html lang="en"><head><title>T</title></head><body>x</body></html>`
	if got := loadPage(t, page).capture(t, "collectDomSnapshotCapped(document, 4096)"); got.Value != page {
		t.Errorf("got %+v", got)
	}
}

func TestDomSnapshotCutsBetweenCharactersAndEntities(t *testing.T) {
	vm := loadPage(t, `<p>&amp;é😀</p>`)
	for maxBytes, want := range map[int]capped{
		0: {"", true}, 3: {"<p>", true}, 4: {"<p>", true}, 7: {"<p>", true},
		8: {"<p>&amp;", true}, 9: {"<p>&amp;", true}, 10: {"<p>&amp;é", true}, 13: {"<p>&amp;é", true},
		14: {"<p>&amp;é😀", true}, 17: {"<p>&amp;é😀</p", true}, 18: {"<p>&amp;é😀</p>", false},
	} {
		got := vm.capture(t, fmt.Sprintf(`collectDomSnapshotCapped(document.querySelector("p"), %d)`, maxBytes))
		if got != want {
			t.Errorf("cap %d: got %+v, want %+v", maxBytes, got, want)
		}
	}
}
