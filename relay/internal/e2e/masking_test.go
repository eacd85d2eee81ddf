package e2e

import (
	"fmt"
	"image"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay"
	"github.com/relayd/relayd/relay/action"
)

// Every planted secret starts with @, which stands for a text that differs from one page to the next.
const plantedSecrets = `<title>Pay</title><meta name=csrf-token content=@meta><script nonce=@nonce></script>
	<style>input, p { width: 200px } body { width: 700px; margin: auto; height: 1500px }</style>
	<form action=/sent><input id=first type=password name=p value=@password aria-label=First>
	<input type=hidden name=h value=@hidden0123456789><input name=q value=yes aria-label=Query><button id=send>Send</button></form>
	<input autocomplete=cc-number value=@card><input autocomplete=one-time-code value=@otp>
	<input name=cardCvc value=@cvc><label>Expiry <input value=@expiry></label><input placeholder="MM / YY" value=@date>
	<input style="-webkit-text-security: disc" value=@dots><label>Password <input value=@early></label>
	<input value=@eye><button aria-label="Hide password">x</button><input id=swapped type=password value=@swap>
	<input name=postcode value=AB12><input name=promo_code value=SPRING><input name=shipping value=Express>
	<button id=reveal onclick="first.type = 'text'; copy.textContent = 'It is ' + first.value;
		swapped.replaceWith(Object.assign(document.createElement('input'), {value: swapped.value}))">Reveal</button>
	<p id=copy style="height: 20px"></p><div data-id=3 data-auth-token=@attribute data-props='{"csrfToken":"@json"}'>Row</div>
	<a href="/x">Plain</a> <a href="http://ann:@userinfo@@a.test/y?page=2&api_key=@query#access_token=@fragment">Keyed</a>
	<a href="/in?next=%2Fy%3Ftoken%3D@nested">Nested</a><div id=host></div>
	<iframe src="http://c.test:PORT/inner@@SEED"></iframe><input type=password value=@fixed style="position: fixed; right: 0; bottom: 0">
	<input type=password value=@low style="position: absolute; top: 1300px; left: 50%">
	<script>host.attachShadow({mode: "closed"}).innerHTML = '<input class=deep autocomplete=cc-csc value=@shadow>'</script>`

func (s *site) plantSecrets(seed string) string {
	s.serve("/inner"+seed[:1], `<input autocomplete=cc-number value=`+seed+`framed>`)
	return s.page(strings.NewReplacer("@@SEED", seed[:1], "@@", "@", "@", seed).Replace(plantedSecrets))
}

func TestPlantedSecretsReachNoReplyLogOrFile(t *testing.T) {
	t.Parallel()
	const seed = "zq7x"
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	r := newRig(t, withManaged(t), func(o *relay.Options) {
		o.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	})
	s, a := newSite(t), r.agent(t)
	s.serve("/sent", `<a href="`+"?p="+seed+`password&page=2">Next</a>`)
	do := func(name string, payload obj) string {
		t.Helper()
		raw := a.do(name, payload).raw
		if at := strings.Index(raw, seed); at >= 0 {
			t.Errorf("%s %v shows a secret: %.200s", name, payload, raw[max(0, at-100):])
		}
		return raw
	}
	readAll := func() {
		t.Helper()
		do("snapshot", obj{"format": "json"})
		for _, name := range []string{"snapshot", "read_page", "send_page_snapshot", "capture_selection", "list_tabs"} {
			do(name, obj{})
		}
	}
	do("open_tab", obj{"url": s.plantSecrets(seed) + "?session=" + seed + "&id=7"})
	readAll()
	wantIn(t, a.snapshot(), "filled", "AB12", "SPRING", "Express")
	wantIn(t, do("read_page", obj{}), "page=2", "id=7")
	wantIn(t, do("click", obj{"selector": "#reveal"}), "It is [masked]")
	for _, selector := range []string{"#first", "#copy", "[name=h]", "form"} {
		do("query_element", obj{"selector": selector})
		do("capture_selection", obj{"selector": selector})
	}
	do("click", obj{"selector": "#copy", "count": 2})
	readAll()
	do("hover", obj{"selector": ".deep"})
	do("scroll", obj{"selector": "#first"})
	do("fill", obj{"fields": []obj{{"selector": "[name=cardCvc]", "value": seed + "filled"}}})
	do("type", obj{"selector": "#first", "text": seed + "typed"})
	do("press", obj{"key": "ControlOrMeta+a"})
	do("capture_selection", obj{})
	wantIn(t, do("click", obj{"selector": "#send"}), "p=[masked]", "q=yes")
	wantIn(t, strings.Join(s.received("a.test/sent"), ""), "p="+seed)
	readAll()

	wantNotIn(t, string(must(os.ReadFile(log.Name()))), seed)
	r.daemon.Close()
	check(t, filepath.WalkDir(r.options.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(string(must(os.ReadFile(path))), seed) {
			t.Errorf("%s holds a secret", path)
		}
		return err
	}))
}

