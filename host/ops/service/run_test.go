package service

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"bridge/host/sys/proc"
	"bridge/tests/must"
)

// daemon describes the service's process as this system's manager starts it.
func (r *rig) daemon(how string) proc.Spec {
	spec := proc.Spec{Args: []string{r.opts.Executable}, Env: r.env("TEST_DAEMON=" + how)}
	if runtime.GOOS == "windows" {
		spec.Args[0] = dirOf(r.opts.Home).path(windowlessName)
	} else {
		spec.Env = append(spec.Env, "BRIDGE_HOME="+r.opts.Home)
	}
	return spec
}

func TestOnlyAFailureAsksForARestart(t *testing.T) {
	r := newRig(t, runtime.GOOS)
	must.Do(r.service().Install(t.Context()))
	for _, c := range []struct {
		how, problems string
		code          int
	}{{"0", "", 0}, {"1", "failing", 1}, {"2", "gave_up", 0}, {"panic", "failing", 2}} {
		must.Do(r.service().Start(t.Context()))
		got := must.Get(proc.Run(t.Context(), r.daemon(c.how)))
		if got.Code != c.code || Stopped(r.opts.Home) != (c.code == 0) {
			t.Errorf("%s: got %+v, stopped %v", c.how, got, Stopped(r.opts.Home))
		}
		r.expectProblems(c.problems)
	}
	if log := must.Get(os.ReadFile(filepath.Join(r.opts.Home, "logs", "crash.log"))); !strings.Contains(string(log), "a bug") {
		t.Errorf("the crash log holds %q", log)
	}
}

func TestTaskGetsItsVariablesAndStaysStopped(t *testing.T) {
	r := newRig(t, runtime.GOOS)
	s := r.service()
	must.Do(s.Install(t.Context()))
	spec := proc.Spec{Args: []string{s.dir.path(windowlessName)}, Env: r.env("TEST_DAEMON=1")}
	if runtime.GOOS != "windows" {
		must.Do(os.Link(r.opts.Executable, spec.Args[0]))
	}
	expectRun := func(when, want string) {
		if got := must.Get(proc.Run(t.Context(), spec)); got.Stdout != want {
			t.Errorf("%s: got %+v", when, got)
		}
	}
	variables := r.opts.Home + "\n" + filepath.Dir(r.opts.Executable) + "\n"
	expectRun("first", variables)
	expectRun("after a crash", variables)
	must.Do(s.Stop(t.Context()))
	expectRun("after a stop", "")
	must.Do(s.dir.write(stoppedFile, "an earlier boot"))
	expectRun("after a reboot", variables)
}

func TestInstallReplacesADaemonThatDoesNotListen(t *testing.T) {
	r := newRig(t, runtime.GOOS)
	must.Do(r.service().Install(t.Context()))
	spec := r.daemon("stay")
	tree := must.Get(proc.Start(must.Get(proc.Command(spec.Args, "", spec.Env)), nil))
	defer tree.Stop(0)
	for deadline := time.Now().Add(time.Minute); r.service().Status(t.Context()).PID != tree.ID().PID; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the service never showed as running")
		}
	}
	r.calls()
	if err := r.service().Start(t.Context()); err != nil || r.calls() != "" {
		t.Errorf("Start disturbed a running service (%v)", err)
	}

	r.opts.StopDaemon = func(context.Context) error { return context.DeadlineExceeded }
	if err := r.service().Install(t.Context()); err != nil || tree.ID().Alive() {
		t.Errorf("got %v, alive %v", err, tree.ID().Alive())
	}
}
