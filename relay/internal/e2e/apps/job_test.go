package apps

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
	. "github.com/relayd/relayd/relay/internal/relaytest"
)

// A job is one task of an agent. It counts the calls, and the text that a model would read.
type job struct {
	t     *testing.T
	agent *Agent
	score *score
	// user is nil on a site that allows changes.
	user              *user
	questionsOfAction int
	// known is what the agent has read or written, which is all that its locators may name.
	known strings.Builder
}

type score struct {
	name                               string
	calls, bytes, goalCalls, goalBytes int
	questions                          int
	asking                             bool
	passed                             bool
}

var scores []*score

// begin starts a job in a user's headed browser. The goals are printed beside the counts, and fail nothing.
func begin(t *testing.T, name string, goalCalls, goalKB int) *job {
	j := &job{t: t, agent: Headed(t).Agent(t)}
	j.next(name, goalCalls, goalKB)
	return j
}

// next counts what follows as another job.
func (j *job) next(name string, goalCalls, goalKB int) {
	counted := &score{name: name, goalCalls: goalCalls, goalBytes: goalKB * 1000}
	j.score = counted
	j.t.Cleanup(func() {
		counted.passed = !j.t.Failed()
		scores = append(scores, counted)
	})
}

// do makes one call that must succeed, and returns its text.
func (j *job) do(name string, parts ...Obj) string {
	j.t.Helper()
	text, _ := j.reply(name, parts...)
	return text
}

func (j *job) reply(name string, parts ...Obj) (string, Reply) {
	j.t.Helper()
	j.checkLocators(parts)
	// How long a step takes on a busy machine is not what a job tests.
	parts = append(parts, Obj{"timeout_ms": Timeout.Milliseconds()})
	var raw Reply
	if j.user != nil {
		raw = j.sendAsking(name, parts)
	} else {
		raw = j.agent.Try(name, parts...)
	}
	var reply action.Reply
	Check(j.t, json.Unmarshal([]byte(raw.Raw), &reply))
	text := reply.Text()
	j.score.calls++
	j.score.bytes += len(text)
	j.known.WriteString(strings.ToLower(text))
	j.t.Logf("%s %.400s\n%.6000s", name, Must(json.Marshal(parts)), text)
	if !reply.Success {
		j.t.Fatalf("%s failed. The page now:\n%.8000s", name, j.agent.Try("snapshot").Text("result.text"))
	}
	return text, raw
}

func (j *job) batch(steps ...Obj) string {
	j.t.Helper()
	if j.user == nil {
		return j.do("batch", Obj{"steps": steps})
	}
	// A batch ends at a held write, so the steps go one by one.
	var text string
	for _, each := range steps {
		name := each["action"].(string)
		text += j.do(name, each[name].(Obj))
	}
	return text
}

func step(name string, payload Obj) Obj { return Obj{"action": name, name: payload} }

func at(locator string) Obj { return Obj{"selector": locator} }

func field(locator, value string) Obj { return Obj{"selector": locator, "value": value} }

func fields(all ...Obj) Obj { return Obj{"fields": all} }

func with(payload Obj, name string, value any) Obj {
	payload[name] = value
	return payload
}

var (
	locatorPart = regexp.MustCompile(`^(?:[a-z]+ )?"(.+)"$|^nth=\d+$|^e\d+$|^(?:textbox|dialog|main)$`)
	targetKeys  = []string{"selector", "selector_gone", "submit", "next"}
)

// checkLocators keeps a job honest: it may use no CSS, and no name that it has not been shown or has not written itself.
func (j *job) checkLocators(parts []Obj) {
	j.t.Helper()
	var visit func(key string, value any)
	visit = func(key string, value any) {
		switch value := value.(type) {
		case Obj:
			for key, member := range value {
				visit(key, member)
			}
		case []any:
			for _, item := range value {
				visit(key, item)
			}
		case string:
			if !slices.Contains(targetKeys, key) {
				j.known.WriteString(strings.ToLower(value))
				return
			}
			for part := range strings.SplitSeq(value, " >> ") {
				if match := locatorPart.FindStringSubmatch(part); match == nil || !strings.Contains(j.known.String(), strings.ToLower(match[1])) {
					j.t.Errorf("the job names %s, which no reply has shown", part)
				}
			}
		}
	}
	var tree any
	Check(j.t, json.Unmarshal(Must(json.Marshal(parts)), &tree))
	visit("", tree)
}

func printScores() {
	slices.SortStableFunc(scores, func(a, b *score) int { return cmp.Compare(a.name, b.name) })
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "Job\tResult\tCalls\tGoal\tKB\tGoal")
	for _, s := range scores {
		if s.asking {
			_, _ = fmt.Fprintf(table, "  when asking before changes\t%s\tquestions: %d\n", map[bool]string{true: "done", false: "FAILED"}[s.passed], s.questions)
			continue
		}
		result := map[bool]string{true: "done", false: "FAILED"}[s.passed]
		_, _ = fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%.1f\t%.1f\n", s.name, result, s.calls, s.goalCalls, float64(s.bytes)/1000, float64(s.goalBytes)/1000)
	}
	_ = table.Flush()
}
