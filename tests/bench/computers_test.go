package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"bridge/tests/harness"
	"bridge/tests/must"
)

// BenchmarkRoundTripsToAComputer slows the line, and counts how many of its round trips an answer takes longer by.
func BenchmarkRoundTripsToAComputer(b *testing.B) {
	const roundTrip = 200 * time.Millisecond
	hub := harness.New(b).WithFakeAgent()
	laptop := hub.Computer().WithFakeAgent()
	hub.WithShop()
	laptop.WithShop()
	line := hub.Reach("laptop", laptop)
	laptop.Start()
	hub.Start().Add("laptop")
	line.Delay.Store(int64(roundTrip / 2))
	here, there := sideBySide(7, untilSaid(hub, "@shop hello", "echo:"), untilSaid(hub, "@laptop/shop hello", "echo:"))
	report(b, float64(there-here)/float64(roundTrip), "round-trips")
	report(b, 2, "target-round-trips")
}

// BenchmarkTwentyIdleComputers watches the hub for half a minute. The keep-alives of ssh itself are not the hub's.
func BenchmarkTwentyIdleComputers(b *testing.B) {
	alone, hub := harness.New(b).Start(), harness.New(b)
	var lines []*harness.Line
	for i := range 20 {
		lines = append(lines, hub.Reach(fmt.Sprint("pc", i), hub.Computer().Start()))
	}
	hub.Start()
	for i := range lines {
		hub.Add(fmt.Sprint("pc", i))
	}
	carried := func() (bytes float64) {
		for _, line := range lines {
			bytes += float64(len(line.Carried.String())) + float64(line.Back.Load())
		}
		return bytes
	}
	busy := func(w *harness.World) float64 {
		times := must.Get((&process.Process{Pid: int32(w.Daemon().Cmd.Process.Pid)}).Times())
		return 1000 * (times.User + times.System)
	}
	time.Sleep(10 * time.Second)
	bytes, baseline, ours := carried(), busy(alone), busy(hub)
	time.Sleep(30 * time.Second)
	report(b, carried()-bytes, "bytes")
	reportRow(b, "cpu-ms", busy(alone)-baseline, busy(hub)-ours)
	reportRow(b, "MB", memoryMB(alone, alone.Daemon()), memoryMB(hub, hub.Daemon()))
}
