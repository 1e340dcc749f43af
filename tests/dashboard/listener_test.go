// Package dashboard_test drives the built bridge's dashboard, over HTTP and in headless Chromium.
package dashboard_test

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"bridge/tests/harness"
)

func world(t *testing.T) *harness.World {
	t.Parallel()
	return harness.New(t).Setenv("BRIDGE_WEB_ADDR", "127.0.0.1:0")
}

// address returns the loopback address that `bridge dashboard` prints.
func address(w *harness.World, args ...string) *url.URL {
	w.T.Helper()
	result := w.CLI(append([]string{"dashboard"}, args...)...)
	first, _, _ := strings.Cut(result.Stdout, "\n")
	parsed, err := url.Parse(first)
	if err != nil || result.Code != 0 || parsed.Hostname() != "127.0.0.1" {
		w.T.Fatalf("%+v", result)
	}
	return parsed
}

func fetch(w *harness.World, at *url.URL) (int, string) {
	w.T.Helper()
	response, err := http.Get(at.String())
	w.Must(err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	w.Must(err)
	return response.StatusCode, string(body)
}

func wantFailure(w *harness.World, code int, cause string) {
	w.T.Helper()
	if result := w.CLI("dashboard"); result.Code != code || result.Stdout != "" || !strings.Contains(result.Stderr, cause) {
		w.T.Errorf("got %+v, want %d and %q", result, code, cause)
	}
}

func TestOffOutlastsARestartAndOnEndsIt(t *testing.T) {
	w := world(t)
	wantFailure(w, 1, "not running")
	before := address(w.Start())
	w.TG.WaitAfter(w.TG.Send("/dashboard"), before.String())
	if _, state := fetch(w, before.JoinPath("state.json")); strings.Contains(state, before.Query().Get("key")) {
		t.Errorf("the page would show its own key: %s", state)
	}

	w.TG.WaitAfter(w.TG.Send("/dashboard off"), "until the computer restarts")
	wantFailure(w, 1, "bridge dashboard on")
	wantFailure(w.Kill().Start(), 1, "off until the next reboot")
	after := address(w, "on")
	if status, _ := fetch(w, after); status != 200 || after.RawQuery != before.RawQuery {
		t.Errorf("%s gives %d, and was %s", after, status, before)
	}
	wantFailure(w.Lua("bridge.settings.dashboard = false"), 1, "the setting")
}

func TestATakenPortNeverStopsTheBot(t *testing.T) {
	w := world(t)
	holder, err := net.Listen("tcp", "127.0.0.1:0")
	w.Must(err)
	w.Setenv("BRIDGE_WEB_ADDR", holder.Addr().String()).Start()
	w.TG.WaitAfter(w.TG.Send("/dashboard"), "cannot listen")
	if result := w.CLI("dashboard"); result.Code != 1 || !strings.Contains(result.Stderr, "every five minutes") {
		t.Errorf("%+v", result)
	}
	w.Must(holder.Close())
	if status, _ := fetch(w, address(w)); status != 200 {
		t.Errorf("once the port is free it gives %d", status)
	}
}

func TestAnAddressThatIsNotLoopbackIsRefused(t *testing.T) {
	w := world(t).Setenv("BRIDGE_WEB_ADDR", "0.0.0.0:0").Start()
	wantFailure(w, 2, "must be a loopback address")
	w.Contains(w.TG.WaitAfter(w.TG.Send("/dashboard"), "cannot listen").Text, "BRIDGE_WEB_ADDR")
	w.Contains(w.Daemon().Stderr(), "must be a loopback address")
}

func TestNothingIsCountedUntilSomeoneLooks(t *testing.T) {
	w := world(t)
	sampleWeek(w)
	at := address(w.Start())
	cached := func() bool {
		_, err := os.Stat(w.Path("state/cache"))
		return err == nil
	}
	if w.Settle(); cached() {
		t.Error("transcripts were scanned with nobody looking")
	}
	if status, _ := fetch(w, at.JoinPath("usage.json")); status != 200 || !cached() {
		t.Errorf("the count gives %d, and is cached: %v", status, cached())
	}
}
