// Package control lets the CLI call the daemon: one line of JSON each way over loopback TCP, with a key.
package control

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"sync"
	"time"

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/backoff"
	"bridge/host/sys/proc"
)

// The variables through which an agent's `bridge` reaches the daemon that started it, with that run's rights only.
const (
	AddrVar   = "BRIDGE_RUN_ADDR"
	RunKeyVar = "BRIDGE_RUN_KEY"
	// In a sandbox no variable holds a key, since programs print their environment. This one names a file with it.
	RunFileVar = "BRIDGE_RUN_FILE"
)

// MaxRequest leaves room for 1 MB of text at its most escaped.
const MaxRequest = 8 << 20

const fileName = "control.json"

// Contact is how to reach a daemon. It is kept in a private file.
type Contact struct {
	Addr    string  `json:"addr"`
	Key     string  `json:"key"`
	Process proc.ID `json:"process"`
}

// Env returns the variables that give a run's commands this contact.
func (c Contact) Env() []string { return []string{AddrVar + "=" + c.Addr, RunKeyVar + "=" + c.Key} }

type request struct {
	Key    string          `json:"key"`
	Method string          `json:"method"`
	Args   json.RawMessage `json:"args"`
}

type response struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  *Error          `json:"error,omitempty"`
}

// Error is a failure with the exit code that a command should end with.
type Error struct {
	Exit    int    `json:"exit"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// The exit codes of every command.
const (
	Failed   = 1
	Usage    = 2 // also: not configured
	TimedOut = 3
	Stopped  = 4
)

// Errorf returns an error with an exit code.
func Errorf(exit int, format string, args ...any) error {
	return &Error{Exit: exit, Message: fmt.Sprintf(format, args...)}
}

// Caller is who makes a call: the user, who can read the private file, or else an agent's run.
type Caller struct {
	RunKey string // empty for the user
}

// Rights say who may call a method.
type Rights int

// A UserOrRun method also takes calls from the user, so one that needs a run must check Caller.RunKey.
const (
	UserOnly Rights = iota
	UserOrRun
)

type method struct {
	rights Rights
	call   func(context.Context, Caller, json.RawMessage) (any, error)
}

// Server answers calls.
type Server struct {
	contact  Contact
	listener net.Listener
	redact   func(string) string
	isRun    func(key string) bool
	methods  map[string]method
}

// Listen opens a port. isRun tells whether a key is a live run's; errors pass through redact.
func Listen(isRun func(key string) bool, redact func(string) string) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return &Server{
		contact:  Contact{Addr: listener.Addr().String(), Key: rand.Text(), Process: proc.Self()},
		listener: listener, redact: redact, isRun: isRun, methods: map[string]method{},
	}, nil
}

// Addr is where the server listens.
func (s *Server) Addr() string { return s.contact.Addr }

// Handle adds a method, before Serve. Its context ends when the caller hangs up or the server stops.
func Handle[A, R any](s *Server, name string, rights Rights, call func(context.Context, Caller, A) (R, error)) {
	s.methods[name] = method{rights, func(ctx context.Context, caller Caller, data json.RawMessage) (any, error) {
		var args A
		if err := json.Unmarshal(data, &args); err != nil {
			return nil, Errorf(Usage, "bad arguments for %s: %v", name, err)
		}
		return call(ctx, caller, args)
	}}
}

// Serve writes the server's Contact into dir, where Find reads it, and answers calls until ctx ends.
func (s *Server) Serve(ctx context.Context, dir string) error {
	var calls sync.WaitGroup
	defer calls.Wait()
	defer s.Close()
	path := filepath.Join(dir, fileName)
	if err := atomicfile.WriteJSON(path, s.contact); err != nil {
		return err
	}
	// The process may live on, as the parent of the program that replaces it, so the file must not name it any more.
	defer func() { _ = atomicfile.Remove(path) }()
	defer context.AfterFunc(ctx, s.Close)()
	for {
		conn, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return nil
		case err != nil:
			backoff.Sleep(ctx, 100*time.Millisecond) // out of file handles
		default:
			calls.Go(func() { s.answer(ctx, conn) })
		}
	}
}

// Close stops listening.
func (s *Server) Close() { _ = s.listener.Close() }

func (s *Server) answer(serving context.Context, conn net.Conn) {
	defer func() { _ = conn.Close() }()
	ctx, cancel := context.WithCancel(serving)
	defer cancel()
	_ = conn.SetReadDeadline(time.Now().Add(10 * time.Second))
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now().Add(200 * time.Millisecond)) })()
	var req request
	limited := &io.LimitedReader{R: conn, N: MaxRequest}
	if err := json.NewDecoder(limited).Decode(&req); err != nil {
		if limited.N == 0 {
			s.reply(conn, nil, Errorf(Usage, "the request is over the limit of %d MB", MaxRequest>>20))
			_, _ = io.Copy(io.Discard, conn) // closing on unread bytes would discard the refusal
		}
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	go func() {
		_, _ = io.Copy(io.Discard, conn) // returns when the caller hangs up
		cancel()
	}()
	// To the caller, a shutdown is a lost daemon.
	if result, err := s.dispatch(ctx, req); err == nil || serving.Err() == nil {
		s.reply(conn, result, err)
	}
}

func (s *Server) reply(conn net.Conn, result any, err error) {
	var resp response
	if err == nil {
		resp.Result, err = Marshal(result)
	}
	if err != nil {
		resp.Error = &Error{Exit: Failed, Message: s.redact(err.Error())}
		if e, ok := errors.AsType[*Error](err); ok {
			resp.Error.Exit = e.Exit
		}
	}
	if data, err := Marshal(resp); err == nil {
		_, _ = conn.Write(data) // nobody is left to tell
	}
}

func (s *Server) dispatch(ctx context.Context, req request) (any, error) {
	var caller Caller
	if subtle.ConstantTimeCompare([]byte(req.Key), []byte(s.contact.Key)) != 1 {
		if req.Key == "" || !s.isRun(req.Key) {
			return nil, errors.New("this key belongs to no run that is in progress")
		}
		caller.RunKey = req.Key
	}
	m, known := s.methods[req.Method]
	switch {
	case !known:
		return nil, fmt.Errorf("the running bridge does not know %q: restart it, since it may be an older version", req.Method)
	case m.rights == UserOnly && caller.RunKey != "":
		return nil, errors.New("an agent's run may not do this")
	}
	return m.call(ctx, caller, req.Args)
}

// Marshal leaves "&" and "<" alone, since agents read some results as they are, and redacting must see the text as it is.
func Marshal(value any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return data.Bytes(), err
}
