package web

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"embed"
	"encoding/base64"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

//go:embed page
var files embed.FS

const policy = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// serve refuses what another site may have sent, and what is too large, whatever the path.
func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", policy)
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cache-Control", "no-store")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	if origin := r.Header.Get("Origin"); !isOurHost(r) || origin != "" && origin != "http://"+r.Host {
		http.Error(w, "foreign Host or Origin: use the address that `bridge dashboard` prints", http.StatusForbidden)
		return
	}
	if _, err := io.Copy(io.Discard, http.MaxBytesReader(w, r.Body, maxRequest)); err != nil {
		http.Error(w, "the body is over the limit of 64 KB, or did not arrive: no request here needs one", http.StatusRequestEntityTooLarge)
		return
	}
	s.handler().ServeHTTP(w, r)
}

// isOurHost accepts no name but localhost, since anyone's DNS can point a name here. The port may be a tunnel's.
func isOurHost(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	local := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).AddrPort().Addr().Unmap()
	addr, _ := netip.ParseAddr(host)
	return addr == local || local.IsLoopback() && host == "localhost"
}

func (s *Server) routes() http.Handler {
	keyed := http.NewServeMux()
	keyed.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { servePage(w, http.StatusOK, "dashboard") })
	for path, get := range s.config.Data {
		keyed.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) { s.serveData(w, r, get) })
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		// No cookie holds the key: a browser would hand that to every other server on this computer.
		key := cmp.Or(r.URL.Query().Get("key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if subtle.ConstantTimeCompare([]byte(key), []byte(*s.key.Load())) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			servePage(w, http.StatusUnauthorized, "locked")
			return
		}
		keyed.ServeHTTP(w, r)
	})
	for pattern, page := range s.config.Pages {
		mux.Handle(pattern, page)
	}
	return mux
}

func (s *Server) serveData(w http.ResponseWriter, r *http.Request, get func(*http.Request) (any, error)) {
	var data []byte
	value, err := get(r)
	if err == nil {
		data, err = json.Marshal(value)
	}
	if err != nil {
		http.Error(w, s.config.Redact(err.Error()), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(jsonString.ReplaceAllFunc(data, s.redactString)) // the reader may have left
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// redactString decodes a JSON string first, because an escape's digits would run into a token that follows it.
func (s *Server) redactString(literal []byte) []byte {
	var text string
	_ = json.Unmarshal(literal, &text) // it has just been encoded
	// The page shows the bot's replies, and the one to /dashboard holds the key.
	literal, _ = json.Marshal(strings.ReplaceAll(s.config.Redact(text), *s.key.Load(), "…"))
	return literal
}

// servePage sends a page whole, with a policy that allows its own style and script and no markup from strings.
func servePage(w http.ResponseWriter, status int, name string) {
	style, script := read("style.css"), read(name+".js")
	w.Header().Set("Content-Security-Policy", policy+"; connect-src 'self'; img-src data:; require-trusted-types-for 'script'"+
		"; style-src "+hash(style)+"; script-src "+hash(script))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, read("head.html")+"<style>"+style+"</style>\n"+read(name+".html")+"<script>"+script+"</script>\n")
}

// read returns an embedded file with the line ends that a browser hashes, however it was checked out.
func read(name string) string {
	data, _ := files.ReadFile("page/" + name)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func hash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
