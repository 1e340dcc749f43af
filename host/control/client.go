package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"bridge/host/sys/atomicfile"
)

// Call fails with ErrNotRunning before it has sent anything, and with ErrLost when the daemon may have acted on the call.
var (
	ErrNotRunning = errors.New("the bridge is not running: start it with `bridge run`")
	ErrLost       = errors.New("the bridge stopped before it answered")
)

// InRun reports whether this process was started by an agent's run.
func InRun() bool { return os.Getenv(RunKeyVar) != "" }

// Find returns the address and key of the daemon that uses the state folder dir. Inside an agent's run they come from
// the environment instead, and carry only that run's rights.
func Find(dir string) (Contact, error) {
	if InRun() {
		return Contact{Addr: os.Getenv(AddrVar), Key: os.Getenv(RunKeyVar)}, nil
	}
	var contact Contact
	// After a crash some other program may have the port.
	if atomicfile.ReadJSON(filepath.Join(dir, fileName), &contact) != nil || !contact.Process.Alive() {
		return Contact{}, ErrNotRunning
	}
	return contact, nil
}

// Running reports whether Find finds a daemon.
func Running(dir string) bool {
	_, err := Find(dir)
	return err == nil
}

// Call runs a method in the daemon that uses the state folder dir. The result may be nil.
func Call(ctx context.Context, dir, method string, args, result any) error {
	contact, err := Find(dir)
	if err != nil {
		return err
	}
	req := request{Key: contact.Key, Method: method}
	if req.Args, err = json.Marshal(args); err != nil {
		return err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", contact.Addr)
	if err != nil {
		return ErrNotRunning
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	var resp response
	if err = json.NewEncoder(conn).Encode(req); err == nil {
		err = json.NewDecoder(conn).Decode(&resp)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fmt.Errorf("%w (%v)", ErrLost, err)
	case resp.Error != nil:
		return resp.Error
	case result == nil:
		return nil
	}
	return json.Unmarshal(resp.Result, result)
}
