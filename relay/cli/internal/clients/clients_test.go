package clients

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

var (
	plain   = Launch{Program: "/bin/relayd", Home: "/data"}
	awkward = Launch{Program: `C:\Мои программы\it's "$A" & 工具\relayd`, Home: "/home/a b/é`x`"}
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func clientWith(t *testing.T, name, content string) Client {
	t.Helper()
	client, err := Find(name)
	check(t, err)
	client.File = filepath.Join(t.TempDir(), "settings")
	check(t, os.WriteFile(client.File, []byte(content), 0o600))
	return client
}

func wantFile(t *testing.T, file, want string) {
	t.Helper()
	if got, err := os.ReadFile(file); err != nil || string(got) != want {
		t.Errorf("%s contains (%v)\n%s\nwant\n%s", file, err, got, want)
	}
}

func TestEntriesCarryAwkwardPaths(t *testing.T) {
	for _, client := range All() {
		text, err := client.Entry(awkward)
		check(t, err)
		settings, err := client.format.decode(text)
		check(t, err)
		entry := lookUp(settings, []string{client.servers, "relayd"})
		if lookUp(entry, []string{"command"}) != awkward.Program || lookUp(entry, []string{"env", "RELAYD_HOME"}) != awkward.Home {
			t.Errorf("%s gets\n%s", client.Name, text)
		}
	}
}

func TestAShellSplitsTheCommandRightly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("this needs a POSIX shell")
	}
	client, err := Find("Claude Code")
	check(t, err)
	got, err := exec.Command("sh", "-c", `printf '%s|' `+client.Command(awkward)).Output()
	check(t, err)
	want := "claude|mcp|add|--env|RELAYD_HOME=" + awkward.Home + "|--scope|user|--transport|stdio|relayd|--|" + awkward.Program + "|mcp|"
	if string(got) != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestWriteKeepsEverythingElse(t *testing.T) {
	const added = "\"relayd\": {\n\t\t\t\"type\": \"stdio\",\n\t\t\t\"command\": \"/bin/relayd\",\n\t\t\t\"args\": [\"mcp\"],\n" +
		"\t\t\t\"env\": {\n\t\t\t\t\"RELAYD_HOME\": \"/data\"\n\t\t\t}\n\t\t}"
	const table = "[mcp_servers.relayd]\ncommand = '/bin/relayd'\nargs = ['mcp']\n\n[mcp_servers.relayd.env]\nRELAYD_HOME = '/data'\n"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, c := range map[string]struct{ client, before, after string }{
		"comments, a byte order mark and CRLF": {
			"VS Code",
			crlf("\uFEFF// top\n{\n\t\"n\": 1.50, /* why */\n\t\"servers\": {\n\t\t\"other\": {} // mine\n\t},\n}\n"),
			crlf("\uFEFF// top\n{\n\t\"n\": 1.50, /* why */\n\t\"servers\": {\n\t\t\"other\": {}, // mine\n\t\t" + added + "\n\t},\n}\n"),
		},
		"an earlier JSON entry": {
			"cursor",
			`{"mcpServers":{"relayd":{"command":/*c*/"old","args":["mcp","--allow","a.test"],"env":{"A":"1","RELAYD_HOME":"x"}}}}` + "\n",
			`{"mcpServers":{"relayd":{"command":/*c*/"/bin/relayd","args":["mcp","--allow","a.test"],"env":{"A":"1","RELAYD_HOME":"/data"}}}}` + "\n",
		},
		"TOML without a last line end": {"codex", "# top\n[mcp_servers.other]\ncommand = \"x\" # mine", "# top\n[mcp_servers.other]\ncommand = \"x\" # mine\n\n" + table},
		"TOML with CRLF":               {"codex", crlf("a = 1\n"), crlf("a = 1\n\n" + table)},
		"a header inside a string":     {"codex", "a = '''\n[mcp_servers.relayd]\n'''\n", "a = '''\n[mcp_servers.relayd]\n'''\n\n" + table},
		"an earlier TOML entry": {
			"codex",
			"[mcp_servers.\"relayd\"]\n\"command\" = \"old\" # c\nargs = [\"mcp\", \"--strict\"]\nenv = { A = \"1\" }\n[z]\ncommand = 1\n",
			"[mcp_servers.\"relayd\"]\n\"command\" = '/bin/relayd' # c\nargs = [\"mcp\", \"--strict\"]\nenv = {A = '1', RELAYD_HOME = '/data'}\n[z]\ncommand = 1\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			client := clientWith(t, c.client, c.before)
			first, err := client.Write(plain)
			check(t, err)
			wantFile(t, client.File, c.after)
			if again, err := client.Write(plain); err != nil || again != (Edit{}) {
				t.Errorf("a second write gave %v, %v", again, err)
			}
			moved, err := client.Write(awkward)
			check(t, err)
			wantFile(t, first.Backup, c.before)
			wantFile(t, moved.Backup, c.after)
		})
	}
}

func TestWriteLeavesAloneWhatItCannotEdit(t *testing.T) {
	for _, c := range [][3]string{
		{"cursor", `{"mcpServers": {`, "cannot be parsed"},
		{"cursor", `[]`, "cannot be parsed"},
		{"cursor", `{"mcpServers": []}`, "not an object"},
		{"cursor", `{"mcpServers": {"relayd": {"url": "http://127.0.0.1:1/mcp"}}}`, "by URL"},
		{"cursor", `{"mcpServers": {"relayd": {"command": "wsl.exe", "args": ["relayd", "mcp"]}}}`, "wrapper"},
		{"codex", "model = ", "cannot be parsed"},
		{"codex", "mcp_servers = 3", "no safe place"},
	} {
		client := clientWith(t, c[0], c[1])
		if _, err := client.Write(plain); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s gave %v, want %q", c[1], err, c[2])
		}
		wantFile(t, client.File, c[1])
	}
}

func TestWriteKeepsALinkAndItsMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege there")
	}
	client := clientWith(t, "cursor", "{}")
	target := client.File
	client.File += "-link"
	check(t, os.Chmod(target, 0o640))
	check(t, os.Symlink(target, client.File))
	_, err := client.Write(plain)
	check(t, err)
	entry, _ := client.Entry(plain)
	wantFile(t, target, entry+"\n")
	if info, err := os.Stat(target); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("the mode changed: %v, %v", info, err)
	}
}
