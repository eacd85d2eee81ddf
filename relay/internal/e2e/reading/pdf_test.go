package reading

import (
	"encoding/base64"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	"github.com/relayd/relayd/relay/internal/relaytest"
)

func TestAPDFIsNamedReadAndSaved(t *testing.T) {
	t.Parallel()
	long := strings.TrimSpace(strings.Repeat("word ", 60))
	file := relaytest.PDF("", "1 0 0 rg 0 0 612 792 re f "+relaytest.PDFText(long),
		relaytest.PDFText("See https://c.test/?token=abcdef0123456789"), "0 0 1 rg 0 0 612 792 re f")
	s := NewSite(t)
	var requests atomic.Int32
	s.HandleFunc("/report.pdf", func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if _, err := r.Cookie("reader"); err != nil {
			http.Error(w, "Sign in", http.StatusForbidden)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		_, _ = w.Write(file)
	})
	start := s.Page(`<script>document.cookie = "reader=1"</script><a href=/report.pdf>Report</a><form method=post action=/report.pdf><button>Order</button></form>`)
	a := Headless(t).Agent(t)
	a.Open(start)
	wantFile := func(payload Obj) {
		t.Helper()
		WantEqual(t, a.Do("pdf", payload).Text("result.data"), base64.StdEncoding.EncodeToString(file))
	}

	WantEqual(t, a.Do("click", Obj{"selector": "a"}, longTimeout).Get("result.navigation.pdf"), true)
	WantIn(t, a.Snapshot(), `pdf "report.pdf"`)
	var text string
	var last Reply
	for cursor := ""; text == "" || cursor != ""; cursor = last.Text("result.cursor") {
		last = a.Do("read_page", Obj{"max_bytes": 256, "cursor": cursor}, longTimeout)
		text += last.Text("result.markdown")
	}
	WantInSequence(t, text, "## Page 1 of 3\n\n"+long+"\n\n## Page 2 of 3\n\nSee https://c.test/?token=", "## Page 3 of 3\n\n(This page has no text.")
	WantNotIn(t, text, "abcdef0123456789")
	WantEqual(t, last.Get("result.partial"), true)
	wantFile(Obj{})
	a.Fails(action.CodeValidation, "pdf", Obj{"max_bytes": 100})
	shows := func(colour string) func() bool {
		return func() bool {
			picture := a.Picture(Obj{})
			size := picture.Bounds().Size()
			return picture.ColourAt(float64(size.X)*0.6/picture.Scale, float64(size.Y)*0.7/picture.Scale) == colour
		}
	}
	relaytest.Eventually(t, "the first page shows", shows("#f00"))
	a.Do("scroll", Obj{"dy": 9000})
	relaytest.Eventually(t, "the last page shows", shows("#00f"))
	a.Fails(action.CodeUnsupportedPage, "click", Obj{"x": 300, "y": 300})

	for _, element := range []string{`<embed src=/report.pdf>`, `<iframe src=/report.pdf></iframe>`} {
		a.Do("navigate", Obj{"url": s.Page("<h1>Files</h1>" + element)}, longTimeout)
		relaytest.Eventually(t, "the PDF is named", func() bool { return strings.Contains(a.Snapshot(), `pdf "report.pdf"`) })
		WantIn(t, a.Do("read_page").Text("result.markdown"), "# Files", "(A PDF is embedded here.)")
		wantFile(a.Target(`pdf "report.pdf"`))
	}
	WantIn(t, a.Do("read_page", a.Target(`pdf "report.pdf"`), longTimeout).Text("result.markdown"), long)

	a.Do("navigate", Obj{"url": start})
	a.Do("click", Obj{"selector": "button"}, longTimeout)
	before := requests.Load()
	WantIn(t, a.Fails(action.CodeUnsupportedPage, "pdf").Raw, "answer to a form")
	a.Fails(action.CodeUnsupportedPage, "read_page")
	WantEqual(t, requests.Load(), before)
}
