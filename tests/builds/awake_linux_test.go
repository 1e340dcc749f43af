package builds_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"bridge/tests/fakemodel"
	"bridge/tests/must"
	"bridge/tests/tools"
)

// logind gives the bridge a system bus of its own, and counts the locks against idle sleep that are held on it.
func (w *world) logind() *atomic.Int32 {
	dir := must.Get(os.MkdirTemp("", "bus")) // the test's own folder is too long a path for a socket
	server := exec.CommandContext(w.T.Context(), tools.Need(w.T, "dbus-daemon"), "--session", "--nofork", "--print-address", "--address=unix:dir="+dir)
	printed := must.Get(server.StdoutPipe())
	w.Must(server.Start())
	address := strings.TrimSpace(must.Get(bufio.NewReader(printed).ReadString('\n')))
	bus, locks := must.Get(dbus.Connect(address)), new(atomic.Int32)
	w.T.Cleanup(func() { _, _, _ = bus.Close(), server.Wait(), os.RemoveAll(dir) })
	w.Must(bus.ExportMethodTable(map[string]any{"Inhibit": func(what, _, _, mode string) (dbus.UnixFD, *dbus.Error) {
		ours, theirs, err := os.Pipe()
		if err != nil || what != "idle" || mode != "block" {
			return 0, &dbus.ErrMsgInvalidArg
		}
		locks.Add(1)
		fd := dbus.UnixFD(theirs.Fd())
		time.AfterFunc(2*time.Second, func() { _ = theirs.Close() }) // once it has been passed on
		go func() {
			_, _ = io.Copy(io.Discard, ours)
			locks.Add(-1)
		}()
		return fd, nil
	}}, "/org/freedesktop/login1", "org.freedesktop.login1.Manager"))
	must.Get(bus.RequestName("org.freedesktop.login1", 0))
	w.Setenv("DBUS_SYSTEM_BUS_ADDRESS", address)
	return locks
}

func TestTheComputerStaysAwakeOnlyWhileARunOrABuildWorks(t *testing.T) {
	w := newWorld(t)
	locks := w.logind()
	held := func(want int32) { w.Eventually("the locks against sleep", func() bool { return locks.Load() == want }) }
	answer, finish := make(chan struct{}), make(chan struct{})
	w.Model.Script(fakemodel.Text("hello").After(answer))
	w.start().TG.Send("hello")
	held(1)
	close(answer)
	held(0)

	w.build("build shop: write a file", fakemodel.Text("done").After(finish))
	held(2)
	w.Kill()
	held(1)
	close(finish)
	held(0)
}