func TestMaskedValuesCannotBeProbed(t *testing.T) {
	s, a := newSite(t), headlessRig(t).agent(t)
	a.open(s.plantSecrets("zq7x"))
	a.do("click", obj{"selector": "#reveal"})
	for selector, want := range map[string]int{
		`[value^=zq]`: 0, `[VALUE*="Q7" i]`: 0, `form:has([value^="zq"])`: 0, `[v\61lue/**/^=/*"*/'\7a q']`: 0,
		`[*|value^=zq]`: 0, `input[value^="zq`: 0, `:is(?, [value^=zq])`: 0, `.deep[value^=z]`: 0,
		`:nth-child(1 of [value^=zq])`: 0, `[content^=zq]`: 0, `[href*=zq7]`: 0, `[data-auth-token^=z]`: 0,
		`#first:not([value^=zq])`: 1, `#first:not([value^=no])`: 1, `#first[value="[masked]"]`: 1, `.deep[value]`: 1,
		`input[value="yes"]`: 1, `a[href="/x"]`: 1, `[data-id="3"]`: 1, `a[href*="page=2"]`: 1,
	} {
		if got := a.do("query_element", obj{"selector": selector}).get("result.count"); got != float64(want) {
			t.Errorf("%s matches %v, want %d", selector, got, want)
		}
	}
	a.fails(action.CodeNoMatch, "capture_selection", obj{"selector": "[value^=zq]"})
	wantNotIn(t, a.snapshot(obj{"find": "zq7"}), "textbox", "It is")
	a.do("wait", obj{"text_gone": "zq7"})
	wantIn(t, a.do("fill", obj{"fields": []obj{{"selector": "[name=q]", "value": "zq7xpassword"}}}).raw, "zq7xpassword")
}

func TestScreenshotsAreTheSameForDifferentSecrets(t *testing.T) {
	s, a := newSite(t), headlessRig(t).agent(t)
	shots := []obj{{"format": "png"}, {"format": "png", "full_page": true}, {"selector": "form"}}
	var first []picture
	// These digits are equally wide, so the copy in the text takes the same room.
	for _, seed := range []string{"2323", "8080"} {
		a.open(s.plantSecrets(seed))
		a.do("click", obj{"selector": "#reveal"})
		a.do("click", obj{"x": 1, "y": 1})
		for i, shot := range shots {
			got := a.picture(shot)
			if len(first) < len(shots) {
				first = append(first, got)
			} else if at, differs := firstDifferingPixel(first[i], got); differs {
				t.Errorf("%v differs at %v", shot, at)
			}
		}
	}
}

func firstDifferingPixel(a, b image.Image) (image.Point, bool) {
	for y := range a.Bounds().Dy() {
		for x := range a.Bounds().Dx() {
			if a.At(x, y) != b.At(x, y) {
				return image.Pt(x, y), true
			}
		}
	}
	return image.Point{}, a.Bounds() != b.Bounds()
}

func TestALoadedFrameOffTheListIsWithheldAndCovered(t *testing.T) {
	r, s := headlessRig(t), newSite(t)
	s.serve("/bank", `<body style="margin:0; background:#f00"><input autofocus aria-label=Balance style="width:90px; height:90px; background:#f00">`)
	const bank = `<iframe src="http://c.test:PORT/bank" style="border:0; width:100px; height:100px; display:block"></iframe>`
	s.serve("/middle", `<body style="margin:0; background:#0f0">`+bank)
	address := s.page(`<body style="margin:0; height:3000px">` + bank + `<iframe src=/middle style="border:0; height:100px; display:block"></iframe>
		<div id=host inert></div><div id=low style="margin-top:1500px">` + bank + `</div>
		<script>host.attachShadow({mode: "closed"}).innerHTML = '` + bank + `'</script>`)
	a := r.agent(t)
	a.open(address)
	ref := a.target("Balance")
	a.do("click", ref)
	wantEqual(t, a.picture(nil).colourAt(50, 250), "#f00")

	allow := func(list string) {
		popup := r.openPopup(t)
		defer popup.close(t)
		popup.saveAllowlist(t, list)
	}
	allow("http://a.test:*")
	defer allow(testAllowlist)
	wantIn(t, a.snapshot(), "withheld")
	wantNotIn(t, a.snapshot()+a.do("read_page").raw, "Balance")
	a.fails(action.CodeBlocked, "click", ref)
	a.fails(action.CodeBlocked, "click", obj{"x": 50, "y": 50})
	a.fails(action.CodeBlocked, "type", obj{"text": "1"})
	a.fails(action.CodeBlocked, "press", obj{"key": "1"})
	view, full := a.picture(nil), a.picture(obj{"full_page": true})
	wantEqual(t, fmt.Sprint(view.colourAt(50, 50), view.colourAt(50, 150), view.colourAt(50, 250), view.colourAt(200, 150)), "#000#000#000#0f0")
	middle := a.picture(obj{"selector": "[src='/middle']"})
	wantEqual(t, middle.colourAt(50, 50)+middle.colourAt(200, 5)+middle.colourAt(200, 95), "#000#0f0#0f0")
	wantEqual(t, full.colourAt(50, 1850)+a.picture(obj{"selector": "#low"}).colourAt(50, 50), "#000#000")
}

func TestClipboardKeysAreRefused(t *testing.T) {
	a := headlessRig(t).agent(t)
	a.open(newSite(t).page(`<input value=text>`))
	a.do("click", obj{"selector": "input"})
	for _, key := range []string{"Control+v", "Control+Shift+V", "Shift+Insert", "Meta+c", "Control+x", "Control+Insert", "Shift+Delete"} {
		a.fails(action.CodeForbidden, "press", obj{"key": key})
	}
	a.do("press", obj{"key": "Control", "phase": "down"})
	for _, key := range []string{"v", "c", "x"} {
		a.fails(action.CodeForbidden, "press", obj{"key": key})
	}
	a.do("press", obj{"key": "Control", "phase": "up"})
	wantEqual(t, a.do("query_element", obj{"selector": "input"}).text("result.value"), "text")
}
