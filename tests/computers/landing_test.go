package computers_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/harness"
	"bridge/tests/must"
	"bridge/tests/tools"
)

const pullURL = "http://github.localhost/me/shop/pull/7"

// withGitHub logs a computer's gh in to a stand-in for the API, on a socket that gh uses for everything.
func withGitHub(w *harness.World) *harness.World {
	tools.Need(w.T, "gh")
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		answer, query := `{"repository":{"pullRequests":{"nodes":[]}}}`, string(must.Get(io.ReadAll(r.Body)))
		if strings.Contains(query, "RepositoryInfo") {
			answer = `{"repository":{"id":"R","name":"shop","owner":{"login":"me"},"viewerPermission":"WRITE","defaultBranchRef":{"name":"main"}}}`
		} else if strings.Contains(query, "createPullRequest") {
			answer = `{"createPullRequest":{"pullRequest":{"id":"P","url":"` + pullURL + `"}}}`
		}
		out.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(out, `{"data":`+answer+`}`)
	}))
	dir := must.Get(os.MkdirTemp("", "gh")) // a socket's path must be short
	w.Must(server.Listener.Close())
	server.Listener = must.Get(net.Listen("unix", filepath.Join(dir, "api")))
	server.Start()
	w.T.Cleanup(func() { server.Close(); _ = os.RemoveAll(dir) })
	w.WriteAt(filepath.Join(dir, "config.yml"), "http_unix_socket: "+filepath.Join(dir, "api")+"\n")
	w.WriteAt(filepath.Join(dir, "hosts.yml"), "github.localhost:\n  user: me\n  oauth_token: dummy\n")
	return w.Setenv("GH_CONFIG_DIR", dir)
}

func TestABuildThereIsPushedAndOpensAPullRequestWithThatComputersLogin(t *testing.T) {
	p := newPair(t, func(w *harness.World) *harness.World { return withGitHub(w).WithClaude() })
	git, bare := p.laptop.GitIn, filepath.Join(p.laptop.Model.Home, "remote.git")
	git(p.shop, "init", "--quiet", "--bare", bare)
	git(p.shop, "remote", "add", "origin", "http://github.localhost/me/shop.git")
	git(p.shop, "remote", "set-url", "--push", "origin", bare)
	git(p.shop, "push", "--quiet", "origin", "main")
	p.laptop.Model.Script(write("new.txt"), fakemodel.Text("Built."))
	report := p.say("build shop: add a file", "Built.")

	p.tap(p.tap(report, "Push", "origin"), "Push", "Pushed bridge")
	p.Contains(git(bare, "log", "--all", "--name-only"), "new.txt")
	p.tap(p.tap(report, "Pull request", "into main of github.localhost/me/shop"), "Pull request", pullURL)
	p.say("/builds", "pushed")
}
