package awake

import (
	"context"
	"errors"
	"syscall"

	"github.com/godbus/dbus/v5"
)

const who, why = "bridge", "An agent is at work"

// hold asks the desktop, which decides about idle sleep where there is one, and otherwise logind. Asking both would keep
// some desktops from locking the screen.
func hold(ctx context.Context) error {
	desktopErr := holdDesktop(ctx)
	if desktopErr == nil {
		return nil
	}
	return errors.Join(desktopErr, holdLogind(ctx))
}

// holdDesktop makes a request that lasts as long as its connection.
func holdDesktop(ctx context.Context) error {
	bus, err := dbus.SessionBusPrivateNoAutoStartup(dbus.WithContext(ctx))
	if err != nil {
		return err
	}
	defer func() { _ = bus.Close() }()
	if err = bus.Auth(nil); err == nil {
		err = bus.Hello()
	}
	if err != nil {
		return err
	}
	const gnome, others, suspend = "org.gnome.SessionManager", "org.freedesktop.PowerManagement", uint32(4)
	err = bus.Object(gnome, "/org/gnome/SessionManager").
		CallWithContext(ctx, gnome+".Inhibit", dbus.FlagNoAutoStart, who, uint32(0), why, suspend).Err
	if err != nil { // KDE, Xfce and the like
		err = bus.Object(others, "/org/freedesktop/PowerManagement/Inhibit").
			CallWithContext(ctx, others+".Inhibit.Inhibit", dbus.FlagNoAutoStart, who, why).Err
	}
	if err == nil {
		<-ctx.Done()
	}
	return err
}

// holdLogind takes a lock that lasts until its file is closed.
func holdLogind(ctx context.Context) error {
	bus, err := dbus.ConnectSystemBus(dbus.WithContext(ctx))
	if err != nil {
		return err
	}
	defer func() { _ = bus.Close() }()
	const logind = "org.freedesktop.login1"
	var lock dbus.UnixFD
	if err := bus.Object(logind, "/org/freedesktop/login1").
		CallWithContext(ctx, logind+".Manager.Inhibit", 0, "idle", who, why, "block").Store(&lock); err != nil {
		return err
	}
	syscall.CloseOnExec(int(lock)) // or a child would keep the computer awake
	<-ctx.Done()
	return syscall.Close(int(lock))
}
