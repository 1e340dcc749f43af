package supervise

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"go.uber.org/goleak"
)

// TestMain lets the test binary play a helper that holds a lock, as a server holds its port.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "serve" {
		lock := flock.New(os.Args[2])
		if locked, _ := lock.TryLock(); !locked {
			fmt.Fprintln(os.Stderr, "cannot lock")
			os.Exit(3)
		}
		fmt.Printf("serving %s as %d\n", os.Getenv("VOICE"), os.Getpid())
		time.Sleep(2 * time.Minute)
		_ = lock.Close()
		return
	}
	// lumberjack has no way to end its clean-up goroutine.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("gopkg.in/natefinch/lumberjack%2ev2.(*Logger).millRun"))
}

type rig struct {
	*Supervisor
	t       *testing.T
	dir     string
	seconds atomic.Int64
	retry   chan time.Time
	notices chan Status
}

func newRig(t *testing.T, dir string) *rig {
	r := &rig{t: t, dir: dir, retry: make(chan time.Time), notices: make(chan Status, 10)}
	r.Supervisor = New(Options{
		StateDir:  dir,
		LogDir:    dir,
		OnFailing: func(s Status) { r.notices <- s },
		Now:       func() time.Time { return time.Unix(r.seconds.Load(), 0) },
		After: func(delay time.Duration) <-chan time.Time {
			if delay != 5*time.Minute {
				t.Errorf("waits %s", delay)
			}
			return r.retry
		},
	})
	t.Cleanup(r.Close)
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) lockPath() string { return filepath.Join(r.dir, "port", "lock") }

// declare applies the one helper. It dies at once unless openPort has been called.
func (r *rig) declare(voice string) {
	self, err := os.Executable()
	r.check(err)
	r.check(r.Apply([]Helper{{Name: "speech", Args: []string{self, "serve", r.lockPath()}, Env: map[string]string{"VOICE": voice}}}))
}

func (r *rig) openPort() { r.check(os.MkdirAll(filepath.Dir(r.lockPath()), 0o700)) }

func (r *rig) await(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("never %s: %+v", what, r.List())
		}
	}
}

func (r *rig) awaitServing(voice string, restarts int) (s Status) {
	r.t.Helper()
	r.await("serving", func() bool {
		s = r.List()[0]
		log, _ := os.ReadFile(s.Log)
		return s.State == Running && s.Restarts == restarts &&
			strings.HasSuffix(string(log), fmt.Sprintf("serving %s as %d\n", voice, s.PID))
	})
	return s
}

func (r *rig) awaitWaiting(restarts int) {
	r.t.Helper()
	r.await("waiting", func() bool { s := r.List()[0]; return s.State == Waiting && s.Restarts == restarts })
}

func (r *rig) portFree() bool {
	lock := flock.New(r.lockPath())
	locked, _ := lock.TryLock()
	r.check(lock.Close())
	return locked
}

func (r *rig) kill(s Status) {
	process, err := os.FindProcess(s.PID)
	r.check(err)
	r.check(process.Kill())
}

func TestReloadTouchesOnlyWhatChanged(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.openPort()
	r.declare("a")
	first := r.awaitServing("a", 0)
	r.declare("a")
	if err := r.Apply([]Helper{{Name: "broken"}}); err == nil {
		t.Error("a helper without a program was accepted")
	}
	if again := r.List()[0]; again != first {
		t.Errorf("was %+v, is %+v", first, again)
	}

	r.declare("b")
	r.awaitServing("b", 0)
	r.check(r.Apply(nil))
	r.declare("c")
	r.awaitServing("c", 0)
	r.check(r.Apply(nil))
	r.await("ended", r.portFree)
	if len(r.notices) != 0 || len(r.List()) != 0 {
		t.Errorf("%d notices, helpers %+v", len(r.notices), r.List())
	}
}

func TestSteadyHelperComesStraightBack(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.openPort()
	r.declare("a")
	first := r.awaitServing("a", 0)
	r.seconds.Add(60)
	r.kill(first)
	r.awaitServing("a", 1)
	r.Close()
	r.await("ended", r.portFree)
	if len(r.notices) != 0 {
		t.Errorf("got a notice: %+v", <-r.notices)
	}
}

func TestFailingHelperWaitsAndIsReportedOnce(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.declare("a")
	notice := <-r.notices
	log, _ := os.ReadFile(notice.Log)
	if notice.Error != "exit status 3" || notice.RetryAt != 300 || string(log) != "cannot lock\n" {
		t.Errorf("got %+v and the log %q", notice, log)
	}
	r.declare("a")
	r.retry <- time.Time{}
	r.awaitWaiting(1)
	r.openPort()
	r.retry <- time.Time{}
	serving := r.awaitServing("a", 2)
	if len(r.notices) != 0 {
		t.Fatal("one fault was reported twice")
	}

	r.seconds.Add(60)
	r.kill(serving)
	r.kill(r.awaitServing("a", 3))
	if notice := <-r.notices; notice.Restarts != 3 {
		t.Errorf("the next fault was reported as %+v", notice)
	}
	r.check(r.Switch("speech", true))
	r.awaitServing("a", 0)
}

func TestMissingProgramIsReported(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.check(r.Apply([]Helper{{Name: "speech", Args: []string{"no-such-program"}}}))
	if notice := <-r.notices; !strings.Contains(notice.Error, "no-such-program") {
		t.Errorf("got %+v", notice)
	}
}

func TestOffSwitchLastsUntilReboot(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.openPort()
	r.declare("a")
	r.awaitServing("a", 0)
	r.check(r.Switch("speech", false))
	r.await("ended", r.portFree)
	if err := r.Switch("other", false); !errors.Is(err, ErrUnknown) {
		t.Errorf("got %v", err)
	}
	r.Close()

	r = newRig(t, r.dir)
	r.declare("b")
	if s := r.List()[0]; s.State != Off {
		t.Errorf("after a restart: %+v", s)
	}
	r.check(r.Switch("speech", true))
	r.awaitServing("b", 0)
	r.Close()

	r.check(os.WriteFile(r.switchPath("speech"), []byte("an earlier boot"), 0o600))
	r = newRig(t, r.dir)
	r.declare("c")
	r.awaitServing("c", 0)
}

func TestValidateNamesTheFault(t *testing.T) {
	args := []string{"program"}
	for want, helpers := range map[string][]Helper{
		`"a/../b"`: {{Name: "a/../b", Args: args}},
		`""`:       {{Args: args}},
		"twice":    {{Name: "a", Args: args}, {Name: "a", Args: args}},
		"args":     {{Name: "a"}},
		"limit":    make([]Helper, maxHelpers+1),
	} {
		if err := Validate(helpers); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
