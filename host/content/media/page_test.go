package media

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"bridge/tests/check"
	"bridge/tests/must"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type routes map[string]http.HandlerFunc

// site starts a server, and returns options that allow it alone and name a missing yt-dlp.
func site(t *testing.T, handlers routes) (string, Options) {
	mux := http.NewServeMux()
	for pattern, handler := range handlers {
		mux.Handle(pattern, handler)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL, Options{Allow: []string{server.Listener.Addr().String()}, Dir: t.TempDir(), YtDlp: "no-such-program"}
}

func serve(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = io.WriteString(w, body)
	}
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func endless(contentType string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 64<<10))
		}
	}
}

func fetch(t *testing.T, link string, o Options) Result {
	t.Helper()
	r := must.Get(Fetch(t.Context(), link, o))
	t.Logf("%s: %.300v", link, r.Detail)
	return r
}

var prose = strings.Repeat("<p>The caf\xe9 opens early, and the bread is still warm when the first train comes in.</p>", 12)

func TestArticle(t *testing.T) {
	link, o := site(t, routes{
		"/": http.RedirectHandler("/story", http.StatusFound).ServeHTTP,
		"/story": serve("text/html; charset=iso-8859-1", `<title>Bread</title><meta name="author" content="The baker">
			<meta property="article:published_time" content="2026-02-03T10:00:00Z"><script>tracker()</script>
			<nav><a href="/">Menu</a><input type="password"></nav><article>`+prose+`<video src="v.mp4"></video></article>`),
	})
	r := fetch(t, link, o)
	if !strings.HasPrefix(r.Text, "The café opens") || strings.Contains(r.Text, "Menu") || strings.Contains(r.Text, "tracker") {
		t.Errorf("text: %q", r.Text)
	}
	r.Text, r.Description = "", ""
	check.Equal(t, r, Result{URL: link + "/story", Kind: Page, Title: "Bread", Author: "The baker", Published: "2026-02-03"})
	o.MaxText = 8
	r = fetch(t, link, o)
	check.Equal(t, r.Text, "The café")
	check.Equal(t, r.Truncated, true)
}

func TestTextAndFiles(t *testing.T) {
	data := `{"pad":"` + strings.Repeat("x", 2000) + `", "name": "<é>"}`
	link, o := site(t, routes{
		"/json":  serve("application/ld+json", data),
		"/text":  serve("text/plain; charset=windows-1251", "\xe4\xe0  <b>\n"),
		"/a.exe": serve("application/octet-stream", "%PDF-1.4 words"),
	})
	check.Equal(t, fetch(t, link+"/json", o), Result{URL: link + "/json", Kind: Text, Text: data})
	check.Equal(t, fetch(t, link+"/text", o).Text, "да  <b>\n")
	r := fetch(t, link+"/a.exe", o)
	check.Equal(t, filepath.Dir(r.Path)+filepath.Ext(r.Path)+r.Kind, o.Dir+".pdf"+File)
	check.Equal(t, string(must.Get(os.ReadFile(r.Path))), "%PDF-1.4 words")
}

func TestBlockedPages(t *testing.T) {
	cases := routes{
		"/refused": status(403), "/rate_limit": status(429), "/not_found": status(404), "/geo_block": status(451), "/failed": status(500),
		"/login_wall":       serve("text/html", `<p>Sign in</p><form><input type="PASSWORD"></form>`),
		"/no_text":          serve("text/html", `<div id="app"></div><script>start()</script>`),
		"/unsupported":      serve("application/zip", "PK"),
		"/unsupported/deep": serve("text/html", strings.Repeat("<div>", 5000)),
		"/missing_tool":     serve("video/mp4", "x"),
		"/unreachable":      http.RedirectHandler("/unreachable", http.StatusFound).ServeHTTP,
		"/too_big/page":     endless("text/html"),
		"/too_big/file":     endless("image/png"),
		"/too_big/elements": serve("text/html", strings.Repeat("<br>", maxElements)),
		"/too_big/packed": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/plain")
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			_, _ = packed.Write(make([]byte, 2<<20))
			_ = packed.Close()
		},
	}
	link, o := site(t, cases)
	o.MaxBytes = 1 << 20
	for path := range cases {
		check.Equal(t, fetch(t, link+path, o).Blocked, strings.Split(path, "/")[1])
	}
	check.Equal(t, len(must.Get(os.ReadDir(o.Dir))), 0)
	for _, bad := range []string{"", "--version", "file:///x", "http://", link + "/" + strings.Repeat("x", maxURL)} {
		check.Equal(t, fetch(t, bad, o).Blocked, BadURL)
	}
}

func TestMarkupCannotExhaustMemory(t *testing.T) {
	page := "<p>"
	for i := range 400 {
		page += "<b id=" + strconv.Itoa(i) + ">"
	}
	link, o := site(t, routes{"/": serve("text/html", page+strings.Repeat("<p>x", 10_000))})
	r := fetch(t, link, o)
	check.Equal(t, r.Blocked == TooBig && strings.Contains(r.Detail, "to parse"), true)
}

func TestTimeLimitAndCancel(t *testing.T) {
	link, o := site(t, routes{"/": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }})
	o.Timeout = 50 * time.Millisecond
	check.Equal(t, fetch(t, link, o).Blocked, Timeout)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Fetch(ctx, link, o)
	check.Equal(t, errors.Is(err, context.Canceled), true)
}

func TestVideoPageWithoutYtDlp(t *testing.T) {
	link, o := site(t, routes{"/": serve("text/html", `<meta property="og:type" content="video.other">`+prose)})
	r := fetch(t, link, o)
	check.Equal(t, [3]string{r.Kind, r.Blocked, r.NoTranscript}, [3]string{Page, "", MissingTool})
	check.Equal(t, strings.Contains(r.Text, "bread"), true)
}
