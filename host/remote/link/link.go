// Package link carries calls both ways over one stream of bytes, such as the standard streams of ssh. Each call has a
// stream of its own, so none waits for another, and takes one round trip.
package link

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/hashicorp/yamux"

	"bridge/host/sys/backoff"
	"bridge/host/sys/fault"
	"bridge/host/sys/wake"
)

const (
	// maxCalls is how many of the other side's calls are served at once.
	maxCalls = 128
	// During a call, a pause of pingEvery has the other side asked whether it is there. After doubt without a byte from it
	// the link is silent, and after silence it is broken.
	pingEvery, doubt, silence = time.Second, 2 * time.Second, 10 * time.Second
	// freshFor is how long a byte from the other side is taken to show that it is there.
	freshFor = 1500 * time.Millisecond
)

// CodeOffline is the code of a call that the other side did not answer. It is also what a run then waits for.
const CodeOffline = "offline"

// CodeLater is the code of a call that the other side could not take just now, as with a full disk.
const CodeLater = "later"

// ErrLost means that the link broke during a call, which the other side may have acted on.
var ErrLost = fault.New(CodeOffline, "the connection broke before the other computer answered")

// Handler serves one call, whose arguments are the stream's first frame. Its result is the last frame back.
// ctx ends when the caller hangs up, or with the cause ErrLost when the link breaks.
type Handler func(ctx context.Context, s *Stream) (any, error)

// Handle makes a Handler of a function that takes the arguments and nothing more.
func Handle[A, R any](serve func(context.Context, A) (R, error)) Handler {
	return func(ctx context.Context, s *Stream) (any, error) {
		var args A
		if err := s.Receive(&args); err != nil {
			return nil, err
		}
		return serve(s.UntilHungUp(ctx), args)
	}
}

// Config describes one end.
type Config struct {
	// Computer is the other side's name at the hub, and empty at the other end. See the marks in paths.go.
	Computer string
	Dir      string              // holds the files of a call while it is served
	Redact   func(string) string // gets all that is sent, except files
	Handlers map[string]Handler
	// OnSilence, if set, is called when Link.Silent has changed.
	OnSilence func()
}

// Link is one connection. Its methods are safe for concurrent use.
type Link struct {
	Config
	life    context.Context
	session *yamux.Session

	pulse   wake.State // guards the rest
	heard   time.Time
	pinging bool
	silent  bool
}

// New begins a link that lasts until conn breaks or life ends. The caller must call Serve.
func New(life context.Context, conn io.ReadWriteCloser, config Config) *Link {
	options := yamux.DefaultConfig()
	options.EnableKeepAlive, options.ConnectionWriteTimeout, options.LogOutput = false, silence, io.Discard
	begin := yamux.Server
	if config.Computer != "" {
		begin = yamux.Client
	}
	l := &Link{Config: config, life: life}
	l.session, _ = begin(listening{conn, l}, options) // the options are valid
	return l
}

// Close breaks the link.
func (l *Link) Close() { _ = l.session.Close() }

// Works reports whether there is a link, and it has not broken.
func (l *Link) Works() bool { return l != nil && !l.session.IsClosed() }

// Serve answers the other side's calls, and returns once the link has broken and they have ended.
func (l *Link) Serve() {
	var calls sync.WaitGroup
	defer calls.Wait()
	ctx, lost := context.WithCancelCause(context.WithoutCancel(l.life))
	defer lost(ErrLost)
	defer l.Close()
	defer context.AfterFunc(l.life, l.Close)()
	for room := make(chan struct{}, maxCalls); l.session.NumStreams() < 8*maxCalls; {
		conn, err := l.session.AcceptStream()
		if err != nil {
			return
		}
		s := &Stream{Dir: filepath.Join(l.Dir, rand.Text()), link: l, conn: conn}
		select {
		case room <- struct{}{}:
			calls.Go(func() {
				defer func() { <-room }()
				l.answer(ctx, s)
			})
		default:
			_ = s.fail(fault.New(CodeLater, "the other computer is serving %d calls already", maxCalls)) // it may have gone
			s.Close()
		}
	}
}

func (l *Link) answer(ctx context.Context, s *Stream) {
	defer s.Close()
	var method string
	if s.Receive(&method) != nil {
		return
	}
	var result any
	err := fault.New("unknown", "the other computer does not know %.40q: run the same version of bridge on both", method)
	if handler := l.Handlers[method]; handler != nil {
		result, err = handler(ctx, s)
	}
	if l.life.Err() != nil {
		return // to the caller, a shutdown is a broken link. The next start may need the call's files.
	}
	if err == nil {
		err = s.Send(result)
	}
	if err != nil && !errors.Is(err, ErrLost) {
		_ = s.fail(err) // it may have gone
	}
	_ = os.RemoveAll(s.Dir) // whatever is left goes with retention
}

// Open begins a call, and sends its first frames. The caller closes it.
func (l *Link) Open(method string, frames ...any) (*Stream, error) {
	conn, err := l.session.OpenStream()
	if err != nil {
		l.Close()
		return nil, ErrLost
	}
	open, closed := context.WithCancel(l.life)
	s := &Stream{link: l, conn: conn, closed: closed}
	go l.watch(open)
	if err := s.sendAll(append([]any{method}, frames...)); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Call makes a call, and decodes its result. The files that come with that go into dir. After an error, result may
// still be written to.
func (l *Link) Call(ctx context.Context, method, dir string, result any, frames ...any) error {
	_, err := backoff.Await(ctx, func() (any, error) {
		s, err := l.Open(method)
		if err != nil {
			return nil, err
		}
		defer s.Close()
		defer context.AfterFunc(ctx, s.Close)()
		s.Dir = dir
		unsent := make(chan error, 1)
		go func() { // the other side may refuse without reading on, and a large file would then never be sent
			if err := s.sendAll(frames); err != nil {
				unsent <- err
				s.Close()
			}
		}()
		if err = s.Receive(result); errors.Is(err, ErrLost) && len(unsent) > 0 {
			err = <-unsent
		}
		return nil, err
	})
	return err
}
