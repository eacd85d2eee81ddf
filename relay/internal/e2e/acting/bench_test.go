package acting

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/relayd/relayd/relay/action"
	. "github.com/relayd/relayd/relay/internal/e2e/rig"
)

const benchCounterPage = `<button onclick="count.textContent++">Press</button><p id="count">0</p>`

func BenchmarkClick(b *testing.B) {
	a := Managed(b).Agent(b)
	a.Open(NewSite(b).Page(benchCounterPage))
	press := a.Target("Press")
	for b.Loop() {
		if a.Do("click", press).Get("result.changed") != true {
			b.Fatal("the click changed nothing")
		}
	}
}

func BenchmarkBatch(b *testing.B) {
	for _, size := range []int{10, 100} {
		b.Run(fmt.Sprintf("steps=%d", size), func(b *testing.B) {
			a := Managed(b).Agent(b)
			a.Open(NewSite(b).Page(benchCounterPage))
			steps := slices.Repeat([]Obj{{"action": "click", "click": a.Target("Press")}}, size)
			for b.Loop() {
				a.Do("batch", Obj{"steps": steps}, Obj{"timeout_ms": 60_000})
			}
			reportCountedClicks(b, size, a)
		})
	}
}

// One operation is a click from every session at once, each in a tab of its own.
func BenchmarkSessions(b *testing.B) {
	for _, count := range []int{1, 10, 50} {
		b.Run(fmt.Sprintf("sessions=%d", count), func(b *testing.B) {
			address := NewSite(b).Page(benchCounterPage)
			agents, buttons := make([]*Agent, count), make([]Obj, count)
			for i := range agents {
				agents[i] = Managed(b).Agent(b)
				agents[i].Open(address)
				buttons[i] = agents[i].Target("Press")
			}
			for b.Loop() {
				var clicking sync.WaitGroup
				for i, a := range agents {
					clicking.Go(func() {
						if receipt := a.Try("click", buttons[i]); receipt.Get("result.changed") != true {
							b.Errorf("the click changed nothing: %s", receipt.Raw)
						}
					})
				}
				clicking.Wait()
			}
			reportCountedClicks(b, 1, agents...)
		})
	}
}

// reportCountedClicks gives the time for one click, once each page shows that it got them all.
func reportCountedClicks(b *testing.B, perOperation int, agents ...*Agent) {
	b.Helper()
	for _, a := range agents {
		WantEqual(b, a.VisibleText(), fmt.Sprintf("Press\n%d", b.N*perOperation))
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*perOperation*len(agents)), "ms/click")
}

func BenchmarkScreenshot(b *testing.B) {
	a := Managed(b).Agent(b)
	a.Open(NewSite(b).Page(TallPage))
	for b.Loop() {
		a.Do("screenshot")
	}
}

// The two sessions click in turn, so that a busy machine slows both alike.
func BenchmarkWriteGate(b *testing.B) {
	address := NewSite(b).Page(benchCounterPage)
	var agents []*Agent
	var buttons []Obj
	for _, mode := range []action.WriteMode{action.WritesAllow, action.WritesAsk} {
		a := Managed(b).Agent(b, action.TokenRequest{Writes: mode})
		a.Open(address)
		agents, buttons = append(agents, a), append(buttons, a.Target("Press"))
	}
	var times [2][]float64
	for b.Loop() {
		for i, a := range agents {
			start := time.Now()
			a.Do("click", buttons[i])
			times[i] = append(times[i], time.Since(start).Seconds()*1000)
		}
	}
	for i, unit := range []string{"median-ms-off", "median-ms-on"} {
		WantEqual(b, agents[i].VisibleText(), fmt.Sprintf("Press\n%d", b.N))
		b.ReportMetric(slices.Sorted(slices.Values(times[i]))[b.N/2], unit)
	}
}
