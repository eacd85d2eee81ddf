package entrances

import (
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

// This stands in for a container: the client has a forwarded port and a key, and touches no file.
func TestAClientBehindAForwarderMovesFilesAsBytes(t *testing.T) {
	r, s := Headless(t), NewSite(t)
	key := r.Agent(t, action.TokenRequest{Key: true}).RelayToken
	a := &Agent{T: t, URL: NewLinkForwarder(t, r.Options.Listen).URL(), Tokens: action.Tokens{RelayToken: key}}

	export := make([]byte, 100_000)
	_, _ = rand.Read(export)
	s.HandleFunc("/export.bin", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", "attachment")
		_, _ = w.Write(export)
	})
	// Pages can hash only on a secure origin.
	a.Open(strings.Replace(s.Page(UploadPage+`<a href=/export.bin>Export</a>`), "a.test", "localhost", 1))

	file, report := RandomUpload("scan.png", 100_000)
	a.Do("upload", Obj{"ref": RefIn(t, a.Snapshot(), `button "Choose"`), "files": []Obj{file}})
	a.Do("wait", Obj{"text": report})

	id := a.Do("click", a.Target(`link "Export"`)).Text("result.download.id")
	if id == "" {
		id = a.AwaitEvent("download").Text("download.id")
	}
	WantEqual(t, sha256.Sum256(a.Downloaded(id)), sha256.Sum256(export))

	(&Agent{T: t, URL: a.URL}).Fails(action.CodeUnauthorized, "snapshot")
	for host, status := range map[string]int{"localhost": http.StatusOK, "host.docker.internal:7142": http.StatusForbidden} {
		request := Must(http.NewRequest(http.MethodPost, a.URL+action.Route+"/actions", strings.NewReader(`{"action": "list_tabs"}`)))
		request.Host = host
		request.Header.Set("Authorization", "Bearer "+key)
		response, err := http.DefaultClient.Do(request)
		Check(t, err)
		Check(t, response.Body.Close())
		WantEqual(t, response.StatusCode, status)
	}
}
