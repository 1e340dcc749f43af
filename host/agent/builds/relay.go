package builds

import (
	"context"
	"io"
	"net"
	"time"

	"bridge/host/control"
	"bridge/host/sys/backoff"
)

// restartTime is how long an agent's `bridge` command waits for a daemon to come back.
const restartTime = time.Minute

// openRelay gives the agent's `bridge` commands one address for whichever daemon is running. It adds no rights: each
// call carries its own key.
func openRelay(ctx context.Context, state string) (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(ctx, state, caller)
		}
	}()
	return listener, nil
}

func relay(ctx context.Context, state string, caller net.Conn) {
	defer func() { _ = caller.Close() }()
	daemon := dialDaemon(ctx, state)
	if daemon == nil {
		return
	}
	go func() {
		_, _ = io.Copy(daemon, caller) // until the caller hangs up
		_ = daemon.Close()
	}()
	_, _ = io.Copy(caller, daemon)
}

func dialDaemon(ctx context.Context, state string) net.Conn {
	ctx, cancel := context.WithTimeout(ctx, restartTime)
	defer cancel()
	for {
		if contact, err := control.Find(state); err == nil {
			if conn, err := new(net.Dialer).DialContext(ctx, "tcp", contact.Addr); err == nil {
				return conn
			}
		}
		if !backoff.Sleep(ctx, glance) {
			return nil
		}
	}
}
