package secret

import (
	"strings"
	"testing"
)

func TestMaskHidesTokensAndNothingElse(t *testing.T) {
	// Each of these has its token between « and ».
	for _, marked := range []string{
		`{"env": {"GITHUB_TOKEN": "«abcdefgh»", "DB_PASSWORD":"«p@$s;w0rd»", "PORT": "543210"}}`,
		`{"headers":{"Authorization":"Bearer «abc.def-ghi»","X-Api-Key":"«abcdefgh»"}}`,
		`"args":["-y","server","--api-key","«abcdefgh»","--token=«abcdefgh»","--header","Authorization: Basic «YTpiYw==»"]`,
		`"args":["postgres://shop:«hunter2»@db.example/shop"]`,
		`"url":"https://mcp.example/sse?apiKey=«abcdefgh»&team=shop"`,
		`"url":"https://mcp.example/s/«NjQ5ZDk3YTAtYmM4Ny00»/mcp", "url":"https://mcp.example/«123e4567-e89b-12d3-a456-426614174000»"`,
		`"env":{"GH":"«ghp_a1B2c3D4e5F6g7H8i9J0»"}`,
		"bearer_token = \"«abcdefgh»\"\nenv = { API_KEY = '«abcdefgh»' }\nnpmAuthToken: «abcdefgh»\n//r.example/:_authToken=«abcdefgh»",
		`curl -H "X-Token: «abcdefgh»" example.com; KEY=«abcdefgh»;./other`,

		`{"env":{"API_KEY":"${API_KEY}","B_TOKEN":"$B_TOKEN","C_KEY":"{env:C}","MAX_THINKING_TOKENS":"100000"},"Authorization":"Bearer ${TOKEN}"}`,
		`"GOOGLE_APPLICATION_CREDENTIALS":"/home/me/key.json","apiKeyHelper":"print-key.sh","auth":"https://login.example/start"`,
		"env_key = \"OPENAI_API_KEY\"\nbearer_token_env_var = \"MINE\"\nnodeLinker: node-modules",
		"plugins:\n  - checksum: 0123456789abcdef0123456789abcdef\n    spec: https://raw.githubusercontent.com/a/b/0123456789abcdef0123456789abcdef/c.js",
		"packageExtensions:\n  shop@*:\n    dependencies:\n      next-auth: 4.24.5\n      js-cookie: ~3.0.5",
		`["--no-auth","--verbose","@modelcontextprotocol/server-sequential-thinking","https://example.com:8080/a@b"]`,
		`"image@sha256:0123456789abcdef0123456789abcdef","git+https://example.com/a@0123456789abcdef0123456789abcdef"`,
		`{"permissions":{"allow":["Bash(npm test:*)","mcp__github__create_pull_request_review"],"deny":["Read(./secret:*)"]}}`,
	} {
		settings, want := strings.NewReplacer("«", "", "»", "").Replace(marked), marked
		for strings.Contains(want, "«") {
			want = want[:strings.Index(want, "«")] + "…" + want[strings.Index(want, "»")+len("»"):]
		}
		if got := Mask(settings); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
