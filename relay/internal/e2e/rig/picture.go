package rig

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	_ "image/jpeg" // screenshots come in both formats
	_ "image/png"

	"github.com/relayd/relayd/relay/internal/relaytest"
)

type Picture struct {
	image.Image
	Scale float64
	Bytes int
}

func (a *Agent) Picture(payload Obj) Picture {
	a.T.Helper()
	r := a.Do("screenshot", payload)
	data := relaytest.Must(base64.StdEncoding.DecodeString(r.Text("result.data")))
	decoded, format, err := image.Decode(bytes.NewReader(data))
	relaytest.Check(a.T, err)
	size := decoded.Bounds().Size()
	WantEqual(a.T, []any{r.Get("result.mime_type"), r.Get("result.width"), r.Get("result.height")}, []any{"image/" + format, size.X, size.Y})
	if size.X > 2000 || size.Y > 2000 {
		a.T.Errorf("the image is %v", size)
	}
	return Picture{decoded, r.Get("result.scale").(float64), len(data)}
}

// ColourAt takes CSS pixels, and rounds each channel to 0 or f.
func (p Picture) ColourAt(x, y float64) string {
	r, g, b, _ := p.At(int(x*p.Scale), int(y*p.Scale)).RGBA()
	return fmt.Sprintf("#%x%x%x", r>>15*15, g>>15*15, b>>15*15)
}
