package reading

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
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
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

func plantSecrets(s *Site, seed string) string {
	s.Serve("/inner"+seed[:1], `<input autocomplete=cc-number value=`+seed+`framed>`)
	return s.Page(strings.NewReplacer("@@SEED", seed[:1], "@@", "@", "@", seed).Replace(plantedSecrets))
}

func TestPlantedSecretsReachNoReplyLogOrFile(t *testing.T) {
	t.Parallel()
	const seed = "zq7x"
	log := Must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	r := NewRig(t, WithManaged(t), func(o *relay.Options) {
		o.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	})
	s, a := NewSite(t), r.Agent(t)
	s.Serve("/sent", `<a href="`+"?p="+seed+`password&page=2">Next</a>`)
	do := func(name string, payload Obj) string {
		t.Helper()
		raw := a.Do(name, payload).Raw
		if at := strings.Index(raw, seed); at >= 0 {
			t.Errorf("%s %v shows a secret: %.200s", name, payload, raw[max(0, at-100):])
		}
		return raw
	}
	readAll := func() {
		t.Helper()
		do("snapshot", Obj{"format": "json"})
		for _, name := range []string{"snapshot", "read_page", "send_page_snapshot", "capture_selection", "list_tabs"} {
			do(name, Obj{})
		}
	}
	do("open_tab", Obj{"url": plantSecrets(s, seed) + "?session=" + seed + "&id=7"})
	readAll()
	WantIn(t, a.Snapshot(), "filled", "AB12", "SPRING", "Express")
	WantIn(t, do("read_page", Obj{}), "page=2", "id=7")
	WantIn(t, do("click", Obj{"selector": "#reveal"}), "It is [masked]")
	for _, selector := range []string{"#first", "#copy", "[name=h]", "form"} {
		do("query_element", Obj{"selector": selector})
		do("capture_selection", Obj{"selector": selector})
	}
	do("click", Obj{"selector": "#copy", "count": 2})
	readAll()
	do("hover", Obj{"selector": ".deep"})
	do("scroll", Obj{"selector": "#first"})
	do("fill", Obj{"fields": []Obj{{"selector": "[name=cardCvc]", "value": seed + "filled"}}})
	do("type", Obj{"selector": "#first", "text": seed + "typed"})
	do("press", Obj{"key": "ControlOrMeta+a"})
	do("capture_selection", Obj{})
	WantIn(t, do("click", Obj{"selector": "#send"}), "p=[masked]", "q=yes")
	WantIn(t, strings.Join(s.Received("a.test/sent"), ""), "p="+seed)
	readAll()

	WantNotIn(t, string(Must(os.ReadFile(log.Name()))), seed)
	r.Daemon.Close()
	Check(t, filepath.WalkDir(r.Options.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(string(Must(os.ReadFile(path))), seed) {
			t.Errorf("%s contains a secret", path)
		}
		return err
	}))
}

func TestMaskedValuesCannotBeProbed(t *testing.T) {
	t.Parallel()
	s, a := NewSite(t), Headless(t).Agent(t)
	a.Open(plantSecrets(s, "zq7x"))
	a.Do("click", Obj{"selector": "#reveal"})
	for selector, want := range map[string]int{
		`[value^=zq]`: 0, `[VALUE*="Q7" i]`: 0, `form:has([value^="zq"])`: 0, `[v\61lue/**/^=/*"*/'\7a q']`: 0,
		`[*|value^=zq]`: 0, `input[value^="zq`: 0, `:is(?, [value^=zq])`: 0, `.deep[value^=z]`: 0,
		`:nth-child(1 of [value^=zq])`: 0, `[content^=zq]`: 0, `[href*=zq7]`: 0, `[data-auth-token^=z]`: 0,
		`#first:not([value^=zq])`: 1, `#first:not([value^=no])`: 1, `#first[value="[masked]"]`: 1, `.deep[value]`: 1,
		`input[value="yes"]`: 1, `a[href="/x"]`: 1, `[data-id="3"]`: 1, `a[href*="page=2"]`: 1,
	} {
		if got := a.Do("query_element", Obj{"selector": selector}).Get("result.count"); got != float64(want) {
			t.Errorf("%s matches %v, want %d", selector, got, want)
		}
	}
	a.Fails(action.CodeNoMatch, "capture_selection", Obj{"selector": "[value^=zq]"})
	WantNotIn(t, a.Snapshot(Obj{"find": "zq7"}), "textbox", "It is")
	a.Do("wait", Obj{"text_gone": "zq7"})
	WantIn(t, a.Do("fill", Obj{"fields": []Obj{{"selector": "[name=q]", "value": "zq7xpassword"}}}).Raw, "zq7xpassword")
}

func TestScreenshotsAreTheSameForDifferentSecrets(t *testing.T) {
	t.Parallel()
	s, a := NewSite(t), Headless(t).Agent(t)
	shots := []Obj{{"format": "png"}, {"format": "png", "full_page": true}, {"selector": "form"}}
	var first []Picture
	// These digits are equally wide, so the copy in the text takes the same room.
	for _, seed := range []string{"2323", "8080"} {
		a.Open(plantSecrets(s, seed))
		a.Do("click", Obj{"selector": "#reveal"})
		a.Do("click", Obj{"x": 1, "y": 1})
		for i, shot := range shots {
			got := a.Picture(shot)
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
	r, s := Headless(t), NewSite(t)
	s.Serve("/bank", `<body style="margin:0; background:#f00"><input autofocus aria-label=Balance style="width:90px; height:90px; background:#f00">`)
	const bank = `<iframe src="http://c.test:PORT/bank" style="border:0; width:100px; height:100px; display:block"></iframe>`
	s.Serve("/middle", `<body style="margin:0; background:#0f0">`+bank)
	address := s.Page(`<body style="margin:0; height:3000px">` + bank + `<iframe src=/middle style="border:0; height:100px; display:block"></iframe>
		<div id=host inert></div><div id=low style="margin-top:1500px">` + bank + `</div>
		<script>host.attachShadow({mode: "closed"}).innerHTML = '` + bank + `'</script>`)
	a := r.Agent(t)
	a.Open(address)
	ref := a.Target("Balance")
	a.Do("click", ref)
	WantEqual(t, a.Picture(nil).ColourAt(50, 250), "#f00")

	allow := func(list string) {
		popup := r.OpenPopup(t)
		defer popup.Close(t)
		popup.SaveAllowlist(t, list)
	}
	allow("http://a.test:*")
	defer allow(Allowlist)
	WantIn(t, a.Snapshot(), "withheld")
	WantNotIn(t, a.Snapshot()+a.Do("read_page").Raw, "Balance")
	a.Fails(action.CodeBlocked, "click", ref)
	a.Fails(action.CodeBlocked, "click", Obj{"x": 50, "y": 50})
	a.Fails(action.CodeBlocked, "type", Obj{"text": "1"})
	a.Fails(action.CodeBlocked, "press", Obj{"key": "1"})
	view, full := a.Picture(nil), a.Picture(Obj{"full_page": true})
	WantEqual(t, fmt.Sprint(view.ColourAt(50, 50), view.ColourAt(50, 150), view.ColourAt(50, 250), view.ColourAt(200, 150)), "#000#000#000#0f0")
	middle := a.Picture(Obj{"selector": "[src='/middle']"})
	WantEqual(t, middle.ColourAt(50, 50)+middle.ColourAt(200, 5)+middle.ColourAt(200, 95), "#000#0f0#0f0")
	WantEqual(t, full.ColourAt(50, 1850)+a.Picture(Obj{"selector": "#low"}).ColourAt(50, 50), "#000#000")
}
