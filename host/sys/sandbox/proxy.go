package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/net/http/httpproxy"

	"bridge/host/sys/proc"
)

// proxy is the only way from a box to the network.
type proxy struct {
	server   http.Server
	ctx      context.Context
	cancel   context.CancelFunc
	upstream func(*url.URL) (*url.URL, error) // the owner's own proxy for an address, or nil
	allow    func(context.Context, string) bool

	asking  sync.Mutex
	decided sync.Map // whether a host is allowed
}

func newProxy(env []string, allow func(context.Context, string) bool) *proxy {
	get := func(name string) string {
		return cmp.Or(proc.Getenv(env, strings.ToUpper(name)), proc.Getenv(env, name))
	}
	owners := httpproxy.Config{HTTPProxy: get("http_proxy"), HTTPSProxy: get("https_proxy"), NoProxy: get("no_proxy")}
	p := &proxy{upstream: owners.ProxyFunc(), allow: allow}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.server.Handler = p
	return p
}

func (p *proxy) listen(network, address string) (net.Addr, error) {
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, err
	}
	go func() { _ = p.server.Serve(listener) }() // until it is closed
	return listener.Addr(), nil
}

// close returns once no call of allow is under way.
func (p *proxy) close() {
	p.cancel()
	_ = p.server.Close()
	p.asking.Lock()
	defer p.asking.Unlock()
	p.allow = nil
}

// allows lets connections to a known host pass while a question about another is open.
func (p *proxy) allows(host string) bool {
	allowed, known := p.decided.Load(host)
	if !known {
		p.asking.Lock()
		defer p.asking.Unlock()
		if allowed, known = p.decided.Load(host); !known {
			allowed = p.allow != nil && p.ctx.Err() == nil && p.allow(p.ctx, host)
			p.decided.Store(host, allowed)
		}
	}
	return allowed == true
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host := strings.ToLower(r.URL.Host)
	if port := r.URL.Port(); port == "80" || port == "443" {
		host = strings.TrimSuffix(host, ":"+port)
	}
	fail := func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	switch {
	case r.URL.Hostname() == "" || !p.allows(host):
		http.Error(w, "the sandbox may not connect to "+host, http.StatusForbidden)
	case r.Method == http.MethodConnect:
		if err := p.tunnel(w, r.URL.Host); err != nil {
			fail(w, r, err)
		}
	default:
		via, err := p.upstream(r.URL)
		if err != nil {
			fail(w, r, err)
			return
		}
		transport := &http.Transport{Proxy: http.ProxyURL(via), DialContext: dialer(r.URL, via).DialContext, DisableKeepAlives: true}
		(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: transport, ErrorHandler: fail}).ServeHTTP(w, r)
	}
}

// dialer keeps a name from leading to this computer or its link unless it says so, since the owner judged the name.
func dialer(to, via *url.URL) *net.Dialer {
	if _, err := netip.ParseAddr(to.Hostname()); via != nil || err == nil || strings.EqualFold(to.Hostname(), "localhost") {
		return &net.Dialer{}
	}
	return &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if at, err := netip.ParseAddrPort(address); err != nil || !at.Addr().Unmap().IsGlobalUnicast() {
			return fmt.Errorf("%s leads to %s, which the sandbox may not reach under that name", to.Hostname(), address)
		}
		return nil
	}}
}

func (p *proxy) tunnel(w http.ResponseWriter, address string) error {
	to := &url.URL{Scheme: "https", Host: address}
	via, err := p.upstream(to)
	if err != nil {
		return err
	} else if via != nil {
		address = net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), via.Scheme))
	}
	far, err := dialer(to, via).DialContext(p.ctx, "tcp", address)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(p.ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = far.Close() })
	stream, err := through(far, via, to.Host)
	if err != nil {
		return err
	}
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer func() { _ = near.Close() }()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n") // if that fails, so does the copying
	go func() {
		_, _ = io.Copy(stream, buffered)
		cancel()
	}()
	_, _ = io.Copy(near, stream)
	return nil
}

// through returns the stream to a host, on a connection to the owner's proxy if there is one.
func through(conn net.Conn, via *url.URL, host string) (io.ReadWriter, error) {
	switch {
	case via == nil:
		return conn, nil
	case via.Scheme == "https":
		conn = tls.Client(conn, &tls.Config{ServerName: via.Hostname()})
	case via.Scheme != "http":
		return nil, fmt.Errorf("the sandbox cannot use a %s proxy: set HTTPS_PROXY to one that speaks HTTP", via.Scheme)
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: host}, Host: host, Header: http.Header{}}
	if password, _ := via.User.Password(); via.User != nil {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(via.User.Username()+":"+password)))
	}
	reader := bufio.NewReader(conn)
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(reader, request) // its body is the stream
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New("the proxy in HTTPS_PROXY answered " + response.Status)
	}
	return struct {
		io.Reader
		io.Writer
	}{reader, conn}, err
}
