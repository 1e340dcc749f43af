package proc

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"bridge/tests/must"
)

func TestStopEndsEveryDescendantButTheDetached(t *testing.T) {
	for _, grace := range []time.Duration{0, time.Minute} {
		_, other := launchTree(t, nil, 1, "linger", "bystander")
		tree, c := launchTree(t, nil, 5, "family")
		tree.Stop(grace)
		c.expectAlive(t, "detached")
		other.expectAlive(t, "bystander")
	}
}

func TestStopKillsWhatDoesNotListen(t *testing.T) {
	tree, c := launchTree(t, nil, 1, "stubborn")
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() { tree.Stop(20 * time.Millisecond) })
		callers.Go(func() {
			if tree.Wait() == nil {
				t.Error("a killed process looks like a success")
			}
		})
	}
	callers.Wait()
	c.expectAlive(t)
}

func TestKillDescendantsSparesTheRoot(t *testing.T) {
	tree, c := launchTree(t, nil, 5, "family")
	tree.KillDescendants()
	c.expectAlive(t, "root", "detached")
}

func TestWaitEndsAGrandchildThatHoldsThePipe(t *testing.T) {
	var out bytes.Buffer
	cmd := player("orphan")
	cmd.Stdout = &out
	if err := must.Get(Start(cmd, nil)).Wait(); err != nil {
		t.Fatal(err)
	}
	var c cast
	if out.Len() > 0 { // on a busy machine it is killed before it can speak
		must.Do(json.Unmarshal(out.Bytes(), &c))
	}
	c.expectAlive(t)
}

func TestSweepEndsLeftoversOfACrashedOwner(t *testing.T) {
	dir := t.TempDir()
	owner := player("owner", dir)
	c := launch(t, owner, 6, owner.Start)
	if n := NewRegistry(dir).Sweep(); n != 0 {
		t.Errorf("Sweep killed %d processes of a living owner", n)
	}
	c.expectAlive(t, "owner", "root", "session", "unmarked", "orphan", "detached")

	must.Do(owner.Process.Kill())
	_ = owner.Wait()
	NewRegistry(dir).Sweep()
	c.expectAlive(t, "detached")
	if left := must.Get(os.ReadDir(dir)); len(left) != 0 {
		t.Errorf("records left: %v", left)
	}
}

func TestReusedIDIsNeverKilled(t *testing.T) {
	_, c := launchTree(t, nil, 1, "linger", "stranger")
	now := c["stranger"]
	for _, earlier := range []ID{{now.PID, now.Started - 1, now.Boot}, {now.PID, now.Started, "another"}, {}} {
		if earlier.Alive() {
			t.Errorf("%v is alive", earlier)
		}
		earlier.Kill()
		dir := t.TempDir()
		must.Do(os.WriteFile(filepath.Join(dir, recordName("TOKEN", ID{}, earlier)), nil, 0o600))
		if n := NewRegistry(dir).Sweep(); n != 0 || len(must.Get(os.ReadDir(dir))) != 0 {
			t.Errorf("Sweep of %v killed %d, or kept the record", earlier, n)
		}
	}
	c.expectAlive(t, "stranger")
}

func TestRecordLastsAsLongAsTheTree(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	tree, _ := launchTree(t, NewRegistry(dir), 1, "linger", "root")
	during := len(must.Get(os.ReadDir(dir)))
	tree.Stop(0)
	if after := len(must.Get(os.ReadDir(dir))); during != 1 || after != 0 {
		t.Errorf("%d records while running and %d after", during, after)
	}
}

func TestDescendsFrom(t *testing.T) {
	_, c := launchTree(t, nil, 1, "linger", "sibling")
	for pid, want := range map[int]string{os.Getpid(): "true", c["sibling"].PID: "false", 0: "false"} {
		if got := must.Get(Run(t.Context(), Spec{Args: role("descends", strconv.Itoa(pid))})).Stdout; got != want {
			t.Errorf("DescendsFrom(%d) = %s", pid, got)
		}
	}
}

func TestBootIDIsSharedBetweenProcesses(t *testing.T) {
	if got := must.Get(Run(t.Context(), Spec{Args: role("boot")})).Stdout; got == "" || got != BootID() {
		t.Errorf("theirs is %q, ours %q", got, BootID())
	}
}
