// Package fakemcp is an MCP server on loopback that needs a login, and whose one tool asks the user a question.
package fakemcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bridge/tests/must"
)

const form = `{"type":"object","required":["count","size"],"properties":{"count":{"type":"integer"},
	"size":{"type":"string","oneOf":[{"const":"s","title":"Small"},{"const":"l","title":"Large"}]}}}`

// New starts a server that ends with the test, and returns its entry for a list of servers. Its tool `order` asks for a
// count and a size, and returns the answer as JSON.
func New(t testing.TB) string {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "order"}, func(ctx context.Context, call *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		answer, err := call.Session.Elicit(ctx, &mcp.ElicitParams{Message: "How many?", RequestedSchema: json.RawMessage(form)})
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(must.Get(json.Marshal(answer)))}}}, nil, err
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := func(text string) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprint(w, text)
		}
		switch {
		case r.URL.Path == "/.well-known/oauth-authorization-server":
			answer(fmt.Sprintf(`{"issuer":"http://%s","authorization_endpoint":"http://%[1]s/authorize","token_endpoint":"http://%[1]s/token",
				"registration_endpoint":"http://%[1]s/register","response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`, r.Host))
		case r.URL.Path == "/register":
			answer(`{"client_id":"c","redirect_uris":[]}`)
		case r.URL.Path == "/token" && r.FormValue("code") == "right":
			answer(`{"access_token":"granted","token_type":"Bearer"}`)
		case r.URL.Path != "/mcp":
			http.NotFound(w, r)
		case r.Header.Get("Authorization") != "Bearer granted":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() {
		web.CloseClientConnections()
		web.Close()
		for session := range server.Sessions() {
			_ = session.Close()
		}
	})
	return fmt.Sprintf(`{"type":"http","url":"%s/mcp"}`, web.URL)
}

// LogIn returns the address on which a browser ends after a login at page.
func LogIn(page string) string {
	query := must.Get(url.Parse(page)).Query()
	return query.Get("redirect_uri") + "?code=right&state=" + query.Get("state")
}
