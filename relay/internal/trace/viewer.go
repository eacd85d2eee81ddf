package trace

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

var (
	//go:embed web/viewer.html
	viewerHTML string
	//go:embed web/viewer.css
	viewerCSS string
	//go:embed web/viewer.js
	viewerJS string
)

// WriteHTML writes the viewer with the trace inside, as one page that can load nothing else.
func (t *Trace) WriteHTML(to io.Writer) error {
	// Marshal escapes "<", so no text can end the element that contains it.
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	policy := fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
		hashSource(viewerJS), hashSource(viewerCSS))
	_, err = strings.NewReplacer(
		"<!-- policy and style -->", `<meta http-equiv="Content-Security-Policy" content="`+policy+`"><style>`+viewerCSS+`</style>`,
		"<!-- trace and script -->", `<script type="application/json" id="trace">`+string(data)+`</script><script type="module">`+viewerJS+`</script>`,
	).WriteString(to, viewerHTML)
	return err
}

// hashSource hashes what the HTML parser will see, which has no carriage returns.
func hashSource(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
