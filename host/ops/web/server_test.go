package web

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"bridge/host/config"
	"bridge/host/store"
	"bridge/tests/must"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func testConfig(t *testing.T) Config {
	log := slog.New(slog.DiscardHandler)
	db, err := store.Open(t.TempDir(), log)
	must.Do(err)
	t.Cleanup(func() { _ = db.Close() })
	return Config{
		Addr: "127.0.0.1:0", DB: db, Log: log, Boot: "first", Redact: strings.TrimSpace, Enabled: func() bool { return true },
		Data:  map[string]func(*http.Request) (any, error){"/data": func(*http.Request) (any, error) { return "private", nil }},
		Pages: map[string]http.Handler{"/other": http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})},
	}
}

// open returns a server that never finds the Tailscale of the computer that runs the test.
func open(t *testing.T, config Config) *Server {
	s, err := New(config)
	must.Do(err)
	s.tailscale = func() (netip.Addr, bool) { return netip.Addr{}, false }
	t.Cleanup(s.close)
	return s
}

func get(t *testing.T, url string, headers ...string) (*http.Response, string) {
	t.Helper()
	request, err := http.NewRequest(http.MethodGet, url, nil)
	must.Do(err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host, request.Close = request.Header.Get("Host"), true
	response, err := http.DefaultClient.Do(request)
	must.Do(err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	must.Do(err)
	return response, string(body)
}

func TestEveryRequestNeedsTheKeyAndOurHost(t *testing.T) {
	s := open(t, testConfig(t))
	base, key := s.Listen().Local, *s.key.Load()
	for _, c := range []struct {
		path    string
		headers []string
		want    int
	}{
		{"/?key=" + key, nil, 200},
		{"/data", []string{"Authorization", "Bearer " + key, "Origin", base}, 200},
		{"/data?key=" + key, []string{"Host", "localhost:9000"}, 200},
		{"/other", nil, 200},
		{"/missing?key=" + key, nil, 404},
		{"/", nil, 401},
		{"/data", nil, 401},
		{"/missing", nil, 401},
		{"/data?key=" + key[1:], nil, 401},
		{"/data?key=" + key, []string{"Host", "example.com"}, 403},
		{"/data?key=" + key, []string{"Host", "127.0.0.1.example.com"}, 403},
		{"/data?key=" + key, []string{"Origin", "http://example.com"}, 403},
		{"/data?key=" + key, []string{"Origin", "http://127.0.0.1:1"}, 403},
		{"/data?key=" + key, []string{"Origin", "null"}, 403},
		{"/other", []string{"Host", "example.com"}, 403},
	} {
		response, body := get(t, base+c.path, c.headers...)
		if response.StatusCode != c.want || strings.Contains(body, key) || c.want != 200 && strings.Contains(body, "private") {
			t.Errorf("%s %v: got %d, want %d: %.80s", c.path, c.headers, response.StatusCode, c.want, body)
		}
		policy := response.Header.Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") || response.Header.Get("Referrer-Policy") != "no-referrer" {
			t.Errorf("%s has the headers %v", c.path, response.Header)
		}
	}
}

func TestDataStaysJSONAndHoldsNoSecret(t *testing.T) {
	settings := testConfig(t)
	settings.Redact = config.Redact
	s := open(t, settings)
	key := *s.key.Load()
	settings.Data["/data"] = func(*http.Request) (any, error) {
		return []any{`"a\`, 7, "x&123456789:AA" + strings.Repeat("z", 33), "key=" + key}, nil
	}
	if _, body := get(t, s.Listen().Local+"/data?key="+key); body != `["\"a\\",7,"x\u0026[redacted]","key=…"]` {
		t.Errorf("got %s", body)
	}
}

func TestTheKeyLastsUntilItIsReplaced(t *testing.T) {
	config := testConfig(t)
	old := *open(t, config).key.Load()
	s := open(t, config)
	if response, _ := get(t, s.Listen().Local+"/?key="+old); response.StatusCode != http.StatusOK {
		t.Errorf("after a restart the key gives %s", response.Status)
	}
	state, err := s.Open(Change{NewKey: true})
	must.Do(err)
	stale, _ := get(t, s.Listen().Local+"/?key="+old)
	if fresh, _ := get(t, state.Local); stale.StatusCode != http.StatusUnauthorized || fresh.StatusCode != http.StatusOK {
		t.Errorf("the old key gives %s and the new one %s", stale.Status, fresh.Status)
	}
}

func TestOffLastsUntilTheNextBoot(t *testing.T) {
	config := testConfig(t)
	s := open(t, config)
	s.Listen()
	_, err := s.Open(Change{On: new(false)})
	must.Do(err)
	if now, restarted := s.Listen(), open(t, config).Listen(); now != (State{Off: "switched"}) || restarted != now {
		t.Errorf("off is %+v, and after a restart %+v", now, restarted)
	}
	config.Boot = "second"
	if state := open(t, config).Listen(); state.Local == "" {
		t.Errorf("after a reboot it is %+v", state)
	}
}

func TestATakenPortIsLoggedOnceAndTriedAgain(t *testing.T) {
	holder, err := net.Listen("tcp", "127.0.0.1:0")
	must.Do(err)
	var log strings.Builder
	config := testConfig(t)
	config.Addr, config.Log = holder.Addr().String(), slog.New(slog.NewTextHandler(&log, nil))
	s := open(t, config)
	var seen []string
	s.sleep = func(_ context.Context, pause time.Duration) bool {
		seen = append(seen, s.local.url()+" then "+pause.String())
		if len(seen) == 2 {
			must.Do(holder.Close())
		}
		return len(seen) < 3
	}
	s.Run(t.Context())
	if want := []string{" then 5m0s", " then 5m0s", "http://" + config.Addr + " then 5m0s"}; !slices.Equal(seen, want) {
		t.Errorf("the attempts were %+v", seen)
	}
	if strings.Count(log.String(), "\n") != 1 || s.Listen().Local != "" {
		t.Errorf("after the end it is %+v, and it logged %s", s.Listen(), log.String())
	}
}

func TestTailscaleIsServedWhileItIsUp(t *testing.T) {
	probe, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Skip("this system has one loopback address, and a second stands in for Tailscale's")
	}
	must.Do(probe.Close())
	s, up := open(t, testConfig(t)), false
	s.tailscale = func() (netip.Addr, bool) { return netip.MustParseAddr("127.0.0.2"), up }
	local := s.Listen().Local
	up = true
	state, err := s.Open(Change{})
	must.Do(err)
	if response, _ := get(t, state.Tailscale); response.StatusCode != http.StatusOK || strings.Replace(state.Tailscale, ".2:", ".1:", 1) != state.Local {
		t.Errorf("%+v gives %s", state, response.Status)
	}
	if up = false; s.Listen() != (State{Local: local}) {
		t.Errorf("without Tailscale it is %+v", s.Listen())
	}
}

func TestOnlyLoopbackCanBeConfigured(t *testing.T) {
	for text, ok := range map[string]bool{
		"": true, "127.0.0.1:80": true, "localhost:0": true, "[::1]:8080": true,
		":8080": false, "0.0.0.0:8080": false, "[::]:8080": false, "192.0.2.1:80": false, "example.com:80": false, "127.0.0.1": false,
	} {
		if _, err := ParseAddr(text); (err == nil) != ok {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestTailscaleIsKnownByNameAndRange(t *testing.T) {
	named := func(name string, addrs ...string) link {
		l := link{name: name}
		for _, addr := range addrs {
			l.addrs = append(l.addrs, netip.MustParseAddr(addr))
		}
		return l
	}
	const ours, v6 = "100.101.102.103", "fd7a:115c:a1e0::1"
	for name, c := range map[string]struct {
		goos  string
		links []link
		found bool
	}{
		"Linux":              {"linux", []link{named("wwan0", "100.70.0.1"), named("tailscale0", v6, ours)}, true},
		"Windows":            {"windows", []link{named("Ethernet", "100.70.0.1"), named("Tailscale", ours)}, true},
		"macOS":              {"darwin", []link{named("utun2", "100.96.0.2"), named("utun4", ours, v6)}, true},
		"carrier NAT":        {"linux", []link{named("eth0", ours)}, false},
		"another VPN":        {"darwin", []link{named("utun2", ours)}, false},
		"logged out":         {"linux", []link{named("tailscale0", "fe80::1")}, false},
		"outside the range":  {"windows", []link{named("Tailscale", "169.254.83.107", "100.128.0.1")}, false},
		"the excluded range": {"linux", []link{named("tailscale0", "100.115.93.2")}, false},
		"no interface":       {"linux", nil, false},
	} {
		if addr, found := tailscaleAddr(c.goos, c.links); found != c.found || found && addr.String() != ours {
			t.Errorf("%s: got %v, %v", name, addr, found)
		}
	}
}
