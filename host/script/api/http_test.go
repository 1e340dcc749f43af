package api

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestHTTPModule(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/hang":
			<-r.Context().Done()
		case "/big":
			_, _ = w.Write(make([]byte, maxHTTPBody+1))
		case "/cut/secret":
			panic(http.ErrAbortHandler)
		case "/teapot":
			w.Header()["X-Tea"] = []string{"green", "black"}
			w.WriteHeader(http.StatusTeapot)
		default:
			body, _ := io.ReadAll(r.Body)
			_, _ = fmt.Fprintf(w, "%s|%s|%s|%s", r.Method, r.URL.RawQuery, r.Header.Get("Content-Type"), body)
		}
	}))
	defer server.Close()
	checkLua(t, nil, [][2]string{
		{`http.request { url = arg[1] .. "?a=1", query = { q = "x&y z", n = 1e15, on = true } }.body`, `"GET|a=1&n=1000000000000000&on=true&q=x%26y+z||"`},
		{`http.request { url = arg[1], json = { a = 1 } }.body`, `"POST||application/json|{\"a\":1}"`},
		{`http.request { url = arg[1], method = "put", body = "hi", headers = { ["content-type"] = "text/x" } }.body`, `"PUT||text/x|hi"`},
		{`(function(r) return { r.status, r.ok, r.headers["x-tea"] } end)(http.request { url = arg[1] .. "/teapot" })`, `[418,false,"green, black"]`},
		{`http.request { url = arg[1] .. "/hang", timeout = "20ms" }`, `failed: timeout`},
		{`http.request { url = arg[1] .. "/big" }`, `failed: too_large`},
		{`http.request { url = arg[1] .. "/cut/secret" }`, `failed: network`},
		{`text.contains(select(2, http.request { url = arg[1] .. "/cut/secret" }), "secret")`, `false`},
		{`http.request { url = arg[1], headers = { a = "b\r\nc: d" } }`, `failed: invalid`},
		{`http.request { url = "notes.txt" }`, `failed: invalid`},
		{`http.request { url = arg[1], body = "", json = {} }`, `raised: not both`},
		{`http.request { url = arg[1], query = { a = {} } }`, `raised: options.query.a must be`},
	}, server.URL)
}
