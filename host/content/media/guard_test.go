package media

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"bridge/tests/check"
	"bridge/tests/must"
)

func TestAddressRule(t *testing.T) {
	for list, want := range map[string]bool{
		`127.0.0.1 127.255.0.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254
		100.64.0.0 100.100.100.100 100.127.255.255 192.0.0.8 198.18.0.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
		:: ::1 fe80::1 fe80::1%eth0 fec0::1 fc00::1 fd7a:115c:a1e0::1 ff02::1 2001:db8::1 2001:db8::1%eth0
		::ffff:127.0.0.1 ::ffff:100.64.0.1 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::127.0.0.1 64:ff9b::169.254.0.1
		64:ff9b:1::8.8.8.8 2002:7f00:1::1 2001::1`: false,
		"8.8.8.8 100.63.255.255 100.128.0.0 172.32.0.1 2606:4700::1111 2001:4860::1 ::ffff:8.8.8.8 64:ff9b::8.8.8.8": true,
	} {
		for _, addr := range strings.Fields(list) {
			if isPublic(netip.MustParseAddr(addr)) != want {
				t.Errorf("%s: public should be %v", addr, want)
			}
		}
	}
}

func TestAllowList(t *testing.T) {
	g := must.Get(newGuard([]string{"192.168.1.0/24", "10.0.0.1", "10.0.0.2:80", "fd00::1"}))
	for address, want := range map[string]bool{
		"192.168.1.7:1": true, "[::ffff:192.168.1.7]:1": true, "10.0.0.1:9": true, "10.0.0.2:80": true, "[fd00::1]:1": true,
		"192.168.2.7:1": false, "10.0.0.2:81": false, "nonsense": false,
	} {
		if err := g.check(address); (err == nil) != want {
			t.Errorf("%s: %v", address, err)
		}
	}
	if _, err := newGuard([]string{"10.0.0.0/99"}); err == nil {
		t.Error("a bad range was accepted")
	}
}

// forbidden starts a server that fails the test if anything connects to it.
func forbidden(t *testing.T) *httptest.Server {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	server.Start()
	t.Cleanup(func() {
		server.Close()
		if connections.Load() > 0 {
			t.Error("the forbidden server was reached")
		}
	})
	return server
}

func TestGuardAtConnectionTime(t *testing.T) {
	inner := forbidden(t)
	t.Setenv("HTTP_PROXY", inner.URL)
	link, o := site(t, routes{"/": http.RedirectHandler(inner.URL, http.StatusFound).ServeHTTP})
	for _, target := range []string{link, inner.URL, strings.Replace(inner.URL, "127.0.0.1", "[::ffff:127.0.0.1]", 1)} {
		check.Equal(t, fetch(t, target, o).Blocked, NotPublic)
	}
	check.Equal(t, fetch(t, strings.Replace(inner.URL, "127.0.0.1", "localhost", 1), Options{}).Blocked, NotPublic)
}

func TestProxyTunnel(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _ = io.WriteString(w, "hello"); r.URL.Path == "/endless" {
			endless("video/mp4")(w, r)
		}
	}))
	defer server.Close()
	p, ctx, err := startProxy(t.Context(), must.Get(newGuard([]string{server.Listener.Addr().String()})), 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	defer p.stop(nil)
	server.Client().Transport.(*http.Transport).Proxy = http.ProxyURL(must.Get(url.Parse(p.url)))
	get := func(link string) string {
		resp, err := server.Client().Get(link)
		if err != nil {
			return ""
		}
		defer func() { _ = resp.Body.Close() }()
		body, _ := io.ReadAll(resp.Body)
		return string(body)
	}
	check.Equal(t, get(server.URL), "hello")
	check.Equal(t, get("https://"+forbidden(t).Listener.Addr().String()), "")
	reason, _ := explain(*p.refusal.Load())
	check.Equal(t, reason, NotPublic)
	get(server.URL + "/endless")
	reason, _ = explain(context.Cause(ctx))
	check.Equal(t, reason, TooBig)
}
