package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/relayd/relayd/relay"
	"github.com/relayd/relayd/relay/cli/internal/terminal"
	"github.com/relayd/relayd/relay/client"
)

func TestSetupRenewsOnlyAnExpiredCode(t *testing.T) {
	home := t.TempDir()
	daemon, err := relay.Start(t.Context(), relay.Options{Home: home, Listen: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	defer daemon.Close()
	owner, err := client.Find(t.Context(), home)
	if err != nil {
		t.Fatal(err)
	}
	var said strings.Builder
	s := &setup{guide: terminal.New(&said)}
	liveCode := func() string {
		if err := s.renewExpiredCode(t.Context(), owner); err != nil {
			t.Fatal(err)
		}
		return s.Code.Code
	}
	first, second := liveCode(), liveCode()
	s.Code.ExpiresAtUnixMS = time.Now().UnixMilli()
	third := liveCode()
	_, renewal, _ := strings.Cut(said.String(), "has expired")
	if first != second || third == first || !strings.Contains(renewal, third) {
		t.Errorf("got the codes %s, %s and %s, with:\n%s", first, second, third, &said)
	}
}
