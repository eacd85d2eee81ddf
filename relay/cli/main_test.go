package cli

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/relayd/relayd/extension"
	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"relayd": func() { os.Exit(Main()) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("RELAYD_HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("RELAYD_SERVER_LISTEN", "127.0.0.1:0")
			env.Setenv("GORACE", "atexit_sleep_ms=0") // or each command idles for a second
			env.Setenv("VERSION", extension.Version)
			env.Setenv("EXTENSION_ID", extension.ID)
			env.Setenv("ESC", "\x1b")
			env.Values[followerKey{}] = &follower{}
			env.Defer(func() { stopLeftDaemon(filepath.Join(env.WorkDir, "home")) })
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "paired": paired, "follow": follow, "followed": followed},
	})
}

// stopLeftDaemon ends one that a command started, which would outlive a script that fails.
func stopLeftDaemon(home string) {
	ctx, cancel := context.WithTimeout(context.Background(), adminTimeout)
	defer cancel()
	if owner, err := client.Find(ctx, home); err == nil {
		_ = owner.Stop(ctx)
	}
}

// exits runs a program and checks its status: exits STATUS PROGRAM ARGS...
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// paired adds a browser to the state of a daemon that is not running: paired NAME
func paired(ts *testscript.TestScript, _ bool, args []string) {
	store, err := pairing.Open(ts.MkAbs("home/state.json"), pairing.Options{})
	ts.Check(err)
	code, _ := store.NewCode()
	nonce := make([]byte, 32)
	proof := hmac.New(sha256.New, []byte(strings.ReplaceAll(code, "-", "")))
	proof.Write(slices.Concat([]byte("relayd-link-v1 browser-proof\x00"), nonce, nonce))
	_, err = store.Pair(args[0], pairing.Exchange{ClientNonce: nonce, ServerNonce: nonce, Proof: proof.Sum(nil)})
	ts.Check(errors.Join(err, store.Close()))
}

func TestExitStatus(t *testing.T) {
	failure := func(code action.Code) error { return fmt.Errorf("step: %w", action.Errorf(code, "%s", code)) }
	for err, want := range map[error]int{
		nil:                             0,
		failure(action.CodeNoMatch):     1,
		failure(action.CodeForbidden):   1,
		failure(action.CodeValidation):  2,
		failure(action.CodeUnavailable): 2,
		errors.New("the disk is full"):  2,
		failure(action.CodeTimeout):     3,
		context.DeadlineExceeded:        3,
	} {
		if got := exitStatus(err); got != want {
			t.Errorf("%v gives %d, want %d", err, got, want)
		}
	}
}
