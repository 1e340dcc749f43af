package endurance_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"bridge/host/script/api"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

func counter(version int) string {
	return fmt.Sprintf(`bridge.command { name = "n", run = function(msg) msg:reply("v%d " .. msg.args) end }`, version)
}

// vitals are the daemon's figures at one moment.
type vitals struct {
	megabytes           float64
	goroutines, handles int
	reply               time.Duration
}

func measure(w *harness.World) vitals {
	var replies []time.Duration
	for range 51 {
		began := time.Now()
		w.TG.Send("/n probe")
		replies = append(replies, w.TG.Next().Sent.Sub(began))
	}
	slices.Sort(replies)
	w.Settle()
	p := &process.Process{Pid: int32(w.Daemon().Cmd.Process.Pid)}
	memory, err := p.MemoryInfo()
	w.Must(err)
	handles, _ := p.NumFDs() // 0 where the system does not tell
	status := w.WaitStatus("the status", func(api.Status) bool { return true })
	return vitals{float64(memory.RSS) / 1e6, status.Goroutines, int(handles), replies[len(replies)/2]}
}

func startTime(w *harness.World) time.Duration {
	var times []time.Duration
	for range 5 {
		w.Stop()
		w.TG.Send("/n start")
		began := time.Now()
		w.Start()
		times = append(times, w.TG.Next().Sent.Sub(began))
		w.Settle()
	}
	return slices.Min(times)
}

// TestSoak checks counts in both forms. Times and memory depend on the machine, so only the full form judges them.
func TestSoak(t *testing.T) {
	messages, reloads := 1000, 10
	if *full {
		messages, reloads = 100_000, 1000
	}
	w := harness.New(t).Lua(counter(0)).Start()
	emptyStart := startTime(w)
	var early vitals
	for version := 1; version <= reloads; version++ {
		w.Lua(counter(version))
		for i := range messages / reloads {
			w.TG.Send(fmt.Sprint("/n ", i))
		}
		for i := range messages / reloads {
			if reply := w.TG.Next(); reply.Text != fmt.Sprintf("v%d %d", version, i) {
				t.Fatalf("reply %d of version %d is %q", i, version, reply.Text)
			}
		}
		if version == reloads/10 {
			early = measure(w)
		}
	}
	late, fullStart := measure(w), startTime(w)
	t.Logf("after a tenth: %+v\nat the end: %+v\nstart to first reply: %v empty, %v at the end", early, late, emptyStart, fullStart)
	if late.goroutines > early.goroutines+8 || late.handles > early.handles+8 {
		t.Error("goroutines or handles grew")
	}
	if *full && (late.megabytes > early.megabytes*1.25 || late.reply > early.reply*2 || fullStart > emptyStart*2) {
		t.Error("memory, the reply time or the start-up time grew")
	}
}

func TestSoakWithStrangers(t *testing.T) {
	w := harness.New(t).Lua(counter(0)).Start()
	for i := range 10_000 {
		w.TG.Send("/n let me in", faketg.From(int64(5000+i)))
	}
	began := time.Now()
	w.TG.Send("/n owner")
	reply := w.TG.Next()
	t.Logf("the owner, behind 10,000 strangers, was answered in %v", reply.Sent.Sub(began))
	w.Settle()
	var stored, remembered int
	w.Query("SELECT (SELECT count(*) FROM inbox WHERE name = 'message'), (SELECT count(*) FROM strangers)", &stored, &remembered)
	if reply.Chat != faketg.Owner || stored != 1 || remembered > 50 || len(w.TG.Messages()) != 1 {
		t.Errorf("%d messages and %d strangers are stored, and the bot said %d things", stored, remembered, len(w.TG.Messages()))
	}
}
