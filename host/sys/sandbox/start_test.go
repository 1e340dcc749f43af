package sandbox

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"bridge/host/sys/files"
	"bridge/tests/must"
	"bridge/tests/tools"
)

// scene is a folder with a box around its part "work".
type scene struct {
	Box
	Program
	top string
}

func newScene(t *testing.T) *scene {
	switch runtime.GOOS {
	case "windows":
		t.Skip("there is no sandbox")
	case "linux":
		tools.Need(t, "bwrap")
	}
	t.Parallel()
	s := &scene{top: files.RealPath(t.TempDir())}
	for _, name := range []string{"private", "lib/code", "work/.env", "work/.ssh/key", "work/.git/config"} {
		must.Do(files.Write(s.path(name), []byte(name+"\n")))
	}
	s.Program = Program{Dir: s.path("work"), Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.path("home")}, Notes: s.path("notes")}
	s.Read, _ = System(s.Env)
	s.Read, s.Write = append(s.Read, s.path("lib")), []string{s.Dir}
	return s
}

func (s *scene) path(name string) string { return filepath.Join(s.top, name) }

func (s *scene) sh(script string) (string, error) {
	var out strings.Builder
	s.Args, s.Stdout = []string{"sh", "-c", script}, &out
	running := must.Get(s.Start(s.Program))
	defer running.Close()
	err := running.Wait()
	return out.String(), err
}

func TestAProgramReachesOnlyWhatItsBoxHolds(t *testing.T) {
	s := newScene(t)
	must.Do(os.Symlink(s.path("private"), s.path("work/link")))
	s.Hide = []string{s.path("work/.env"), s.path("work/.ssh")}
	s.Keep = []string{s.path("work/.git"), s.path("work/.claude/settings.json"), s.path("work/link"), s.path("private")}
	out, _ := s.sh(`cat ../private link .env .ssh/key ../lib/code .git/config; mkdir .claude
		for f in new "$TMPDIR/t" ../lib/code .git/config .env .claude/settings.json; do (echo x >$f) && basename $f; done`)
	if want := "lib/code\nwork/.git/config\nnew\nt\n"; out != want {
		t.Errorf("got:\n%swant:\n%s", out, want)
	}
	if left := must.Get(filepath.Glob(s.path("work/*"))); len(left) != 5 || !slices.Contains(left, s.path("work/new")) {
		t.Errorf("the folder holds %v", left)
	}
}

func TestStreamsEnvironmentAndStatusAreTheCallers(t *testing.T) {
	s := newScene(t)
	s.Env, s.Unset, s.Script = append(s.Env, "KEY=secret", "MINE=1"), []string{"KEY"}, s.path("lib/script")
	must.Do(files.Write(s.Script, []byte(Export("ADDED", "it's"))))
	s.Stdin = strings.NewReader("input\n")
	out, err := s.sh(`cat; echo "$KEY|$MINE|$ADDED"; sleep 600 >/dev/null & exit 3`)
	if out != "input\n|1|it's\n" || fmt.Sprint(err) != "exit status 3" {
		t.Errorf("%q, %v", out, err)
	}
}

func TestEachHostIsAskedAboutOnceAndThereIsNoOtherWayOut(t *testing.T) {
	s := newScene(t)
	tools.Need(t, "curl")
	serve := func(text string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }))
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	yes, no, asked := serve("yes "), serve("no "), []string{}
	s.Allow = func(_ context.Context, host string) bool {
		asked = append(asked, host)
		return host == yes
	}
	out, _ := s.sh(fmt.Sprintf(`for host in %s %s; do
		curl -sf --noproxy '*' $host; curl -sf --noproxy '' $host; curl -sf --noproxy '' --proxytunnel $host; done`, yes, no))
	if out != "yes yes " || !slices.Equal(asked, []string{yes, no}) {
		t.Errorf("got %q after asking about %v", out, asked)
	}
}

func TestTheOwnersProxyIsUsedAndItsPasswordStaysOutside(t *testing.T) {
	s := newScene(t)
	tools.Need(t, "curl")
	owners := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text := fmt.Sprintln(r.Method, r.Host, r.Header.Get("Proxy-Authorization"))
		conn, stream, _ := http.NewResponseController(w).Hijack()
		defer func() { _ = conn.Close() }()
		if r.Method == http.MethodConnect {
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
			_, _ = http.ReadRequest(stream.Reader)
		}
		_, _ = fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(text), text)
	}))
	defer owners.Close()
	address := "http://me:pw@" + owners.Listener.Addr().String()
	s.Env = append(s.Env, "http_proxy="+address, "HTTPS_PROXY="+address)
	s.Allow = func(_ context.Context, host string) bool { return host == "packages.invalid" }
	out, _ := s.sh(`curl -s packages.invalid; curl -s --proxytunnel packages.invalid; env | grep me:pw`)
	if out != "GET packages.invalid Basic bWU6cHc=\nCONNECT packages.invalid:80 Basic bWU6cHc=\n" {
		t.Errorf("got %q", out)
	}
}

func TestANameMayNotLeadToThisComputer(t *testing.T) {
	control := dialer(&url.URL{Host: "packages.invalid"}, nil).Control
	for address, allowed := range map[string]bool{"127.0.0.1:80": false, "[::ffff:127.0.0.1]:80": false, "0.0.0.0:80": false, "192.0.2.1:80": true} {
		if err := control("tcp", address, nil); (err == nil) != allowed {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestNamesStayTextInAProfileForMacOS(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the paths are not Windows'")
	}
	profile := Box{Write: []string{"/w"}, Hide: []string{`/w/a"))(allow default/.env`}}.seatbelt(1)
	want := `(allow file-read* file-write* (subpath "/w"))
(deny file-read* file-write* (subpath "/w/a\"))(allow default/.env"))
(deny file-write-unlink (literal "/w"))
(deny file-write-unlink (literal "/w/a\"))(allow default"))
`
	if !strings.HasSuffix(profile, want) {
		t.Error(profile)
	}
}
