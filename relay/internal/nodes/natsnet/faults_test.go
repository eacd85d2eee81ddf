package natsnet

import (
	"slices"
	"testing"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/natstest"
	"github.com/relayd/relayd/relay/internal/nodes/remote"
	"github.com/relayd/relayd/relay/internal/relaytest"
)

// The faults wait out the standard patience, so they share one wait.
func TestLostNodesAndFrozenServer(t *testing.T) {
	t.Parallel()
	type scene struct {
		server        *natstest.Server
		agent, laptop daemon
		cable         *cable
		stalled       <-chan action.Code
	}
	build := func(cabled string) (s scene) {
		s.server = natstest.Start(t, natstest.Options{Names: []string{"agent", "laptop"}})
		configs := map[string]natstest.Config{"agent": s.server.Config("agent"), "laptop": s.server.Config("laptop")}
		s.cable, configs[cabled] = newCable(t, configs[cabled])
		s.agent, s.laptop = start(t, configs["agent"], 0, brisk()), start(t, configs["laptop"], 1, brisk())
		s.stalled = s.agent.stall(t.Context(), s.laptop)
		return s
	}
	killed, frozen, frozenServer := build("laptop"), build("laptop"), build("agent")
	killed.cable.cut()
	frozen.cable.frozen.Store(true)
	frozenServer.cable.frozen.Store(true)
	late := make(chan action.Code, 1)
	go func() { late <- frozen.agent.outcome(t.Context(), "echo", nil) }()

	for _, s := range []scene{killed, frozen, frozenServer} {
		wantUnknown(t, s.stalled)
		s.agent.want(action.CodeUnavailable)
	}
	wantUnknown(t, late)
	start(t, killed.server.Config("laptop"), 1, brisk())
	killed.agent.waitForService()
	for _, s := range []scene{frozen, frozenServer} {
		s.cable.frozen.Store(false)
		s.agent.waitForService()
		if ran := s.laptop.fake.ran.Load(); ran != 2 {
			t.Errorf("%d calls ran, want the stalled one and the last", ran)
		}
	}
}

func TestServerThatStartsLateAndRestarts(t *testing.T) {
	server := newServer(t, natstest.Options{})
	server.Stop()
	m, host := joinFake(t, server.Config("agent"), 0, brisk())
	agent := daemon{m, t, host}
	agent.want(action.CodeUnavailable)
	server.Restart()
	laptop := start(t, server.Config("laptop"), 1, brisk())
	agent.waitForService()

	stalled := agent.stall(t.Context(), laptop)
	server.Stop()
	wantUnknown(t, stalled)
	agent.want(action.CodeUnavailable)
	relaytest.Eventually(t, "the node gives up the call", func() bool { return laptop.fake.stalled.Load() == 0 })
	server.Restart()
	agent.waitForService()
	if ran := laptop.fake.ran.Load(); ran != 3 {
		t.Errorf("%d calls ran, want 3", ran)
	}
}

func TestServiceReturnsAfterAnErrorThatTheClientDoesNotKnow(t *testing.T) {
	server := newServer(t, natstest.Options{})
	cable, config := newCable(t, server.Config("laptop"))
	agent, laptop := start(t, server.Config("agent"), 0, brisk()), start(t, config, 1, brisk())
	agent.waitForService()
	first := laptop.conn.Load()
	cable.forged.Store(new("-ERR 'Maximum Payload Violation'\r\n"))
	relaytest.Eventually(t, "the client gives up", first.IsClosed)

	agent.waitForService()
	relaytest.Eventually(t, "the node is in the pool again", func() bool {
		node, _ := agent.Place(t.Context(), remote.Grant{Session: "s"})
		return node == "laptop"
	})
	laptop.want("")
}

func TestGuestsLastWhileTheyAreListed(t *testing.T) {
	server := newServer(t, natstest.Options{})
	agent, laptop := start(t, server.Config("agent"), 0, brisk()), start(t, server.Config("laptop"), 9, brisk())
	agent.fake.mu.Lock()
	agent.fake.placed["laptop"] = []string{"kept"}
	agent.fake.mu.Unlock()
	check(laptop.fake.Admit("agent", remote.Grant{Session: "kept"}))
	check(laptop.fake.Admit("agent", remote.Grant{Session: "unlisted"}))
	check(laptop.fake.Admit("other", remote.Grant{Session: "kept"}))
	relaytest.Eventually(t, "only the listed one is left", func() bool {
		guests := laptop.fake.Guests()
		return len(guests["other"]) == 0 && slices.Equal(guests["agent"], []string{"kept"})
	})
	agent.Close()
	relaytest.Eventually(t, "the caller's sessions go with it", func() bool { return len(laptop.fake.Guests()["agent"]) == 0 })
}

func TestSleepDoesNotCountAgainstGuests(t *testing.T) {
	host := &fakeHost{guests: map[string][]string{"agent": {"s"}}}
	m := &member{tuning: standard, host: host}
	echoAfter := func(beats int) int {
		for range beats {
			m.lastEcho = m.lastEcho.Add(-standard.beat)
		}
		m.ageGuests()
		return len(host.Guests()["agent"])
	}
	var left []int
	for _, beats := range []int{1, 1, 1, 1, 1, 1, 1000, 1, 1, 1, 1, 1, 1} {
		left = append(left, echoAfter(beats))
	}
	if slices.Index(left, 0) != len(left)-1 {
		t.Errorf("the guests after each echo were %v", left)
	}
}

func TestSecondDaemonOfOneNameWaits(t *testing.T) {
	server := newServer(t, natstest.Options{})
	agent, first := start(t, server.Config("agent"), 0, brisk()), start(t, server.Config("laptop"), 1, brisk())
	second := start(t, server.Config("laptop"), 1, brisk())
	relaytest.Eventually(t, "the second stands back", func() bool {
		second.offer.mu.Lock()
		defer second.offer.mu.Unlock()
		return second.offer.service == nil && second.conn.Load().Flush() == nil
	})
	for range 20 {
		agent.want("")
	}
	second.want(action.CodeUnavailable)
	if a, b := first.fake.ran.Load(), second.fake.ran.Load(); a != 20 || b != 0 {
		t.Errorf("they ran %d and %d calls", a, b)
	}
	first.Close()
	agent.waitForService()
}
