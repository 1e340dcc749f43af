package service_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"bridge/host/chat/telegram"
	"bridge/host/ops/doctor"
	"bridge/host/script/api"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

const echoCommand = `bridge.command { name = "say", run = function(msg) msg:reply(msg.args) end }`

// limitFiles keeps the daemon from writing past a size in any file, which to it is a full disk.
func limitFiles(w *harness.World, size uint64) {
	w.Must(unix.Prlimit(w.Daemon().Cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
}

func TestAFullDiskAcknowledgesNothingAndRecoversUnaided(t *testing.T) {
	w := world(t).Lua(echoCommand).Start()
	w.Settle()
	limitFiles(w, 0)
	for i := range 3 {
		w.TG.Send(fmt.Sprint("/say ", i))
	}
	w.WaitStatus("the failure", func(s api.Status) bool { return s.Polling.State == telegram.NotStored })
	w.TG.WaitMessage("I cannot store messages")
	expectFinding(w, "polling", doctor.Fail, "free some disk space")
	if pending := w.TG.Pending(); pending != 3 {
		t.Fatalf("Telegram holds %d of 3 messages", pending)
	}
	limitFiles(w, unix.RLIM_INFINITY)
	w.Settle()
	if got := fmt.Sprint(w.TG.Texts()[1:]); got != "[0 1 2]" {
		t.Errorf("the answers are %s", got)
	}
}

func TestADiskThatFillsDuringASendRepeatsNothing(t *testing.T) {
	w := world(t).Lua(echoCommand).Start()
	release := w.TG.Fail("sendMessage", faketg.Hang())
	w.TG.Send("/say first")
	w.TG.WaitCall("sendMessage")
	limitFiles(w, 0)
	release()
	w.TG.WaitMessage("first")
	w.TG.Send("/say second")
	w.TG.Delete(w.TG.WaitMessage("I cannot store messages"))
	limitFiles(w, unix.RLIM_INFINITY)
	w.Settle()
	w.Kill().Start().Settle()
	if got := fmt.Sprint(w.TG.Texts()); got != "[first second]" {
		t.Errorf("the answers are %s", got)
	}
}

func TestAFullDiskDoesNotDisablePause(t *testing.T) {
	w := world(t).WithFakeAgent().Start()
	w.TG.Send("fake:wait")
	w.WaitStatus("the run", func(s api.Status) bool { return len(s.Runs) == 1 && !s.Runs[0].Started.IsZero() })
	limitFiles(w, 0)
	w.TG.Send("PAUSE")
	w.WaitStatus("the run to end", func(s api.Status) bool { return len(s.Runs) == 0 })
	limitFiles(w, unix.RLIM_INFINITY)
	w.TG.WaitMessage("Paused")
}

func TestAFullDiskDoesNotDisableAPauseBehindMoreThanOnePoll(t *testing.T) {
	w := world(t).WithFakeAgent().Lua(echoCommand).Start()
	w.TG.Send("fake:wait")
	w.WaitStatus("the run", func(s api.Status) bool { return len(s.Runs) == 1 && !s.Runs[0].Started.IsZero() })
	limitFiles(w, 0)
	for i := range 250 {
		w.TG.Send(fmt.Sprint("/say number ", i))
	}
	w.TG.Send("PAUSE")
	w.WaitStatus("the run to end", func(s api.Status) bool { return len(s.Runs) == 0 && s.Paused })
	limitFiles(w, unix.RLIM_INFINITY)
	w.TG.WaitMessage("Nothing starts until")
	if said := strings.Count(fmt.Sprint(w.TG.Texts()), "number "); said != 250 {
		t.Errorf("%d of 250 messages were answered", said)
	}
}

func TestABacklogOnAFullDiskLeavesNoPauseBehind(t *testing.T) {
	w := world(t).WithFakeAgent().Lua(echoCommand).Start()
	w.Settle()
	limitFiles(w, 0)
	for range 120 {
		w.TG.Send("/say again")
	}
	w.TG.Send("hello")
	w.WaitStatus("work to be held", func(s api.Status) bool { return s.Paused })
	limitFiles(w, unix.RLIM_INFINITY)
	w.TG.WaitMessage("echo: hello")
}
