package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	_ "image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/relayd/relayd/relay/action"
)

const tallPage = `<body style="margin:0; height:20000px">
	<div id="red" style="position:absolute; left:100px; top:50px; width:200px; height:100px; background:#f00"></div>
	<div id="blue" style="position:absolute; left:40px; top:19000px; width:300px; height:600px; background:#00f"></div>`

type picture struct {
	image.Image
	scale float64
	bytes int
}

func (a *agent) picture(payload obj) picture {
	a.t.Helper()
	r := a.do("screenshot", payload)
	data := must(base64.StdEncoding.DecodeString(r.text("result.data")))
	decoded, format, err := image.Decode(bytes.NewReader(data))
	check(a.t, err)
	size := decoded.Bounds().Size()
	wantEqual(a.t, []any{r.get("result.mime_type"), r.get("result.width"), r.get("result.height")}, []any{"image/" + format, size.X, size.Y})
	if size.X > 2000 || size.Y > 2000 {
		a.t.Errorf("the image is %v", size)
	}
	return picture{decoded, r.get("result.scale").(float64), len(data)}
}

// colourAt takes CSS pixels, and rounds each channel to 0 or f.
func (p picture) colourAt(x, y float64) string {
	r, g, b, _ := p.At(int(x*p.scale), int(y*p.scale)).RGBA()
	return fmt.Sprintf("#%x%x%x", r>>15*15, g>>15*15, b>>15*15)
}

func checkTallPage(t *testing.T, a *agent) {
	t.Helper()
	view := a.picture(nil)
	wantEqual(t, view.scale, 1)
	wantEqual(t, []string{view.colourAt(96, 100), view.colourAt(104, 54), view.colourAt(296, 146), view.colourAt(304, 100)}, "[#fff #f00 #f00 #fff]")

	element := a.picture(obj{"selector": "#blue", "format": "png"})
	wantEqual(t, element.Bounds().Size(), image.Pt(300, 600))
	wantEqual(t, element.colourAt(3, 3)+element.colourAt(296, 596), "#00f#00f")

	full := a.picture(obj{"full_page": true})
	wantEqual(t, full.colourAt(200, 100)+full.colourAt(200, 10000)+full.colourAt(200, 19300), "#f00#fff#00f")
	tile := a.picture(obj{"full_page": true, "tile": 10})
	wantEqual(t, fmt.Sprint(tile.scale, tile.colourAt(200, 990), tile.colourAt(200, 1010)), "1#fff#00f")
}

func TestScreenshots(t *testing.T) {
	inBothModes(t, func(t *testing.T, r *rig) {
		a := r.agent(t)
		a.open(newSite(t).page(tallPage))
		checkTallPage(t, a)
		a.fails(action.CodeValidation, "screenshot", obj{"full_page": true, "tile": 11})
		a.fails(action.CodeNoMatch, "screenshot", obj{"selector": "#none"})
	})
}

func TestScreenshotsAtAnotherPixelRatioAndZoom(t *testing.T) {
	t.Parallel()
	r := newPairedRig(t, browserOptions{args: []string{"--force-device-scale-factor=2"}})
	a, url := r.agent(t), newSite(t).page(tallPage)
	a.open(url)
	checkTallPage(t, a)
	r.openPopup(t).eval(t, fmt.Sprintf(`chrome.tabs.query({}).then(tabs => chrome.tabs.setZoom(tabs.find(tab => tab.url === %q).id, 1.5))`, url))
	r.find(t, url).waitFor(t, "devicePixelRatio === 3")
	checkTallPage(t, a)
}

func TestAScreenshotShrinksToItsByteCap(t *testing.T) {
	a := headlessRig(t).agent(t)
	a.open(newSite(t).page(`<canvas id="c" width="1200" height="600"></canvas><script>
		const noise = new ImageData(1200, 600);
		noise.data.forEach((_, i) => noise.data[i] = Math.random() * 256);
		c.getContext("2d").putImageData(noise, 0, 0)</script>`))
	for _, format := range []string{"jpeg", "png"} {
		if small := a.picture(obj{"format": format, "max_bytes": 20000}); small.bytes > 20000 || small.scale >= 1 {
			t.Errorf("%s: %d bytes at scale %v", format, small.bytes, small.scale)
		}
	}
}

func TestScreenshotsByRefAndWithRefsDrawn(t *testing.T) {
	s := newSite(t)
	const style = `<style>button, iframe { position:absolute; border:0; width:120px; height:60px; left:40px; top:40px }</style>`
	s.serve("/inner", style+`<button aria-label="Framed" style="background:#0f0"></button>`)
	a, _ := lookAt(t, s.page(style+`<button aria-label="Near" style="background:#00f"></button>
		<iframe src="http://c.test:PORT/inner" style="left:300px; width:300px; height:200px"></iframe>
		<button aria-label="Far" style="top:3000px; background:#f00"></button>`))
	text := a.look(nil)
	plain, marked := a.picture(obj{"format": "png"}), a.picture(obj{"format": "png", "annotate": true})
	wantEqual(t, plain.colourAt(41, 28)+plain.colourAt(341, 68), "#fff#fff")
	wantEqual(t, marked.colourAt(41, 28)+marked.colourAt(341, 68), "#f00#f00")
	if dir := os.Getenv("RELAYD_SCREENSHOTS"); dir != "" {
		var file bytes.Buffer
		check(t, png.Encode(&file, marked))
		check(t, os.WriteFile(filepath.Join(dir, "annotated.png"), file.Bytes(), 0o600))
	}
	for name, colour := range map[string]string{"Near": "#00f", "Framed": "#0f0", "Far": "#f00"} {
		shot := a.picture(obj{"ref": refIn(t, text, name), "format": "png"})
		wantEqual(t, []any{shot.Bounds().Size(), shot.colourAt(3, 3), shot.colourAt(116, 56)}, []any{image.Pt(120, 60), colour, colour})
	}
}
