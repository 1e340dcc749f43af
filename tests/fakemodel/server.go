// Package fakemodel is a scripted Messages API server, so that tests and benchmarks can drive the real Claude Code
// with no account and no network.
//
//	model := fakemodel.New(t)
//	model.Script(fakemodel.Bash("touch done"), fakemodel.Text("Done."))
//	cmd.Env = model.Env()
package fakemodel

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Server answers each model request with the next scripted reply, else through its handler, which starts as Echo.
type Server struct {
	URL       string
	Home      string // the scratch HOME of Env
	ConfigDir string // the scratch CLAUDE_CONFIG_DIR of Env

	t       testing.TB
	tmp     string
	closing chan struct{}

	mu       sync.Mutex
	script   []Reply
	handler  func(Request) Reply
	requests []Request
	arrived  chan struct{} // closed and replaced at each request
}

// New starts a server on loopback that ends with the test.
func New(t testing.TB) *Server {
	t.Helper()
	home := t.TempDir()
	s := &Server{
		Home: home, ConfigDir: filepath.Join(home, ".claude"),
		t: t, tmp: t.TempDir(), handler: Echo, closing: make(chan struct{}), arrived: make(chan struct{}),
	}
	if err := os.Mkdir(s.ConfigDir, 0o700); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = server.URL
	t.Cleanup(func() {
		close(s.closing)
		server.Close()
	})
	return s
}

// Env returns a complete environment in which `claude` reaches only this server and none of the developer's files.
func (s *Server) Env() []string {
	return append(s.LoggedOutEnv(), "ANTHROPIC_API_KEY=dummy-key")
}

// SubscriptionEnv is Env with a subscription's token for the key. Only then does Claude Code heed usage limits.
func (s *Server) SubscriptionEnv() []string {
	return append(s.LoggedOutEnv(), "CLAUDE_CODE_OAUTH_TOKEN=dummy-token")
}

// LoggedOutEnv is Env with no credential.
func (s *Server) LoggedOutEnv() []string {
	env := []string{
		"HOME=" + s.Home,
		"CLAUDE_CONFIG_DIR=" + s.ConfigDir,
		"CLAUDE_CODE_TMPDIR=" + s.tmp,
		"ANTHROPIC_BASE_URL=" + s.URL,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	}
	if runtime.GOOS == "windows" {
		root := os.Getenv("SystemRoot")
		return append(env, "USERPROFILE="+s.Home, "SystemRoot="+root, "PATH="+filepath.Join(root, "System32"))
	}
	return append(env, "PATH=/usr/bin:/bin")
}

// Script queues replies, one for each coming request.
func (s *Server) Script(steps ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, steps...)
}

// Handle sets what answers when the script is empty. Calls may overlap.
func (s *Server) Handle(handler func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handler = handler
}

// Requests lists the requests so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the newest request, and fails the test if there is none.
func (s *Server) Last() Request {
	s.t.Helper()
	requests := s.Requests()
	if len(requests) == 0 {
		s.t.Fatal("the model has had no request")
	}
	return requests[len(requests)-1]
}

// Wait returns the nth request, counted from 1, once it has arrived. It fails the test after a minute.
func (s *Server) Wait(n int) Request {
	s.t.Helper()
	timeout := time.After(time.Minute)
	for {
		s.mu.Lock()
		requests, arrived := s.requests, s.arrived
		s.mu.Unlock()
		if len(requests) >= n {
			return requests[n-1]
		}
		select {
		case <-arrived:
		case <-timeout:
			s.t.Fatalf("the model has had %d requests, want %d", len(requests), n)
		}
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	out := response{w: w, gone: r.Context().Done(), closing: s.closing}
	if err != nil || !strings.HasSuffix(r.URL.Path, "/v1/messages") {
		s.serveOthers(out, r, body)
		return
	}
	request := Request{Body: body, Header: r.Header, Time: time.Now()}
	out.send(request, s.next(request)(request))
}

// next records a request and picks what answers it.
func (s *Server) next(request Request) func(Request) Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	close(s.arrived)
	s.arrived = make(chan struct{})
	if len(s.script) == 0 {
		return s.handler
	}
	step := s.script[0]
	s.script = s.script[1:]
	return func(Request) Reply { return step }
}
