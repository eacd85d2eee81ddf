package rig

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/relayd/relayd/relay/internal/relaytest"
)

// A WriteQuestion is what the user is shown about a held write.
type WriteQuestion struct {
	ID                              string
	Revision                        int
	SessionName, Site, Method, Path string
	Control                         struct{ Role, Name string }
	Rules                           []string
	Fields                          []struct{ Label, Value string }
	Picture                         string
}

// SetWriteMode gives the site of an address the mode "deny", "ask" or "allow". It returns a popup
// that stays open until the test ends, in a tab that is in front.
func (r *Rig) SetWriteMode(t testing.TB, address, mode string) Popup {
	t.Helper()
	popup := r.OpenPopup(t)
	popup.SetWriteMode(t, address, mode)
	return popup
}

// SetWriteMode lasts until the test ends, as do the site's standing answers: a later test may get the same port.
// The popup must be open until then.
func (p Popup) SetWriteMode(t testing.TB, address, mode string) {
	t.Helper()
	p.TellWorker(t, fmt.Sprintf(`{type: "setWriteMode", site: %q, mode: %q}`, address, mode))
	t.Cleanup(func() {
		_, _ = p.TryEval(fmt.Sprintf(`(async site => {
			await chrome.runtime.sendMessage({type: "setWriteMode", site, mode: null});
			for (const answer of %s.writes.standing)
				if (answer.site === site) await chrome.runtime.sendMessage({type: "withdrawStanding", ...answer});
		})(new URL(%q).origin)`, WorkerState, address))
	})
}

// WriteQuestions gives the agent's open questions, oldest first.
func (p Popup) WriteQuestions(t testing.TB, a *Agent) (questions []WriteQuestion) {
	t.Helper()
	text := p.Eval(t, fmt.Sprintf(`(async () => {
		const {sessions, writeQuestions} = %s;
		const key = sessions.find(({id}) => id === %q)?.key;
		return JSON.stringify(writeQuestions.filter(({session}) => session === key));
	})()`, WorkerState, a.SessionID))
	relaytest.Check(t, json.Unmarshal([]byte(fmt.Sprint(text)), &questions))
	return questions
}

func (p Popup) AwaitWriteQuestion(t testing.TB, a *Agent) WriteQuestion {
	t.Helper()
	var questions []WriteQuestion
	relaytest.Eventually(t, "the user is asked about a write", func() bool {
		questions = p.WriteQuestions(t, a)
		return len(questions) > 0
	})
	return questions[0]
}

// AnswerWrite waits for the agent's next question, and answers "once", "always" or "no" by message.
func (p Popup) AnswerWrite(t testing.TB, a *Agent, answer string) (question WriteQuestion) {
	t.Helper()
	// A question that changes between the reading and the answer refuses a yes.
	relaytest.Eventually(t, "the answer is taken", func() bool {
		question = p.AwaitWriteQuestion(t, a)
		return p.Eval(t, fmt.Sprintf(`chrome.runtime.sendMessage({type: "answerWrite", id: %q, revision: %d, answer: %q}).then(({ok}) => ok)`,
			question.ID, question.Revision, answer)) == true
	})
	return question
}
