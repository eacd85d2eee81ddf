package apps

import (
	"encoding/base64"
	"testing"

	. "github.com/relayd/relayd/relay/internal/e2e/rig"
)

const giteaPassword = "made-up-Pa55word"

var controls = Obj{"interactive": true}

func TestGitea(t *testing.T) {
	inBothModes(t, startGitea, func(t *testing.T, gitea *server) {
		t.Run("issue", func(t *testing.T) { fileAnIssue(t, gitea) })
		t.Run("commit", func(t *testing.T) { commitAFile(t, gitea) })
	})
}

func fileAnIssue(t *testing.T, gitea *server) {
	j := beginIn(t, gitea, "Gitea: sign up, make a repository, file an issue", 12, 10)
	j.batch(step("open_tab", Obj{"url": gitea.url + "/user/sign_up"}), step("snapshot", controls))
	j.batch(step("fill", with(fields(
		field(`textbox "Username"`, "tester"), field(`textbox "Email Address"`, "tester@example.test"),
		field(`textbox "Password *"`, giteaPassword), field(`textbox "Confirm Password"`, giteaPassword),
	), "submit", `button "Register Account"`)), step("snapshot", Obj{"find": "New Repository"}))
	j.batch(step("click", at(`link "New Repository"`)), step("snapshot", controls))
	j.batch(step("fill", with(fields(
		field(`textbox "Repository Name"`, "tides"), field(`combobox "Issue Labels"`, "Default"), field(`checkbox "Initialize Repository"`, "true"),
	), "submit", `button "Create Repository"`)), step("navigate", Obj{"url": gitea.url + "/tester/tides/issues/new"}), step("snapshot", controls))
	j.do("fill", fields(
		field(`textbox "Title"`, "High tide is late"), field(`textbox "Leave a comment"`, "By an hour.\nSee the log."),
		Obj{"selector": `combobox "Labels"`, "values": []string{"bug", "help wanted"}},
	))
	j.do("upload", with(at(`"Drop files"`), "files", []Obj{{"name": "tide.log", "data": []byte("06:12 high\n")}}))
	j.do("click", at(`button "Create Issue"`))

	issue := gitea.get("/api/v1/repos/tester/tides/issues/1")
	WantEqual(t, []any{issue.Get("title"), issue.Get("labels.0.name"), issue.Get("labels.1.name"), len(issue.List("labels"))}, "[High tide is late bug help wanted 2]")
	WantInSequence(t, issue.Text("body"), "By an hour.", "\nSee the log.")
	WantEqual(t, gitea.get("/attachments/"+issue.Text("assets.0.uuid")).Raw, "06:12 high\n")
}

func commitAFile(t *testing.T, gitea *server) {
	const source = "def height(hour):\n    if hour < 6:\n        return {\"m\": [1, (2)]}\n    return None\n\nprint(height(3))\n"
	j := beginIn(t, gitea, "Gitea: write Python in Monaco, and commit", 6, 6)
	j.batch(step("open_tab", Obj{"url": gitea.url + "/tester/tides/_new/main/"}), step("wait", Obj{"load_state": "networkidle"}), step("snapshot", controls))
	j.do("fill", with(fields(field(`textbox "Name your file"`, "height.py"), field(`textbox "Editor content"`, source)), "submit", `button "Commit Changes"`))

	stored, _ := base64.StdEncoding.DecodeString(gitea.get("/api/v1/repos/tester/tides/contents/height.py").Text("content"))
	WantEqual(t, string(stored), source)
}
