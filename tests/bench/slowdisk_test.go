package bench

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"bridge/tests/harness"
)

// BenchmarkNoteOnASlowDisk makes every disk sync take 200 ms, and counts how many a `note:` waits for until its receipt.
func BenchmarkNoteOnASlowDisk(b *testing.B) {
	const sync, allowed = 200 * time.Millisecond, 3
	if err := exec.Command("strace", "-o", os.DevNull, "true").Run(); err != nil {
		b.Skipf("strace does not work here: %v", err)
	}
	w := harness.New(b).Start().Stop() // the database is made at full speed
	// With -D the daemon is the process that we started, and strace ends with it.
	cmd := exec.Command("strace", "-D", "-f", "--seccomp-bpf", "-o", os.DevNull, "-e", "trace=fsync,fdatasync",
		"-e", fmt.Sprint("inject=fsync,fdatasync:delay_enter=", sync.Microseconds()), w.Binary, "run")
	cmd.Env, cmd.Dir = w.Env, w.Model.Home
	w.Spawn(cmd)
	untilSaid(w, "/help", "")()

	took := median(5, func() time.Duration {
		time.Sleep(4 * sync) // the last reply is still being recorded
		return untilSaid(w, "note: buy milk", "Inbox/")()
	})
	report(b, inMillis(took), "ms")
	report(b, float64(took/sync), "syncs")
	if took/sync > allowed {
		b.Errorf("a note took %v, which is more than %d syncs", took, allowed)
	}
}
