package e2e

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

func TestAnotherExtensionsFrame(t *testing.T) {
	t.Parallel()
	r := newPairedRig(t, browserOptions{headed: true})
	_, err := r.LoadExtension(t.Context(), "testdata/other-extension")
	check(t, err)
	a, p := formPage(t, r, newSite(t), `<input id=user class=login><input id=plain>
		<button onclick="this.append('ed')">Press</button><script>oninput = event => trusted = event.isTrusted</script>`)
	const menuShown = `document.body.innerText.includes("Menu shown")`
	removeMenu := func() {
		p.waitFor(t, menuShown)
		p.eval(t, `document.querySelector("iframe").remove(); document.body.lastChild.remove(); user.blur()`)
	}

	// The frame comes before, during or after the keys, and the answer must be true each time.
	text := strings.Repeat("abcdefghij", 20)
	typed := a.try("type", obj{"selector": "#user", "text": text})
	held := p.eval(t, "user.value").(string)
	if typed.get("success") == true {
		wantEqual(t, held, text)
	} else {
		wantEqual(t, typed.text("code"), action.CodeOutcomeUnknown)
		counts := regexp.MustCompile(`another extension.* (\d+) of 200 characters.* up to (\d+) more`).FindStringSubmatch(typed.text("error"))
		if counts == nil {
			t.Fatalf("no cause or count in %s", typed.raw)
		}
		if extra := len(held) - must(strconv.Atoi(counts[1])); extra < 0 || extra > must(strconv.Atoi(counts[2])) {
			t.Errorf("%d characters arrived: %s", len(held), typed.raw)
		}
	}

	p.waitFor(t, menuShown)
	wantIn(t, a.snapshot(), `button "Press"`)
	wantEqual(t, a.do("fill", filling("#user", "名前")).get("result.synthetic"), true)
	wantEqual(t, a.do("type", obj{"text": " More"}).get("result.synthetic"), true)
	wantFieldValue(t, p, "#user", "名前 More")
	clicked := a.do("click", obj{"selector": "button"})
	wantEqual(t, clicked.get("result.synthetic"), true)
	wantIn(t, clicked.text("result.changes"), "Pressed")

	removeMenu()
	wantEqual(t, a.do("type", obj{"selector": "#plain", "text": "back"}).get("result.synthetic"), nil)
	wantEqual(t, p.eval(t, "trusted"), true)

	a.do("fill", filling("#user", "one", "#plain", "two"))
	wantFieldValue(t, p, "#user", "one")
	wantFieldValue(t, p, "#plain", "two")
}
