package service_test

import (
	"fmt"
	"testing"

	"golang.org/x/sys/unix"

	"bridge/host/api"
	"bridge/host/doctor"
	"bridge/host/telegram"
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
	expectFinding(w, "polling", doctor.Fail, "free some disk space")
	if pending := w.TG.Pending(); pending != 3 {
		t.Fatalf("Telegram holds %d of 3 messages", pending)
	}
	limitFiles(w, unix.RLIM_INFINITY)
	w.Settle()
	if got := fmt.Sprint(w.TG.Texts()); got != "[0 1 2]" {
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
	w.WaitStatus("the failure", func(s api.Status) bool { return s.Polling.State == telegram.NotStored })
	limitFiles(w, unix.RLIM_INFINITY)
	w.Settle()
	w.Kill().Start().Settle()
	if got := fmt.Sprint(w.TG.Texts()); got != "[first second]" {
		t.Errorf("the answers are %s", got)
	}
}
