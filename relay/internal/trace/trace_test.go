package trace

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
)

func read(file []byte) (*Trace, error) { return Read(bytes.NewReader(file), int64(len(file))) }

func TestVersion1Opens(t *testing.T) {
	file, _ := os.ReadFile("testdata/v1.zip")
	whole, err := read(file)
	if err != nil {
		t.Fatal(err)
	}
	step := whole.Steps[0]
	if whole.Manifest.Dropped != 2 || step.DurationMS != 42 || step.Console[0].Text != "bought" || step.Network[0].Status != 200 || len(step.Screenshot) != 4 {
		t.Errorf("got %+v", whole)
	}
	var page strings.Builder
	if err := whole.WriteHTML(&page); err != nil || strings.Contains(page.String(), "<b>Shop") || !strings.Contains(page.String(), "Shop") {
		t.Errorf("the title is not there as text (%v)", err)
	}
}

func zipOf(namesAndContents ...string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for i := 0; i < len(namesAndContents); i += 2 {
		entry, _ := archive.Create(namesAndContents[i])
		_, _ = entry.Write([]byte(namesAndContents[i+1]))
	}
	_ = archive.Close()
	return file.Bytes()
}

func TestBadFilesAreRefused(t *testing.T) {
	const oneStep = `{"format":"relayd-trace","version":1,"steps":1}`
	good := zipOf("steps/0001.json", `{"action":"click"}`, manifestName, oneStep)
	flipped := bytes.Clone(good)
	flipped[50] ^= 0xff
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"empty":       {nil, "not a relayd trace"},
		"cut short":   {good[:len(good)/2], "cut short"},
		"foreign":     {zipOf("trace.trace", "{}"), "not a relayd trace"},
		"later":       {zipOf(manifestName, `{"format":"relayd-trace","version":2,"steps":[]}`), "upgrade relayd"},
		"lost step":   {zipOf(manifestName, oneStep), "damaged at steps/0001.json"},
		"flipped bit": {flipped, "damaged at steps/0001.json"},
		"bomb":        {zipOf(manifestName, oneStep, "steps/0001.json", strings.Repeat(" ", MaxBytes+1)), "more than a trace may"},
	} {
		if _, err := read(c.file); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestPastTheLimitTheZipStaysValid(t *testing.T) {
	var file bytes.Buffer
	w := NewWriter(&file, "id", "session", 2500)
	for _, size := range []int{1000, 1000, 1000, 0} {
		w.Add(Step{Action: "click"}, make([]byte, size))
	}
	if _, err := w.Close("stop"); err != nil {
		t.Fatal(err)
	}
	if whole, err := read(file.Bytes()); err != nil || len(whole.Steps) != 2 || whole.Manifest.Dropped != 2 {
		t.Errorf("got %+v, %v", whole, err)
	}
}

func TestMasking(t *testing.T) {
	var m masker
	// In each step, "SECRET" must go and "kept" must stay. The last one has copies.
	for _, text := range []string{
		`{"action":"fill","outcome":"ok","request":{"fields":[{"value":"kept"},{"value":"SECRET &1"}]},"result":{"fields":[{"value":"kept"},{"masked":true}]}}`,
		`{"action":"fill","outcome":"no_match","error":"kept: no SECRET-2","request":{"fields":[{"values":["SECRET-2"]}]}}`,
		`{"action":"type","outcome":"ok","request":{"ref":"kept","text":"ada\tSECRET"},"result":{"fields":[{"value":"ada"}]}}`,
		`{"action":"press","request":{"key":"SECRET","phase":"kept"}}`,
		`{"action":"clipboard","tab_id":"kept","request":{"op":"set","text":"SECRET"},"result":{"text":"SECRET"}}`,
		`{"action":"click","result":{"copied":"SECRET","note":"kept"}}`,
		`{"action":"dialog","request":{"text":"SECRET"},"error":"kept"}`,
		`{"action":"navigate","request":{"url":"https://u:SECRET@kept.test/?code=SECRET#token=SECRET"}}`,
		`{"action":"upload","request":{"files":[{"name":"kept","data":"SECRET"}]}}`,
		`{"action":"download","result":{"name":"kept","data":"SECRET"}}`,
		`{"action":"evaluate","outcome":"script_error","error":"SECRET","request":{"expression":"SECRET","ref":"kept"},"result":{"value":"SECRET"}}`,
		`{"action":"cookies","request":{"op":"kept"},"result":{"cookies":[{"name":"a","value":"SECRET-3"}]}}`,
		`{"action":"storage","request":{"op":"kept","entries":{"a":"SECRET-4"}}}`,
		`{"action":"set_headers","request":{"domain":"kept","headers":{"a":"SECRET-5"}},"result":{"headers":{"a":"SECRET-5"}}}`,
		`{"action":"save_state","request":{"origin":"kept"},"result":{"state":{"a":"SECRET"}}}`,
		`{"action":"batch","error":"kept","request":{"steps":[{"type":{"text":"SECRET"}}]}}`,
		`{"action":"fill","outcome":"validation_error","tab_id":"kept","error":"SECRET"}`,
		`{"action":"click","console":[{"text":"kept SECRET &1 SECRET-3 SECRET-4 SECRET-5"}],"network":[{"url":"/?p=SECRET+%261"}]}`,
	} {
		var step Step
		if err := json.Unmarshal([]byte(text), &step); err != nil {
			t.Fatal(err)
		}
		if masked, _ := json.Marshal(m.mask(step)); bytes.Contains(masked, []byte("SECRET")) || !bytes.Contains(masked, []byte("kept")) {
			t.Errorf("got %s", masked)
		}
	}
}
