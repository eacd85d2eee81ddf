//go:build linux

package entrances

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"image/png"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

// A shell runs the real program in a folder of its own.
type shell struct {
	t *testing.T
	Installation
	folder string
}

func (s shell) start(stdout io.Writer, stdin string, env []string, args []string) (status int, stderr string) {
	var errs strings.Builder
	command := s.Command(s.t, args...)
	command.Env = append(append(command.Env, "RELAYD_SERVER_LISTEN=127.0.0.1:0", "TERM=xterm", "NO_COLOR="), env...)
	command.Dir, command.Stdin, command.Stdout, command.Stderr = s.folder, strings.NewReader(stdin), stdout, &errs
	_ = command.Run()
	return command.ProcessState.ExitCode(), errs.String()
}

func (s shell) exits(want int, args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out strings.Builder
	status, stderr := s.start(&out, "", nil, args)
	if status != want {
		s.t.Fatalf("%q exits with %d, want %d\n%.2000s%s", args, status, want, out.String(), stderr)
	}
	return out.String(), stderr
}

// says gives the output of a command that succeeds.
func (s shell) says(args ...string) string {
	s.t.Helper()
	out, _ := s.exits(0, args...)
	return out
}

// onTerminal gives what a pseudo-terminal receives, followed by the error stream.
func (s shell) onTerminal(env []string, args ...string) string {
	master := Must(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))
	defer master.Close()
	Check(s.t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	name := fmt.Sprintf("/dev/pts/%d", Must(unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)))
	screen, stderr := Must(os.OpenFile(name, os.O_RDWR|unix.O_NOCTTY, 0)), make(chan string, 1)
	go func() {
		defer screen.Close()
		_, text := s.start(screen, "", env, args)
		stderr <- text
	}()
	shown, _ := io.ReadAll(master) // it ends with an error once the other side has closed
	return string(shown) + <-stderr
}

func (s shell) file(name string) []byte { return Must(os.ReadFile(filepath.Join(s.folder, name))) }

const commandLinePage = `<form action=/sent><label>Name <input name=name></label>
	<label><input type=checkbox name=gift> Gift</label><button>Send</button></form>
	<a id=get href=/archive>Archive</a><pre id=noise></pre>
	<script>document.title = noise.textContent = "Shop \x1b]0;x\x07\x1b[2J\x9b31m\u202e"</script>` + UploadPage

func TestTheCommandLine(t *testing.T) {
	t.Parallel()
	sh, site := shell{t, InstallRelayd(t, BuiltRelayd(t)), t.TempDir()}, NewSite(t)
	t.Cleanup(func() {
		sh.says("stop")
		sh.AwaitNothingLeft(t)
	})
	archive := make([]byte, 9<<20)
	_, _ = rand.Read(archive)
	site.HandleFunc("/archive", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="data.bin"`)
		_, _ = w.Write(archive)
	})
	site.Serve("/sent", "Thank you")

	opened, notes := sh.exits(0, "open", strings.Replace(site.Page(commandLinePage), "http://a.test", "localhost", 1))
	WantIn(t, notes, "Started relayd", "uses the managed")
	outline, markdown := sh.says("snapshot"), sh.says("read")
	WantIn(t, markdown, `\u009b31m`)
	for _, out := range []string{opened, outline, markdown, sh.says("tabs"), sh.says("capture-selection", "#noise"), sh.says("read", "--json")} {
		WantIn(t, out, "Shop")
		WantNotIn(t, out, "\x1b", "\a", "\u009b", "\u202e")
	}

	t.Log("a terminal gets colour and no other sequence")
	name := RefIn(t, outline, `textbox "Name"`)
	colored := sh.onTerminal(nil, "snapshot")
	WantIn(t, colored, "\x1b[36m["+name+"]\x1b[0m")
	WantNotIn(t, regexp.MustCompile("\x1b\\[(36|0)m").ReplaceAllString(colored, ""), "\x1b")
	plain := sh.onTerminal([]string{"NO_COLOR=1"}, "snapshot")
	WantIn(t, plain, "["+name+"]")
	WantNotIn(t, plain, "\x1b")
	WantIn(t, sh.onTerminal(nil, "screenshot"), "will not be written to a terminal")

	t.Log("files")
	Check(t, os.WriteFile(filepath.Join(sh.folder, "data.bin"), []byte("mine"), 0o600))
	sh.says("upload", "#visible", "data.bin")
	sh.says("wait", fmt.Sprintf("%x", sha256.Sum256([]byte("mine"))))
	seen, announced := sh.says("click", "#get"), regexp.MustCompile(`Download (\w+):`)
	Eventually(t, "the download is announced", func() bool {
		seen += sh.says("tabs")
		return announced.MatchString(seen)
	})
	id := announced.FindStringSubmatch(seen)[1]
	WantIn(t, sh.says("download", id), "Saved data (1).bin\n")
	WantEqual(t, bytes.Equal(sh.file("data (1).bin"), archive), true)
	WantEqual(t, string(sh.file("data.bin")), "mine")
	var first struct{ Result action.DownloadResult }
	Check(t, json.Unmarshal([]byte(sh.says("download", id, "--json")), &first))
	WantEqual(t, first.Result.NextOffset > 0, true)

	WantIn(t, sh.says("screenshot", "out.png", "--json"), `"success":true`, `"path":"out.png"`)
	Must(png.Decode(bytes.NewReader(sh.file("out.png"))))
	WantEqual(t, http.DetectContentType([]byte(sh.says("screenshot"))), "image/jpeg")

	t.Log("failures")
	out, failure := sh.exits(1, "screenshot", "#absent", "none.png")
	WantEqual(t, out, "")
	WantEqual(t, strings.Count(failure, "relayd: no_match"), 1)
	WantEqual(t, len(Must(os.ReadDir(sh.folder))), 3)
	out, _ = sh.exits(3, "wait", "Never", "--timeout", "100ms", "--json")
	WantIn(t, out, `"success":false`, `"code":"timeout"`)
	sh.exits(1, "snapshot", "--session", "another")
	var steps strings.Builder
	status, _ := sh.start(&steps, `[{"action":"list_tabs"},{"action":"hover","hover":{"selector":"#absent"}}]`, nil, []string{"batch", "-"})
	WantEqual(t, status, 1)
	WantIn(t, steps.String(), "Shop", "no_match")

	t.Log("the form")
	sh.says("fill", "--submit", RefIn(t, outline, `button "Send"`), "--", name, "-Ada L", "[name=gift]", "true")
	sh.says("wait", "Thank you")
	WantEqual(t, len(site.Received("localhost/sent?name=-Ada+L&gift=on")), 1)
	WantIn(t, sh.says("back"), "Shop")

	t.Log("tables")
	sh.says("navigate", OnLocalhost(site.Page(`<table><tr><th>Sum<th>Note<tr><td>-1<td>=A1<tr><td>2<td>a|b</table>`)))
	WantEqual(t, sh.says("extract"), "Rows: 2, complete.\nSum|Note\n-1|=A1\n2|\"a|b\"\n")
	WantIn(t, sh.says("extract", "sums.csv", "--max-rows", "1"), "Rows: 2, complete.")
	WantEqual(t, string(sh.file("sums.csv")), "Sum,Note\n-1,'=A1\n2,a|b\n")
}
