package awake

import (
	"bufio"
	"os/exec"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"bridge/tests/must"
	"bridge/tests/tools"
)

func TestDesktop(t *testing.T) {
	asked := make(chan dbus.Sender, 1)
	for _, desktop := range []struct {
		name, path, iface string
		inhibit           any
	}{
		{"org.gnome.SessionManager", "/org/gnome/SessionManager", "org.gnome.SessionManager",
			func(from dbus.Sender, _ string, _ uint32, _ string, _ uint32) (uint32, *dbus.Error) {
				asked <- from
				return 1, nil
			}},
		{"org.freedesktop.PowerManagement", "/org/freedesktop/PowerManagement/Inhibit", "org.freedesktop.PowerManagement.Inhibit",
			func(from dbus.Sender, _, _ string) (uint32, *dbus.Error) {
				asked <- from
				return 1, nil
			}},
	} {
		server := exec.CommandContext(t.Context(), tools.Need(t, "dbus-daemon"), "--session", "--nofork", "--print-address", "--address=unix:dir="+t.TempDir())
		printed := must.Get(server.StdoutPipe())
		must.Do(server.Start())
		address := strings.TrimSpace(must.Get(bufio.NewReader(printed).ReadString('\n')))
		t.Setenv("DBUS_SESSION_BUS_ADDRESS", address)
		t.Setenv("DBUS_SYSTEM_BUS_ADDRESS", address)
		bus := must.Get(dbus.Connect(address))
		t.Cleanup(func() { _, _ = bus.Close(), server.Wait() })
		must.Do(bus.ExportMethodTable(map[string]any{"Inhibit": desktop.inhibit}, dbus.ObjectPath(desktop.path), desktop.iface))
		must.Get(bus.RequestName(desktop.name, 0))
		signals := make(chan *dbus.Signal, 10)
		bus.Signal(signals)

		release := Keep(t.Context(), func(err error) { t.Error(err); asked <- "" })
		holder := string(<-asked)
		must.Do(bus.AddMatchSignal(dbus.WithMatchMember("NameOwnerChanged"), dbus.WithMatchArg(0, holder)))
		must.Do(bus.BusObject().Call("org.freedesktop.DBus.GetNameOwner", 0, holder).Err) // its request lasts while it is connected
		release()
		for signal := range signals {
			if signal.Body[0] == holder {
				break
			}
		}
	}
}
