package presence

import (
	"cmp"
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/jezek/xgb"
	"github.com/jezek/xgb/screensaver"
	"github.com/jezek/xgb/xproto"

	"bridge/host/sys/backoff"
	"bridge/host/sys/proc"
)

func systemIdle(ctx context.Context) (time.Duration, bool) {
	getenv := os.Getenv
	if bus, err := dbus.SessionBusPrivateNoAutoStartup(dbus.WithContext(ctx)); err == nil {
		defer func() { _ = bus.Close() }()
		if bus.Auth(nil) == nil && bus.Hello() == nil {
			if idle, ok := gnomeIdle(ctx, bus); ok {
				return idle, true
			}
			if getenv("DISPLAY") == "" {
				getenv = desktopEnv(ctx, bus)
			}
		}
	}
	// Under Wayland, the X server sees only the input to X programs.
	if getenv("DISPLAY") == "" || getenv("WAYLAND_DISPLAY") != "" {
		return 0, false
	}
	return x11Idle(ctx, getenv("DISPLAY"), getenv("XAUTHORITY"))
}

func gnomeIdle(ctx context.Context, bus *dbus.Conn) (time.Duration, bool) {
	const monitor = "org.gnome.Mutter.IdleMonitor"
	var milliseconds uint64
	err := bus.Object(monitor, "/org/gnome/Mutter/IdleMonitor/Core").
		CallWithContext(ctx, monitor+".GetIdletime", dbus.FlagNoAutoStart).Store(&milliseconds)
	return time.Duration(milliseconds) * time.Millisecond, err == nil
}

// desktopEnv looks up the variables that the desktop has handed to systemd. A service that started
// before the desktop has not inherited them.
func desktopEnv(ctx context.Context, bus *dbus.Conn) func(string) string {
	const systemd = "org.freedesktop.systemd1"
	var entries []string
	_ = bus.Object(systemd, "/org/freedesktop/systemd1").CallWithContext(ctx, // no systemd, no variables
		"org.freedesktop.DBus.Properties.Get", dbus.FlagNoAutoStart, systemd+".Manager", "Environment").Store(&entries)
	return func(name string) string { return proc.Getenv(entries, name) }
}

// x11Turn admits one question at a time: xgb has global tables, and no way to give up on a frozen server.
var x11Turn = sync.OnceValue(func() chan struct{} {
	xgb.Logger.SetOutput(io.Discard)
	return make(chan struct{}, 1)
})

func x11Idle(ctx context.Context, display, authority string) (time.Duration, bool) {
	select {
	case x11Turn() <- struct{}{}:
	case <-ctx.Done():
		return 0, false
	}
	idle, err := backoff.Await(ctx, func() (time.Duration, error) {
		defer func() { <-x11Turn() }()
		return askX11(display, authority)
	})
	return idle, err == nil
}

func askX11(display, authority string) (time.Duration, error) {
	// xgb takes the path of the cookie file from the environment only.
	if authority != "" {
		if err := os.Setenv("XAUTHORITY", authority); err != nil {
			return 0, err
		}
	}
	conn, err := xgb.NewConnDisplay(display)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	if err := screensaver.Init(conn); err != nil {
		return 0, err
	}
	info, err := screensaver.QueryInfo(conn, xproto.Drawable(xproto.Setup(conn).Roots[0].Root)).Reply()
	if err != nil || info == nil { // neither a reply nor an error: the server hung up
		return 0, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	return time.Duration(info.MsSinceUserInput) * time.Millisecond, nil
}
