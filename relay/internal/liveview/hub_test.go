package liveview

import (
	"encoding/json"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/relayd/relayd/relay/internal/link"
)

func TestPassesExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var h Hub
		want := func(admitted bool, what, code, presented string) string {
			t.Helper()
			credential, _, ok := h.passes.admit(code, presented)
			if ok != admitted {
				t.Errorf("%s: admitted is %v", what, ok)
			}
			return credential
		}
		code, _ := h.NewCode()
		late, _ := h.NewCode()
		want(false, "nothing", "", "")
		want(false, "a code as a credential", "", code)
		credential := want(true, "a new code", code, "")
		want(false, "a spent code", code, "")
		want(false, "a credential as a code", credential, "")
		time.Sleep(codeLifetime)
		want(false, "an old code", late, "")
		want(true, "a credential", "", credential)
		time.Sleep(credentialLifetime)
		want(false, "an old credential", "", credential)
	})
}

func TestSlowPageSkipsFramesAndMissesNoAction(t *testing.T) {
	h := Hub{OnAudience: func() {}}
	p := h.join()
	var sent []string
	drain := func() {
		for m, due := h.next(p); due; m, due = h.next(p) {
			if frame, ok := m.Body.(json.RawMessage); ok {
				sent = append(sent, string(frame))
			} else {
				sent = append(sent, m.Type)
			}
		}
	}
	show := func(number int) {
		h.Show("s", link.ViewReport{Type: frameTopic, Body: json.RawMessage(fmt.Sprint(number))})
	}
	for number := range 10 {
		show(number)
		drain()
	}
	h.Record("s", Action{Name: "click"})
	drain()
	h.noteDrawn(p)
	drain()
	// A frame that waits is withdrawn when its tab may no longer be shown.
	show(10)
	h.Show("s", link.ViewReport{Type: tabTopic, Body: json.RawMessage("hidden"), Blank: true})
	h.noteDrawn(p)
	drain()
	if got := fmt.Sprint(sent); got != "[0 1 actions 9 hidden]" {
		t.Errorf("the page got %s", got)
	}
	if h.leave(p); h.Audience() != 0 {
		t.Error("frames are still wanted")
	}
}
