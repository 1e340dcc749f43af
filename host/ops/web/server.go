// Package web serves the dashboard, and other features' endpoints, on loopback and on the Tailscale interface.
package web

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"bridge/host/store"
	"bridge/host/sys/backoff"
)

// retryEvery is how often a taken port is tried again, and Tailscale is looked for.
const retryEvery = 5 * time.Minute

// maxRequest bounds a request's headers, and also its body.
const maxRequest = 64 << 10

const saved store.Space = "dashboard"

// Config is what a Server works with.
type Config struct {
	Addr string // BRIDGE_WEB_ADDR, or empty
	DB   *store.DB
	Log  *slog.Logger
	Boot string // names this boot of the computer
	// Redact removes secrets from what the page is given.
	Redact func(string) string
	// Enabled says whether to listen at all.
	Enabled func() bool
	// Data is what the page asks for, by path. It is called only while someone looks.
	Data map[string]func(*http.Request) (any, error)
	// Pages are served beside the dashboard, by pattern. Each checks a key of its own.
	Pages map[string]http.Handler
}

// State says where the server listens, or why it does not.
type State struct {
	Off       string `json:"off,omitempty" enum:"switched,setting" doc:"Why it is off: until the next reboot, or by the setting."`
	Local     string `json:"loopback,omitempty" doc:"Its address on this computer."`
	Tailscale string `json:"tailscale,omitempty" doc:"Its address on the tailnet."`
	Error     string `json:"error,omitempty" doc:"Why an address is missing."`
}

// Server listens on up to two addresses. Its methods are safe for concurrent use.
type Server struct {
	config    Config
	handler   func() http.Handler
	tailscale func() (netip.Addr, bool)
	sleep     func(context.Context, time.Duration) bool
	key       atomic.Pointer[string]

	mu            sync.Mutex
	offDuring     string // the boot in which it was switched off
	closed        bool
	logged        string
	local, remote port
}

// New returns a server that does not listen yet. Its key is made once and kept.
func New(config Config) (*Server, error) {
	s := &Server{config: config, sleep: backoff.Sleep}
	s.tailscale = func() (netip.Addr, bool) { return tailscaleAddr(runtime.GOOS, links()) }
	s.handler = sync.OnceValue(s.routes) // Pages may grow until the first request
	var key string
	_, offErr := saved.Get(config.DB, "off", &s.offDuring)
	found, err := saved.Get(config.DB, "key", &key)
	s.key.Store(&key)
	if err == nil && !found {
		err = s.newKey()
	}
	return s, errors.Join(offErr, err)
}

func (s *Server) newKey() error {
	key := rand.Text()
	err := s.config.DB.Do(saved.Set("key", key))
	if err == nil {
		s.key.Store(&key)
	}
	return err
}

// Run listens, and keeps trying for what it cannot have yet, until ctx ends.
func (s *Server) Run(ctx context.Context) {
	defer s.close()
	for s.Listen(); s.sleep(ctx, retryEvery); {
		s.Listen()
	}
}

func (s *Server) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.listen()
}

// Listen opens the ports that should be open and closes the others. Its addresses look like http://127.0.0.1:7483.
func (s *Server) Listen() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listen()
}

// Change is what the owner can alter. The zero value alters nothing.
type Change struct {
	On     *bool `json:"on,omitempty" doc:"Switches it on, or off until the next reboot."`
	NewKey bool  `json:"new_key,omitempty" doc:"Replaces the key, which shuts out every browser that has the old one."`
}

// Open applies a change, and returns the state with the key in each address, so that a browser can use it.
func (s *Server) Open(change Change) (state State, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if change.NewKey {
		err = s.newKey()
	}
	if change.On != nil {
		if s.offDuring = ""; !*change.On {
			s.offDuring = "boot " + s.config.Boot
		}
		err = errors.Join(err, s.config.DB.Do(saved.Set("off", s.offDuring)))
	}
	state = s.listen()
	for _, address := range []*string{&state.Local, &state.Tailscale} {
		if *address != "" {
			*address += "/?key=" + *s.key.Load()
		}
	}
	return state, err
}

func (s *Server) listen() (state State) {
	if !s.config.Enabled() {
		state.Off = "setting"
	} else if s.offDuring == "boot "+s.config.Boot {
		state.Off = "switched"
	}
	addr, err := ParseAddr(s.config.Addr)
	if err != nil || state.Off != "" || s.closed {
		s.local.close()
		s.remote.close()
	} else {
		err = s.local.open(addr, s)
		if s.local.server != nil {
			addr = s.local.bound
		}
		if ip, ok := s.tailscale(); ok {
			err = errors.Join(err, s.remote.open(netip.AddrPortFrom(ip, addr.Port()), s))
		} else {
			s.remote.close()
		}
	}
	state.Local, state.Tailscale = s.local.url(), s.remote.url()
	if err != nil {
		state.Error = err.Error()
	}
	s.report(state.Error)
	return state
}

// report logs each new problem once. A taken default port is no cause for a warning: nobody asked for it.
func (s *Server) report(problem string) {
	if problem != "" && problem != s.logged {
		level := slog.LevelWarn
		if s.config.Addr == "" {
			level = slog.LevelInfo
		}
		s.config.Log.Log(context.Background(), level, "the dashboard cannot listen", "error", problem)
	}
	s.logged = problem
}

// port is one address that is listened on, unless server is nil.
type port struct {
	asked, bound netip.AddrPort
	server       *http.Server
	done         chan struct{}
}

func (p *port) open(addr netip.AddrPort, s *Server) error {
	if p.server != nil && p.asked == addr {
		select {
		case <-p.done:
		default:
			return nil
		}
	}
	p.close()
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(addr))
	if err != nil {
		return err
	}
	server, done := &http.Server{
		Handler:     http.HandlerFunc(s.serve),
		ErrorLog:    slog.NewLogLogger(s.config.Log.Handler(), slog.LevelInfo),
		ReadTimeout: 10 * time.Second, WriteTimeout: 2 * time.Minute, IdleTimeout: 30 * time.Second, MaxHeaderBytes: maxRequest,
	}, make(chan struct{})
	bound := netip.AddrPortFrom(addr.Addr(), listener.Addr().(*net.TCPAddr).AddrPort().Port())
	*p = port{asked: addr, bound: bound, server: server, done: done}
	go func() {
		defer close(done)
		_ = server.Serve(listener) // if it fails, the next look opens the port again
	}()
	return nil
}

func (p *port) close() {
	if p.server != nil {
		_ = p.server.Close()
		<-p.done
		*p = port{}
	}
}

func (p *port) url() string {
	if p.server == nil {
		return ""
	}
	return "http://" + p.bound.String()
}
