package relaytest

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// A recorder notes how a test would have ended.
type recorder struct {
	testing.TB
	outcome string
}

func (r *recorder) Skipf(format string, args ...any)  { r.end("skip: " + fmt.Sprintf(format, args...)) }
func (r *recorder) Fatalf(format string, args ...any) { r.end("fail: " + fmt.Sprintf(format, args...)) }
func (r *recorder) Fatal(args ...any)                 { r.end("fail: " + fmt.Sprint(args...)) }

func (r *recorder) end(outcome string) {
	r.outcome = outcome
	runtime.Goexit()
}

func outcomeOf(t *testing.T, test func(testing.TB)) string {
	r, ended := &recorder{t, "pass"}, make(chan struct{})
	go func() {
		defer close(ended)
		test(r)
	}()
	<-ended
	return r.outcome
}

func TestAMissingToolSkipsExceptInCI(t *testing.T) {
	t.Setenv("PATH", "")
	for ci, verdict := range map[string]string{"": "skip", "false": "skip", "true": "fail"} {
		t.Setenv("CI", ci)
		for tool, need := range map[string]func(testing.TB){
			"pdftotext":              func(t testing.TB) { Program(t, "pdftotext") },
			"the npm package absent": func(t testing.TB) { NodeModule(t, "absent") },
		} {
			if got, want := outcomeOf(t, need), verdict+": this test needs "+tool; !strings.HasPrefix(got, want) {
				t.Errorf("with CI=%q got %q, want %q", ci, got, want)
			}
		}
	}
}

func TestCheckFailsOnlyAtAnError(t *testing.T) {
	for want, err := range map[string]error{"pass": nil, "fail: broken": errors.New("broken")} {
		if got := outcomeOf(t, func(t testing.TB) { Check(t, err) }); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
