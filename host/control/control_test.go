package control

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// serve starts a server that knows the run key "run". Its method "wait" reports on entered, and again when it is let go.
func serve(t *testing.T) (dir string, s *Server, entered chan struct{}, stop func()) {
	s, err := Listen(func(key string) bool { return key == "run" }, strings.NewReplacer("secret", "***").Replace)
	if err != nil {
		t.Fatal(err)
	}
	entered = make(chan struct{}, 2)
	Handle(s, "who", UserOrRun, func(_ context.Context, c Caller, _ any) (string, error) { return c.RunKey, nil })
	Handle(s, "fail", UserOnly, func(context.Context, Caller, any) (any, error) { return nil, Errorf(Stopped, "a secret") })
	Handle(s, "wait", UserOnly, func(ctx context.Context, _ Caller, _ any) (any, error) {
		entered <- struct{}{}
		<-ctx.Done()
		entered <- struct{}{}
		return nil, ctx.Err()
	})
	dir = t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	served := make(chan struct{})
	go func() {
		defer close(served)
		if err := s.Serve(ctx, dir); err != nil {
			t.Error(err)
		}
	}()
	stop = func() { cancel(); <-served }
	t.Cleanup(stop)
	for _, err := Find(dir); err != nil; _, err = Find(dir) {
		time.Sleep(time.Millisecond)
	}
	return dir, s, entered, stop
}

func TestARunsKeyOpensOnlyItsOwnMethods(t *testing.T) {
	dir, s, _, _ := serve(t)
	if e, ok := errors.AsType[*Error](Call(t.Context(), dir, "fail", nil, nil)); !ok || *e != (Error{Stopped, "a ***"}) {
		t.Errorf("the user got %v", e)
	}
	t.Setenv(AddrVar, s.Addr())
	t.Setenv(RunKeyVar, "run")
	var who string
	if err := Call(t.Context(), dir, "who", nil, &who); err != nil || who != "run" {
		t.Errorf("the run is %q (%v)", who, err)
	}
	if err := Call(t.Context(), dir, "fail", nil, nil); err == nil || !strings.Contains(err.Error(), "may not") {
		t.Errorf("the run got %v", err)
	}
	t.Setenv(RunKeyVar, "stale")
	if err := Call(t.Context(), dir, "who", nil, &who); err == nil {
		t.Error("a stale key was accepted")
	}
}

func TestEitherSideNoticesWhenTheOtherGoes(t *testing.T) {
	dir, _, entered, stop := serve(t)
	ctx, hangUp := context.WithCancel(t.Context())
	go func() { <-entered; hangUp() }()
	if err := Call(ctx, dir, "wait", nil, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("hanging up gave %v", err)
	}
	<-entered

	go func() { <-entered; stop() }()
	if err := Call(t.Context(), dir, "wait", nil, nil); !errors.Is(err, ErrLost) {
		t.Errorf("a shutdown gave %v", err)
	}
	stop()
	if err := Call(t.Context(), dir, "who", nil, nil); !errors.Is(err, ErrNotRunning) {
		t.Errorf("no daemon gave %v", err)
	}
}

// Windows refuses to remove a file that is open, and a daemon that has moved to a new program leaves a live process behind.
func TestAStoppedServerIsNotFoundThoughACommandWasLookingForIt(t *testing.T) {
	dir, _, _, stop := serve(t)
	reader, err := os.Open(filepath.Join(dir, fileName))
	if err != nil {
		t.Fatal(err)
	}
	closed := make(chan error)
	time.AfterFunc(50*time.Millisecond, func() { closed <- reader.Close() })
	stop()
	if err := <-closed; err != nil || Running(dir) {
		t.Errorf("it is still found (%v)", err)
	}
}
