package apps

import (
	"fmt"
	"strings"
	"testing"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
)

// A user has put the job's site under "Ask before changes", and allows each change once.
type user struct {
	popup Popup
	// stored asks the application for the data that the job could change.
	stored func() string
	// approved is that data as of the last yes.
	approved    string
	justAllowed bool
}

// inBothModes runs an application's jobs on a site that allows changes, and on a new one that asks.
func inBothModes(t *testing.T, start func(*testing.T) *server, jobs func(*testing.T, *server)) {
	for _, mode := range []string{"allow", "ask"} {
		t.Run(mode, func(t *testing.T) {
			app := start(t)
			app.asks = mode == "ask"
			jobs(t, app)
		})
	}
}

func beginIn(t *testing.T, app *server, name string, goalCalls, goalKB int) *job {
	j := begin(t, name, goalCalls, goalKB)
	if app.asks {
		j.score.asking = true
		j.user = &user{popup: Headed(t).SetWriteMode(t, app.url, "ask"), stored: app.stored, approved: app.stored()}
		t.Cleanup(j.checkNothingChangedUnasked)
	}
	return j
}

// checkNothingChangedUnasked lets the effects of a yes run on until the agent's next input.
func (j *job) checkNothingChangedUnasked() {
	j.t.Helper()
	now := j.user.stored()
	if now != j.user.approved && !j.user.justAllowed {
		j.t.Errorf("the stored data changed without a question, from\n%s\nto\n%s", j.user.approved, now)
	}
	j.user.approved = now
}

// sendAsking makes a call, answers the questions that it raises, and gives the reply that ends it.
func (j *job) sendAsking(name string, parts []Obj) Reply {
	j.t.Helper()
	// A write that began after the last reply belongs to the action before.
	for len(j.user.popup.WriteQuestions(j.t, j.agent)) > 0 {
		j.allowOnce()
	}
	j.checkNothingChangedUnasked()
	if spec, _ := action.Lookup(name); spec.Changes {
		j.user.justAllowed, j.questionsOfAction = false, 0
	}
	reply := j.agent.Try(name, parts...)
	for reply.Text("code") == string(action.CodeWriteHeld) {
		j.t.Logf("%s was held: %s", name, reply.Text("error"))
		reply = j.allowOnce()
		if receipt := reply.Get("result.receipt"); receipt != nil {
			reply.Body.(Obj)["result"].(Obj)["download"] = receipt.(Obj)["download"]
		}
	}
	return reply
}

func (j *job) allowOnce() Reply {
	j.t.Helper()
	j.user.popup.AwaitWriteQuestion(j.t, j.agent)
	j.checkNothingChangedUnasked()
	question := j.user.popup.AnswerWrite(j.t, j.agent, "once")
	j.t.Logf("QUESTION %s %q: %s", question.Control.Role, question.Control.Name, strings.Join(question.Rules, ", "))
	j.user.justAllowed = true
	j.score.questions++
	if j.questionsOfAction++; j.questionsOfAction > 1 {
		j.t.Errorf("one action raised a second question: %v", question.Rules)
	}
	return j.agent.Try("wait", Obj{"person": true})
}

// values reads one member of each item of a list.
func values(list any, members ...string) string {
	items, _ := list.([]any)
	var text strings.Builder
	for _, item := range items {
		for _, member := range members {
			fmt.Fprint(&text, Reply{Body: item}.Get(member), " ")
		}
	}
	return text.String() + "; "
}
