package relay

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/relaytest"
)

func savedFile(t *testing.T, size int) (path string, content []byte) {
	path, content = filepath.Join(t.TempDir(), "private-name"), make([]byte, size)
	_, _ = rand.Read(content)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path, content
}

func savedAnswer(path string, size int) string {
	return fmt.Sprintf(`{"result":{"name":"a.bin","mime_type":"application/octet-stream","bytes":%d,"path":%q}}`, size, path)
}

func TestDownloadComesInChunks(t *testing.T) {
	r := start(t, Options{})
	fake, token := r.pair(), r.session(`{}`).RelayToken
	for size, wantChunks := range map[int]int{0: 1, 4 << 20: 1, 4<<20 + 1: 2} {
		path, content := savedFile(t, size)
		var joined []byte
		for chunks := 1; ; chunks++ {
			_, got := fake.roundTrip(token, ask("download", fmt.Sprintf(`{"id":"d1","offset":%d}`, len(joined))), savedAnswer(path, size))
			result := resultOf[action.DownloadResult](got)
			joined = append(joined, result.Data...)
			if bytes.Contains(got.body, []byte("private-name")) || result.Bytes != int64(size) || result.Name != "a.bin" {
				t.Fatalf("got %.200s", got.body)
			}
			if result.NextOffset != int64(len(joined)) || size == 0 {
				if result.NextOffset != 0 || chunks != wantChunks || !bytes.Equal(joined, content) {
					t.Errorf("%d bytes came as %d in %d chunks", size, len(joined), chunks)
				}
				break
			}
		}
	}
}

func TestDownloadReadsOnlyTheFileThatWasSaved(t *testing.T) {
	r := start(t, Options{})
	fake, token := r.pair(), r.session(`{}`).RelayToken
	path, _ := savedFile(t, 5)
	folder := filepath.Dir(path)
	t.Chdir(folder)
	answers := []string{
		savedAnswer(path, 4), savedAnswer(path, 6), savedAnswer(path+".gone", 5), savedAnswer("private-name", 5),
		savedAnswer(folder, int(relaytest.Must(os.Stat(folder)).Size())),
	}
	if os.Symlink(path, path+".link") == nil {
		answers = append(answers, savedAnswer(path+".link", 5), savedAnswer(path+".link", len(path)))
	}
	for _, answer := range answers {
		_, got := fake.roundTrip(token, ask("download", `{"id":"d1"}`), answer)
		if got.failed("no_match"); bytes.Contains(got.body, []byte("private-name")) {
			t.Errorf("%s shows the path", got.body)
		}
	}
	_, got := fake.roundTrip(token, ask("download", `{"id":"d1","offset":6}`), savedAnswer(path, 5))
	got.refused("validation_error", "has 5 bytes")
}
