package control

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"bridge/host/sys/atomicfile"
)

// Call fails with ErrNotRunning before it has sent anything, and with ErrLost when the daemon may have acted on the call.
var (
	ErrNotRunning = errors.New("the bridge is not running: start it with `bridge run`")
	ErrLost       = errors.New("the bridge stopped before it answered")
)

// InRun reports whether this process was started by an agent's run.
func InRun() bool { return os.Getenv(RunKeyVar)+os.Getenv(RunFileVar) != "" }

// Find returns the address and key of the daemon that uses the state folder dir. Inside an agent's run they come from
// the environment instead, and carry only that run's rights.
func Find(dir string) (Contact, error) {
	if InRun() {
		key, _ := os.ReadFile(os.Getenv(RunFileVar)) // outside a sandbox there is none
		return Contact{Addr: os.Getenv(AddrVar), Key: cmp.Or(os.Getenv(RunKeyVar), string(key))}, nil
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
	return contact.Call(ctx, method, args, result)
}

// Call runs a method in the daemon. The result may be nil.
func (c Contact) Call(ctx context.Context, method string, args, result any) (err error) {
	req := request{Key: c.Key, Method: method}
	if req.Args, err = json.Marshal(args); err != nil {
		return err
	}
	conn, err := dial(ctx, c.Addr)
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

// PipeKeyVar holds the key for Pipe.
const PipeKeyVar = "BRIDGE_PIPE"

// Pipe joins two streams to a port of the bridge's, after a line with the key.
func Pipe(ctx context.Context, addr, key string, in io.Reader, out io.Writer) error {
	conn, err := dial(ctx, addr)
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(conn, io.MultiReader(strings.NewReader(key+"\n"), in))
		_ = conn.Close()
	}()
	if _, err = io.Copy(out, conn); errors.Is(err, net.ErrClosed) {
		return nil
	}
	return err
}

// dial connects to the daemon. A sandbox has a network of its own, from which only its proxy leads out.
func dial(ctx context.Context, addr string) (net.Conn, error) {
	proxy, err := url.Parse(os.Getenv("HTTP_PROXY"))
	if os.Getenv(RunFileVar) == "" || err != nil || proxy.Host == "" {
		return new(net.Dialer).DialContext(ctx, "tcp", addr)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", proxy.Host)
	if err != nil {
		return nil, err
	}
	password, _ := proxy.User.Password()
	login := base64.StdEncoding.EncodeToString([]byte(proxy.User.Username() + ":" + password))
	_, _ = fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\nProxy-Authorization: Basic %s\r\n\r\n", addr, login) // the read fails too
	// The daemon never speaks first, so the reader takes nothing but the proxy's answer.
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // its body is the connection
	if err != nil || answer.StatusCode != http.StatusOK {
		return nil, errors.Join(ErrNotRunning, conn.Close())
	}
	return conn, nil
}
