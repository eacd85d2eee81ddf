package pairing

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

func fixture(name string) string { return string(must(os.ReadFile(filepath.Join("testdata", name)))) }

func (r *rig) restartWith(state string) {
	r.t.Helper()
	succeeds(r.t, os.WriteFile(r.file, []byte(state), 0o600))
	r.restart()
}

func TestVersion1StateAndItsTokensStillWork(t *testing.T) {
	var credentials struct {
		Access, Refresh, Key, Owner, Extension, DaemonProof string
		Secret                                              []byte
	}
	succeeds(t, json.Unmarshal([]byte(fixture("credentials-v1.json")), &credentials))
	state := fixture("state-v1.json")
	for _, text := range []string{state, "\uFEFF" + strings.ReplaceAll(state, "\n", "\r\n")} {
		r := newRig(t)
		r.restartWith(text)
		want := Grant{
			Name: "Research", Scopes: []string{"read", "navigate"}, Allow: []string{"https://example.com"},
			Strict: true, Browser: "work", ExtensionID: "abc",
		}
		same(t, "grant", reflect.DeepEqual(r.accepts(credentials.Access).Grant, want), true)
		same(t, "lasting", r.accepts(credentials.Key).Lasting, true)
		succeeds(t, errOf(r.Refresh(credentials.Refresh)))
		succeeds(t, r.AuthenticateOwner(credentials.Owner))
		same(t, "browser", r.connect(extension{token: credentials.Extension, secret: credentials.Secret}).name, "work")
		same(t, "ever paired", r.EverPaired(), true)
		same(t, "daemon proof", r.ProveDaemon("nonce", "127.0.0.1:7142"), credentials.DaemonProof)
	}
}

func TestUnreadableStateIsExplainedAndLeftAlone(t *testing.T) {
	good := fixture("state-v1.json")
	edit := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	for name, c := range map[string]struct{ text, cause string }{
		"empty":         {"", "empty"},
		"blank":         {" \n", "empty"},
		"zeroes":        {"\x00\x00\x00", "damaged"},
		"cut short":     {good[:len(good)/2], "damaged"},
		"written twice": {good + good, "damaged"},
		"null":          {"null", "no format version"},
		"a list":        {"[]", "damaged"},
		"newer":         {`{"version": 3, "secret": {}}`, "upgrade relayd"},
		"no secret":     {`{"version": 1}`, "secret"},
		"unknown field": {edit(`"sessions"`, `"sesions"`), "sesions"},
		"null session":  {edit(`"sessions": [`, `"sessions": [null,`), "session 1"},
		"null owner":    {edit(`"owners": [`, `"owners": [null,`), "owner token 1"},
		"repeated id":   {edit(`"id": "research"`, `"id": "cli"`), "session 2"},
		"bad secret":    {edit(`"next": "`, `"next": "AAAA`), "browser 1"},
		"bad chain":     {edit(`"ttl_ms": 300000`, `"ttl_ms": 0`), "session 2"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "state.json")
			succeeds(t, os.WriteFile(path, []byte(c.text), 0o600))
			for _, err := range []error{errOf(Open(path, Options{})), errOf(ReadOwner(path))} {
				mentions(t, err, path, "pair again")
				if !strings.Contains(strings.ReplaceAll(err.Error(), path, ""), c.cause) {
					t.Fatalf("%q does not say %q", err, c.cause)
				}
			}
			same(t, "file", string(must(os.ReadFile(path))), c.text)
		})
	}
}

func TestOpenRefusesBadArguments(t *testing.T) {
	dir := t.TempDir()
	mentions(t, errOf(Open(dir, Options{})), "cannot read", dir)
	fails(t, errOf(Open(filepath.Join(dir, "state.json"), Options{MaxTTL: -1})), ErrInvalid)
	same(t, "files made", len(must(os.ReadDir(dir))), 0)
}

func TestStateIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	r := newRig(t)
	mode := func(path string) os.FileMode { return must(os.Stat(path)).Mode().Perm() }
	same(t, "folder", mode(filepath.Dir(r.file)), 0o700)
	same(t, "new file", mode(r.file), 0o600)
	for _, step := range []func(){r.restart, func() { r.mint("", Grant{}) }} {
		succeeds(t, os.Chmod(r.file, 0o644))
		step()
		same(t, "loosened file", mode(r.file), 0o600)
	}
	same(t, "files", len(must(os.ReadDir(filepath.Dir(r.file)))), 1)
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	r := newRig(t)
	tokens, x, code := r.mint("a", Grant{}), r.pair(""), r.newCodeSecret()
	pending := r.connect(x)
	sessions, changes := r.Sessions(), r.changes.Load()
	r.advance(time.Second)
	mend := r.breakDisk()
	for _, err := range []error{
		errOf(r.Mint(MintRequest{})),
		errOf(r.Mint(MintRequest{SessionID: "a", Grant: Grant{Name: "other"}})),
		errOf(r.Refresh(tokens.Refresh)),
		r.Bind("a", "chrome"),
		errOf(r.MintOwner(0)),
		errOf(r.Pair("", exchange(code))),
		errOf(r.Connect(x.token, exchange(x.secret))),
	} {
		mentions(t, err, "cannot save", r.file, "disk has room")
	}
	same(t, "sessions unchanged", reflect.DeepEqual(r.Sessions(), sessions), true)
	same(t, "owners", len(r.Owners()), 0)
	same(t, "browsers", len(r.Browsers()), 1)
	same(t, "changes", r.changes.Load(), changes)
	mend()
	r.advance(time.Minute) // past the window in which a spent token would be forgiven
	succeeds(t, errOf(r.Refresh(tokens.Refresh)))
	succeeds(t, errOf(r.Pair("", exchange(code))))
	r.connect(pending)
}

