package presence

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"bridge/host/sys/proc"
	"bridge/tests/tools"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// noDesktop hides the developer's own desktop.
func noDesktop(t *testing.T) {
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+filepath.Join(t.TempDir(), "none"))
	for _, name := range []string{"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"} {
		t.Setenv(name, "")
	}
}

// serve starts a server and returns the address that it prints.
func serve(t *testing.T, name string, args ...string) string {
	t.Helper()
	cmd := exec.Command(tools.Need(t, name), args...)
	r, w, err := os.Pipe()
	check(t, err)
	cmd.Stdout = w
	tree, err := proc.Start(cmd, nil)
	check(t, err)
	check(t, w.Close())
	t.Cleanup(func() { tree.Stop(5 * time.Second); _ = r.Close() })
	line, err := bufio.NewReader(r).ReadString('\n')
	check(t, err)
	return strings.TrimSpace(line)
}

func startX(t *testing.T) string { return ":" + serve(t, "Xvfb", "-displayfd", "1", "-noreset") }

// offer starts a session bus on which name has one method.
func offer(t *testing.T, name string, path dbus.ObjectPath, iface, method string, answer any) {
	address := serve(t, "dbus-daemon", "--session", "--nofork", "--print-address", "--address=unix:dir="+t.TempDir())
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", address)
	bus, err := dbus.Connect(address)
	check(t, err)
	t.Cleanup(func() { _ = bus.Close() })
	check(t, bus.ExportMethodTable(map[string]any{method: answer}, path, iface))
	_, err = bus.RequestName(name, 0)
	check(t, err)
}

func awaitIdle(t *testing.T, good func(time.Duration) bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if idle, known := desktopIdle(t.Context()); known && good(idle) {
			return
		}
	}
	t.Fatal("the idle time never came")
}

func TestIdleIsUnknownWithoutADesktop(t *testing.T) {
	noDesktop(t)
	if idle, known := desktopIdle(t.Context()); known {
		t.Errorf("got %s", idle)
	}
}

func TestX11InputResetsIdleTime(t *testing.T) {
	noDesktop(t)
	xdotool := tools.Need(t, "xdotool")
	t.Setenv("DISPLAY", startX(t))
	awaitIdle(t, func(idle time.Duration) bool { return idle > 500*time.Millisecond })
	awaitIdle(t, func(idle time.Duration) bool {
		check(t, exec.Command(xdotool, "key", "a").Run())
		return idle < 500*time.Millisecond
	})

	t.Setenv("WAYLAND_DISPLAY", "wayland-0")
	if _, known := desktopIdle(t.Context()); known {
		t.Error("the X server was believed under Wayland")
	}
}

func TestGnomeIdleTime(t *testing.T) {
	noDesktop(t)
	const monitor = "org.gnome.Mutter.IdleMonitor"
	offer(t, monitor, "/org/gnome/Mutter/IdleMonitor/Core", monitor, "GetIdletime",
		func() (uint64, *dbus.Error) { return 42_000, nil })
	awaitIdle(t, func(idle time.Duration) bool { return idle == 42*time.Second })
}

func TestServiceStartedBeforeTheDesktopFindsIt(t *testing.T) {
	noDesktop(t)
	env := dbus.MakeVariant([]string{"LANG=C", "DISPLAY=" + startX(t)})
	offer(t, "org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.DBus.Properties", "Get",
		func(_, _ string) (dbus.Variant, *dbus.Error) { return env, nil })
	awaitIdle(t, func(idle time.Duration) bool { return idle > 0 })
}
