package link

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"bridge/host/control"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/tests/must"
)

type parcel struct {
	Dir   string   `at:"folder"`
	Files []string `at:"file"`
}

// pair returns the hub's end of a link whose other end answers the method "m".
func pair(t *testing.T, handler Handler) *Link {
	near, far := net.Pipe()
	redact := func(s string) string { return strings.ReplaceAll(s, "TOKEN", "hidden") }
	hub := New(t.Context(), near, Config{Computer: "laptop", Redact: redact})
	var serving sync.WaitGroup
	serving.Go(hub.Serve)
	serving.Go(New(t.Context(), far, Config{Dir: t.TempDir(), Redact: strings.Clone, Handlers: map[string]Handler{"m": handler}}).Serve)
	t.Cleanup(serving.Wait)
	return hub
}

func TestFoldersAreRespeltAndFilesTravel(t *testing.T) {
	source, dir := filepath.Join(t.TempDir(), "a b.txt"), t.TempDir()
	must.Do(files.Write(source, []byte("figs")))
	hub := pair(t, Handle(func(_ context.Context, p parcel) (parcel, error) {
		if p.Dir != "/code/hidden" || p.Files[0] == source {
			t.Errorf("the other side got %+v", p)
		}
		return p, nil
	}))
	var back parcel
	must.Do(hub.Call(t.Context(), "m", dir, &back, parcel{"laptop:/code/TOKEN", []string{source}}))
	if got := back.Files[0]; back.Dir != "laptop:/code/hidden" || !files.Within(dir, got) || filepath.Base(got) != "a b.txt" || string(must.Get(os.ReadFile(got))) != "figs" {
		t.Errorf("the hub got %+v", back)
	}
}

func TestNoFolderFromAComputerIsAnotherComputers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := parcel{Dir: rapid.StringMatching(`(desk:|laptop:|C:|~|\.\.|/|\\|\n|a){0,5}`).Draw(t, "dir")}
		if respell(&p, "laptop"); files.Computer(p.Dir) != "laptop" {
			t.Errorf("it is spelled %q", p.Dir)
		}
	})
}

func TestAFileThatIsOnlyNamedIsRefused(t *testing.T) {
	hub := pair(t, Handle(func(context.Context, any) (any, error) {
		return map[string]any{"Files": []string{"/home/me/notes"}}, nil
	}))
	if err := hub.Call(t.Context(), "m", t.TempDir(), new(parcel), nil); err == nil || !strings.Contains(err.Error(), "did not send") {
		t.Errorf("the call ended with %v", err)
	}
}

func TestFramesHaveALimitBothWays(t *testing.T) {
	hub := pair(t, func(_ context.Context, s *Stream) (any, error) {
		_ = s.Receive(nil) // the long one never comes
		_, err := s.conn.Write(binary.BigEndian.AppendUint32(nil, 1<<31))
		return nil, err
	})
	for _, args := range []string{strings.Repeat("x", MaxFrame), "short"} {
		if err := hub.Call(t.Context(), "m", "", nil, args); !errors.Is(err, errLongFrame) {
			t.Errorf("a call with %d bytes ended with %v", len(args), err)
		}
	}
}

func TestAFailureKeepsItsCodes(t *testing.T) {
	hub := pair(t, Handle(func(context.Context, any) (any, error) {
		return nil, fault.Or("moved", control.Errorf(control.Usage, "no"))
	}))
	err := hub.Call(t.Context(), "m", "", nil, nil)
	if e, ok := errors.AsType[*control.Error](err); !ok || e.Exit != control.Usage || fault.Code(err) != "moved" {
		t.Errorf("the call ended with %#v", err)
	}
}

func TestAHandlerTellsHangingUpFromABrokenLink(t *testing.T) {
	began, causes := make(chan struct{}), make(chan error, 1)
	hub := pair(t, Handle(func(ctx context.Context, _ any) (any, error) {
		began <- struct{}{}
		<-ctx.Done()
		causes <- context.Cause(ctx)
		return nil, nil
	}))
	for _, breaks := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		go func() { _ = hub.Call(ctx, "m", "", nil, nil) }()
		if <-began; breaks {
			hub.Close()
		} else {
			cancel()
		}
		if cause := <-causes; errors.Is(cause, ErrLost) != breaks {
			t.Errorf("with a broken link: %v, the cause is %v", breaks, cause)
		}
		cancel()
	}
}

func TestARefusalIsHeardThoughALargeFileIsStillToBeSent(t *testing.T) {
	source := filepath.Join(t.TempDir(), "large")
	must.Do(files.Write(source, make([]byte, 1<<20)))
	hub := pair(t, func(context.Context, *Stream) (any, error) { return nil, fault.New(CodeLater, "not now") })
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	if err := hub.Call(ctx, "m", "", nil, parcel{Files: []string{source}}); fault.Code(err) != CodeLater {
		t.Errorf("the call ended with %v", err)
	}
}
