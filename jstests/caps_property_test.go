package jstests

import (
	"encoding/json"
	"flag"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

// checkSeeded runs a property with a fixed seed, unless -rapid.seed gives another.
func checkSeeded(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("7142"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

var (
	characters           = regexp.MustCompile(`(?s).`)
	charactersOrEntities = regexp.MustCompile(`(?s)&[a-z]+;|.`)
)

// longestFit is the model of every cap: as many whole pieces as fit.
func longestFit(whole string, pieces *regexp.Regexp, maxBytes int) capped {
	for _, piece := range pieces.FindAllStringIndex(whole, -1) {
		if piece[1] > maxBytes {
			return capped{whole[:piece[0]], true}
		}
	}
	return capped{whole, false}
}

func TestTextOfAnyUTF16IsCappedAsValidUnicode(t *testing.T) {
	units := rapid.SliceOf(rapid.SampledFrom([]uint16{
		'a', '&', 0x7f, 0x80, 0x7ff, 0x800, 0xd7ff, 0xd800, 0xd83d, 0xdbff, 0xdc00, 0xde00, 0xdfff, 0xffff,
	}))
	vm := loadPage(t, "")
	checkSeeded(t, func(t *rapid.T) {
		drawn := units.Draw(t, "units")
		whole := string(utf16.Decode(drawn))
		maxBytes := rapid.IntRange(0, len(whole)+1).Draw(t, "maxBytes")
		list, err := json.Marshal(drawn)
		if err != nil {
			t.Fatal(err)
		}
		var length int
		vm.mustEval(t, &length, fmt.Sprintf(`
			var text = String.fromCharCode(...%s), paragraph = document.createElement("p");
			paragraph.appendChild(document.createTextNode(text));
			var output = new CappedOutput(4096);
			output.write(text);
			4096 - output.room`, list))
		if length != len(whole) {
			t.Fatalf("the text took %d bytes, want %d", length, len(whole))
		}
		plain := longestFit(whole, characters, maxBytes)
		escaped := longestFit(html.EscapeString(whole), charactersOrEntities, maxBytes)
		for source, want := range map[string]capped{
			`clampUtf8Bytes(text, %d)`:                                    plain,
			`collectVisibleTextCapped(paragraph, %d)`:                     plain,
			`collectDomSnapshotCapped(document.createTextNode(text), %d)`: escaped,
		} {
			if got := vm.capture(t, fmt.Sprintf(source, maxBytes)); got != want {
				t.Fatalf("%s: got %#v, want %#v", source, got, want)
			}
		}
	})
}

func TestACappedCaptureIsTheLongestStartOfTheWholeOne(t *testing.T) {
	fragments := rapid.SliceOfN(rapid.SampledFrom([]string{
		"<p>", "</p>", "<b>", "</b>", "<br>", "<pre>", "<table><td>", "<td>", "<i hidden>", "</i>", "<!-- c -->",
		`<a title="&quot;é&amp;😀">`, "word", " ", "\n", "é", "語", "😀", "&amp;", "&lt;",
	}), 1, 20)
	checkSeeded(t, func(t *rapid.T) {
		vm := loadPage(t, strings.Join(fragments.Draw(t, "markup"), ""))
		for _, c := range []struct {
			collect string
			pieces  *regexp.Regexp
		}{{"collectDomSnapshotCapped", charactersOrEntities}, {"collectVisibleTextCapped", characters}} {
			whole := vm.capture(t, c.collect+"(document.body, 1e6)").Value
			for _, maxBytes := range []int{rapid.IntRange(0, len(whole)).Draw(t, "maxBytes"), len(whole)} {
				got := vm.capture(t, fmt.Sprintf("%s(document.body, %d)", c.collect, maxBytes))
				if want := longestFit(whole, c.pieces, maxBytes); got != want {
					t.Fatalf("%s, cap %d: got %#v, want %#v", c.collect, maxBytes, got, want)
				}
			}
		}
	})
}
