package endurance_test

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"bridge/host/script/api"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/must"
)

// spaces never ends.
type spaces struct{}

var blank = bytes.Repeat([]byte(" "), 32<<10)

func (spaces) Read(p []byte) (int, error) { return copy(p, blank), nil }

type counted struct {
	io.Reader
	bytes *atomic.Int64
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes.Add(int64(n))
	return n, err
}

// padAnswers puts a server before Telegram that fills its answers up with spaces, to the size that sizeOf gives if that
// is not 0. It returns the count of the spaces that were taken.
func padAnswers(w *harness.World, declared bool, sizeOf func(path string, body []byte) int64) *atomic.Int64 {
	proxy, taken := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(w.TG.URL))), &atomic.Int64{}
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // the daemon gives up its poll when it stops
	proxy.ModifyResponse = func(r *http.Response) error {
		body, err := io.ReadAll(r.Body)
		size := max(int64(len(body)), sizeOf(r.Request.URL.Path, body))
		_ = r.Body.Close()
		r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), counted{io.LimitReader(spaces{}, size-int64(len(body))), taken}))
		if r.Header.Del("Content-Length"); declared {
			r.Header.Set("Content-Length", fmt.Sprint(size))
		}
		return err
	}
	server := httptest.NewServer(proxy)
	w.T.Cleanup(func() {
		server.CloseClientConnections()
		go server.Close()
	})
	w.Setenv("TELEGRAM_API_URL", server.URL)
	return taken
}

// peakMB is the most memory that the daemon has held, or 0 where the system does not say.
func peakMB(w *harness.World) (megabytes int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.Daemon().Cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &megabytes)
	return megabytes >> 10
}

// largeFiles lists the files of over 10 MB in the home.
func largeFiles(w *harness.World) map[string]int64 {
	found := map[string]int64{}
	_ = filepath.WalkDir(w.Home, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Lstat(path); err == nil && info.Size() > 10<<20 {
			found[strings.TrimPrefix(path, w.Home)] = info.Size()
		}
		return nil
	})
	return found
}

func TestLimitOfADownload(t *testing.T) {
	if t.Parallel(); !*full {
		t.Skip("make chaos runs it")
	}
	const limit = 2 << 30
	for _, declared := range []bool{true, false} {
		t.Run(fmt.Sprint("Content-Length ", declared), func(t *testing.T) {
			w := harness.New(t)
			var size atomic.Int64
			taken := padAnswers(w, declared, func(path string, _ []byte) int64 {
				return map[bool]int64{true: size.Load()}[strings.HasPrefix(path, "/file/")]
			})
			size.Store(limit + 1)
			w.Start().TG.WaitAfter(w.TG.Send("note: too large", faketg.Document("a.bin", []byte("a"))), "over the limit of 2 GB")
			w.Settle()
			if left := largeFiles(w); len(left) > 0 || taken.Load() > limit || declared && taken.Load() > limit/10 {
				t.Errorf("it took %d bytes, and left %v", taken.Load(), left)
			}
			size.Store(limit)
			w.TG.Send("note: just fits", faketg.Document("b.bin", []byte("b")))
			w.Settle()
			kept := must.Get(filepath.Glob(w.Path("notes/*/*/b-*.bin")))
			if len(kept) != 1 || len(largeFiles(w)) != 1 || must.Get(os.Stat(kept[0])).Size() != limit || peakMB(w) > 150 {
				t.Errorf("it kept %v, in %d MB of memory\n%s", largeFiles(w), peakMB(w), w.TG.Transcript())
			}
			t.Logf("%d MB of memory at most, and on the disk %v", peakMB(w), largeFiles(w))
		})
	}
}

func TestLimitOfAnAnswerFromTelegram(t *testing.T) {
	if t.Parallel(); !*full {
		t.Skip("make chaos runs it")
	}
	const limit = 64 << 20
	for _, declared := range []bool{true, false} {
		t.Run(fmt.Sprint("Content-Length ", declared), func(t *testing.T) {
			w := harness.New(t)
			var size atomic.Int64
			padAnswers(w, declared, func(path string, body []byte) int64 {
				return map[bool]int64{true: size.Load()}[bytes.Contains(body, []byte("update_id"))]
			})
			size.Store(limit + 1)
			sent := w.Start().TG.Send("/status")
			w.WaitStatus("the cause", func(s api.Status) bool { return strings.Contains(fmt.Sprint(s), "over the limit of 64 MB") })
			size.Store(limit)
			w.TG.WaitAfter(sent, "Alive")
			if w.Settle(); len(w.TG.Messages()) != 1 || len(largeFiles(w)) > 0 {
				t.Errorf("it left %v\n%s", largeFiles(w), w.TG.Transcript())
			}
			t.Logf("%d MB of memory at most", peakMB(w))
		})
	}
}

func TestLimitOfBuilds(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithClaude().Lua("bridge.settings.build_limit = 1")
	shop, release := w.WithShop(), make(chan struct{})
	w.Model.Handle(func(r fakemodel.Request) fakemodel.Reply {
		return fakemodel.Text("About " + marks.FindString(r.Text())).After(release)
	})
	w.Start()
	for i := range 50 {
		w.TG.WaitAfter(w.TG.Send(fmt.Sprintf("build shop: x%dx", i+1)), fmt.Sprint("Build ", i+1, " "))
	}
	w.TG.WaitAfter(w.TG.Send("build shop: one too many"), "Too many builds")
	w.Kill().Start()
	w.TG.WaitAfter(w.TG.Send("build shop: still too many"), "Too many builds")
	w.TG.WaitAfter(w.TG.Send("/builds cancel 50"), "Build 50 ")
	w.Settle()
	w.TG.WaitAfter(w.TG.Send("build shop: x51x"), "Build 51 ")
	if *full {
		close(release)
		for i := range 49 {
			w.TG.WaitMessage(fmt.Sprintf("Build %d in shop is done", i+1))
		}
		w.TG.WaitMessage("Build 51 in shop is done")
		for i, request := range w.Model.Requests() {
			w.Contains(request.Text(), fmt.Sprintf("x%dx", i+1+i/49))
		}
	} else {
		w.TG.Send("stop all")
	}
	w.Eventually("every build to end, and leave no branch or worktree", func() bool {
		open := gjson.Get(w.CLI("builds", "--json").Stdout, `#(state!="finished")`)
		return !open.Exists() && w.GitIn(shop, "branch", "--list", "bridge/*") == "" && !strings.Contains(w.GitIn(shop, "worktree", "list"), "\n")
	})
	t.Logf("%d MB of memory at most", peakMB(w))
}
