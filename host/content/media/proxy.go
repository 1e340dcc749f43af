package media

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"sync/atomic"

	"bridge/host/sys/fault"
)

// proxy carries another program's requests through the guard, and counts what they bring in.
type proxy struct {
	url     string
	guard   *guard
	left    atomic.Int64
	stop    context.CancelCauseFunc
	refusal atomic.Pointer[error] // why the latest failed connection failed
}

// startProxy serves on loopback until the returned context ends, as it does by itself, with
// TooBig as its cause, once more than limit bytes have come in. Call stop when done.
func startProxy(ctx context.Context, g *guard, limit int64) (*proxy, context.Context, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	p := &proxy{url: "http://" + listener.Addr().String(), guard: g}
	p.left.Store(limit)
	ctx, p.stop = context.WithCancelCause(ctx)
	quiet := log.New(io.Discard, "", 0)
	plain := transport(p.dial)
	plain.DisableCompression = true
	forward := &httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: plain, ErrorLog: quiet}
	server := &http.Server{
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    quiet,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodConnect {
				p.tunnel(ctx, w, r.Host)
			} else {
				forward.ServeHTTP(w, r)
			}
		}),
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()
	return p, ctx, nil
}

func (p *proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := p.guard.dial(ctx, network, address)
	if err != nil {
		refusal := unreachable(err)
		p.refusal.Store(&refusal)
		return nil, err
	}
	return metered{conn, p}, nil
}

func (p *proxy) tunnel(ctx context.Context, w http.ResponseWriter, address string) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	server, err := p.dial(ctx, "tcp", address)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = client.Close() })
	if _, err := io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}
	go func() {
		defer cancel()
		_, _ = io.Copy(server, buffered)
	}()
	_, _ = io.Copy(client, server)
}

// metered enforces the size limit where yt-dlp's own does not reach: on streams of unknown
// length and on videos that come in fragments.
type metered struct {
	net.Conn
	proxy *proxy
}

func (m metered) Read(b []byte) (int, error) {
	n, err := m.Conn.Read(b)
	if m.proxy.left.Add(-int64(n)) < 0 {
		m.proxy.stop(fault.New(TooBig, "the download passed the size limit"))
	}
	return n, err
}
