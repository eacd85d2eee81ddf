package cli

import (
	"bufio"
	"context"
	"os/exec"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

type (
	followerKey struct{}
	follower    struct{ lines *bufio.Scanner }
)

// follow starts `relayd audit --follow`, until the script ends: follow FLAGS...
func follow(ts *testscript.TestScript, _ bool, args []string) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	command := exec.CommandContext(ctx, "relayd", append([]string{"audit", "--follow"}, args...)...)
	command.Env = append(command.Environ(), "RELAYD_HOME="+ts.Getenv("RELAYD_HOME"))
	ts.Defer(func() {
		cancel()
		_ = command.Wait()
	})
	output, err := command.StdoutPipe()
	ts.Check(err)
	ts.Check(command.Start())
	ts.Value(followerKey{}).(*follower).lines = bufio.NewScanner(output)
}

// followed waits for the follower to print a further line with the text: followed TEXT
func followed(ts *testscript.TestScript, _ bool, args []string) {
	for lines := ts.Value(followerKey{}).(*follower).lines; lines.Scan(); {
		if strings.Contains(lines.Text(), args[0]) {
			return
		}
	}
	ts.Fatalf("the follower ended without printing %s", args[0])
}