func TestARevocationOutlastsAFailedWrite(t *testing.T) {
	for name, nextChance := range map[string]func(*rig){
		"sweep":        func(r *rig) { succeeds(r.t, r.Sweep()) },
		"close":        func(r *rig) { succeeds(r.t, r.Close()) },
		"mint":         func(r *rig) { r.mint("", Grant{}) },
		"revoke again": func(r *rig) { fails(r.t, r.Revoke("a", ByOwner), ErrNotFound) },
		"unpair again": func(r *rig) { fails(r.t, r.Unpair("chrome"), ErrNotFound) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			tokens, owner, x := r.mint("a", Grant{}), must(r.MintOwner(0)), r.pair("")
			allEnded := func() {
				r.refuses(tokens.Access, ErrUnauthorized)
				fails(t, r.AuthenticateOwner(owner.Token), ErrUnauthorized)
				r.turnsAway(x, ErrUnpaired)
			}
			mend := r.breakDisk()
			for _, err := range []error{r.Revoke("a", ByOwner), r.Revoke(owner.ID, ByOwner), r.Unpair("chrome")} {
				mentions(t, err, "access has ended", "cannot save")
			}
			mentions(t, r.Sweep(), "cannot save")
			same(t, "changes", r.changes.Load(), 4)
			allEnded()
			mend()
			nextChance(r)
			r.restart()
			allEnded()
		})
	}
}

func TestLastUseIsWrittenRarely(t *testing.T) {
	r := newRig(t)
	key := must(r.Mint(MintRequest{SessionID: "a", Key: true})).Access
	onDisk := func() time.Time { return must(readState(r.file)).sessions["a"].export().LastUsedAt }
	r.advance(5*time.Minute - time.Millisecond)
	same(t, "in memory", r.accepts(key).LastUsedAt, r.time())
	same(t, "before the interval", onDisk(), start)
	r.advance(time.Millisecond)
	r.accepts(key)
	same(t, "after the interval", onDisk(), r.time())

	mend := r.breakDisk()
	r.advance(time.Hour)
	r.accepts(key)
	mend()
	succeeds(t, r.Close())
	same(t, "after Close", onDisk(), r.time())

	closed := r.stored()
	r.advance(time.Hour)
	r.accepts(key)
	mentions(t, errOf(r.Mint(MintRequest{})), "shutting down")
	succeeds(t, r.Close())
	same(t, "file of a closed store", r.stored(), closed)
}

func TestOnChangeSeesTheChangeOutsideTheLock(t *testing.T) {
	r := newRig(t)
	var seen []int
	r.Store = must(Open(r.file, Options{OnChange: func() {
		if !r.mu.TryLock() {
			t.Fatal("OnChange ran under the lock")
		}
		r.mu.Unlock()
		seen = append(seen, len(r.Sessions())+len(r.Browsers()))
	}}))
	tokens := r.mint("a", Grant{})
	x := r.pair("")
	succeeds(t, r.Bind("a", "chrome"))
	r.accepts(must(r.Refresh(tokens.Refresh)).Access)
	r.connect(x)
	succeeds(t, r.Sweep())
	succeeds(t, r.Unpair("chrome"))
	if want := []int{1, 2, 2, 0}; !reflect.DeepEqual(seen, want) {
		t.Fatalf("OnChange saw %v, want %v", seen, want)
	}
}

func TestConcurrentUseLosesNothing(t *testing.T) {
	r := newRig(t)
	shared := must(r.Mint(MintRequest{Key: true})).Access
	var wg sync.WaitGroup
	for worker := range 8 {
		wg.Go(func() {
			for i := range 6 {
				id := strconv.Itoa(worker*10 + i)
				tokens := must(r.Refresh(must(r.Mint(MintRequest{SessionID: id})).Refresh))
				r.advance(time.Minute)
				must(r.Authenticate(shared))
				must(ReadOwner(r.file))
				if err := r.Sweep(); err != nil {
					t.Error(err)
				}
				if i%2 == 0 && (r.Revoke(id, ByOwner) != nil || errOf(r.Refresh(tokens.Refresh)) == nil) {
					t.Errorf("session %s was not revoked", id)
				}
			}
		})
	}
	wg.Wait()
	r.restart()
	same(t, "sessions", len(r.Sessions()), 1+8*3)
}
