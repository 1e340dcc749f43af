package proc

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"bridge/tests/must"
)

// TestMain lets the test binary play other programs, as "BINARY play ROLE ARGS".
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "play" {
		play(os.Args[2], os.Args[3:])
		return
	}
	goleak.VerifyTestMain(m)
}

func role(args ...string) []string {
	return append([]string{must.Get(os.Executable()), "play"}, args...)
}

func player(args ...string) *exec.Cmd { return must.Get(Command(role(args...), "", nil)) }

// spawn starts a role that shares our output.
func spawn(cmd *exec.Cmd) {
	cmd.Stdout = os.Stdout
	must.Do(cmd.Start())
}

// linger says who this process is and stays.
func linger(name string) {
	fmt.Printf("%s\n", must.Get(json.Marshal(map[string]ID{name: Self()})))
	time.Sleep(2 * time.Minute)
}

func play(name string, args []string) {
	switch name {
	case "linger":
		linger(args[0])
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		linger("root")
	case "polite":
		asked := make(chan os.Signal, 1)
		signal.Notify(asked, syscall.SIGTERM)
		go linger("root")
		<-asked
		os.Exit(7)
	case "orphan":
		spawn(inNewSession(player("linger", "orphan")))
	case "server":
		server := inNewSession(player("linger", "server"))
		out := must.Get(server.StdoutPipe())
		must.Do(server.Start())
		fmt.Print(must.Get(bufio.NewReader(out).ReadString('\n')))
	case "family":
		family()
	case "owner":
		cmd := player("family")
		cmd.Stdout = os.Stdout
		must.Get(Start(cmd, NewRegistry(args[0])))
		linger("owner")
	case "echo":
		must.Get(io.Copy(os.Stdout, os.Stdin))
		fmt.Fprintf(os.Stderr, "%q", args[1:])
		os.Exit(must.Get(strconv.Atoi(args[0])))
	case "descends":
		fmt.Print(DescendsFrom(must.Get(strconv.Atoi(args[0]))))
	case "boot":
		fmt.Print(BootID())
	}
}

// family starts one descendant of each kind that is hard to find, and one that must be spared.
func family() {
	spawn(inNewSession(player("linger", "session")))
	unmarked := inNewSession(player("linger", "unmarked"))
	unmarked.Env = append(os.Environ(), markerVar+"=")
	spawn(unmarked)
	middle := player("orphan")
	spawn(middle)
	must.Do(middle.Wait())
	detached := player("linger", "detached")
	detached.Stdout = os.Stdout
	must.Get(Detach(detached))
	linger("root")
}

// cast holds the processes of a test by name.
type cast map[string]ID

// launch starts cmd by the given means, and waits until count processes have said who they are.
func launch(t *testing.T, cmd *exec.Cmd, count int, start func() error) cast {
	t.Helper()
	r, w, err := os.Pipe()
	must.Do(err)
	defer func() { _ = r.Close() }()
	cmd.Stdout = w
	must.Do(start())
	must.Do(w.Close())
	c := cast{}
	t.Cleanup(func() {
		for _, id := range c {
			id.Kill()
		}
	})
	for lines := bufio.NewScanner(r); len(c) < count; {
		if !lines.Scan() {
			t.Fatalf("only %v started", c)
		}
		must.Do(json.Unmarshal(lines.Bytes(), &c))
	}
	return c
}

func launchTree(t *testing.T, reg *Registry, count int, args ...string) (tree *Tree, c cast) {
	t.Helper()
	cmd := player(args...)
	c = launch(t, cmd, count, func() (err error) { tree, err = Start(cmd, reg); return err })
	t.Cleanup(func() { tree.Stop(0) })
	return tree, c
}

// expectAlive checks that exactly the named processes are running.
func (c cast) expectAlive(t *testing.T, names ...string) {
	t.Helper()
	want := map[string]bool{}
	for _, name := range names {
		want[name] = true
	}
	for name, id := range c {
		if !want[name] {
			awaitExit([]ID{id}, 10*time.Second)
		}
		if id.Alive() != want[name] {
			t.Errorf("%s: alive = %v", name, id.Alive())
		}
	}
}
