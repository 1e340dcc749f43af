package builds_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"bridge/host/store"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/must"
	"bridge/tests/tools"
)

// tap presses a button, and waits for a new message with some text.
func (w *world) tap(on faketg.Message, label, want string) faketg.Message {
	w.T.Helper()
	all := w.TG.Messages()
	w.TG.Press(on, label)
	return w.TG.WaitAfter(all[len(all)-1], want)
}

var poll = fakemodel.Tool("mcp__bridge__poll", fakemodel.Input{})

func TestAConflictIsSettledAndTheMergeOutlivesACrash(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the crash comes from a shell script")
	}
	w := newWorld(t)
	// Once it is armed, this git kills the daemon between a merge's files and its ref.
	armed, bin := filepath.Join(w.root, "armed"), filepath.Join(w.Model.Home, "crashing")
	w.file(bin, "git", fmt.Sprintf("#!/bin/sh\nif [ $1 = update-ref ] && rm '%s' 2>/dev/null; then kill -9 $PPID; exit 1; fi\nexec '%s' \"$@\"\n",
		armed, tools.Need(t, "git")))
	w.Setenv("PATH", bin+":/usr/bin:/bin").Start()
	report := w.report("build shop: add a file", []fakemodel.Reply{write("new.txt")})
	w.file(w.shop, "new.txt", "mine\n")
	w.GitIn(w.shop, "add", ".")
	w.GitIn(w.shop, "commit", "--quiet", "--message=Mine")
	w.file(w.shop, "README.md", "uncommitted\n")
	before := w.GitIn(w.shop, "status", "--porcelain=v2", "--branch")

	conflict := w.tap(report, "Merge", "conflicts with main")
	w.Model.Script(poll, fakemodel.Tool("Read", fakemodel.Input{"file_path": "new.txt"}), write("new.txt"), fakemodel.Text("Settled."))
	report = w.tap(conflict, "Bring it up to date", "Settled.")
	if last := w.Model.Last(); !last.Contains("Merge conflict in new.txt") {
		t.Error("the agent was not told of the conflict")
	}

	question := w.tap(report, "Merge", "into main in shop?")
	w.file(w.root, "armed", "")
	w.TG.Press(question, "Merge")
	w.Eventually("the crash", func() bool { return !exists(armed) })
	w.Kill().Start()
	merged := w.TG.WaitMessage("Merged")
	if got := w.GitIn(w.shop, "show", "main:new.txt") + w.GitIn(w.shop, "status", "--short"); got != "one\ntwoM README.md" {
		t.Errorf("after the merge there is %q", got)
	}
	w.tap(merged, "Undo", "Undone")
	if after := w.GitIn(w.shop, "status", "--porcelain=v2", "--branch"); after != before || w.count("Merged") != 1 {
		t.Errorf("the checkout went from\n%s\nto\n%s\n%s", before, after, w.TG.Transcript())
	}
}

const pullURL = "http://github.localhost/me/shop/pull/7"

// gitHub stands in for the API, on a socket that gh is set to use for everything. It has room for one pull request.
func (w *world) gitHub() (opened *atomic.Value) {
	opened = &atomic.Value{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		request := gjson.ParseBytes(must.Get(io.ReadAll(r.Body)))
		answer, query := `{"repository":{"pullRequests":{"nodes":[]}}}`, request.Get("query").Str
		pull := fmt.Sprintf(`{"id":"P","number":7,"url":%q,"state":"OPEN"`, pullURL)
		switch {
		case strings.HasSuffix(r.URL.Path, "/actions/jobs/2/logs"):
			_, _ = io.WriteString(out, "want 2, got 3\n##[error]exit 1\ntidying up")
			return
		case strings.Contains(query, "RepositoryInfo"):
			answer = `{"repository":{"id":"R","name":"shop","owner":{"login":"me"},"viewerPermission":"WRITE","defaultBranchRef":{"name":"main"}}}`
		case strings.Contains(query, "createPullRequest"):
			if !opened.CompareAndSwap(nil, request.Get("variables.input").Raw) {
				w.T.Error("a second pull request was opened")
			}
			answer = `{"createPullRequest":{"pullRequest":` + pull + `}}}`
		case opened.Load() != nil:
			head := gjson.Get(opened.Load().(string), "headRefName").Str
			pull += fmt.Sprintf(`,"baseRefName":"main","headRefName":%q,"headRefOid":%q,"statusCheckRollup":{"nodes":[{"commit":
				{"statusCheckRollup":{"contexts":{"nodes":[{"__typename":"StatusContext","context":"lint","state":"SUCCESS"},
				{"__typename":"CheckRun","name":"unit","status":"COMPLETED","conclusion":"FAILURE",
				"detailsUrl":"http://github.localhost/me/shop/actions/runs/1/job/2"}]}}}}]}}`, head, w.GitIn(w.shop, "rev-parse", head))
			if answer = `{"repository":{"pullRequest":` + pull + `}}`; strings.Contains(query, "pullRequests(") {
				answer = `{"repository":{"pullRequests":{"nodes":[` + pull + `]}}}`
			}
		}
		out.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(out, `{"data":`+answer+`}`)
	}))
	dir := must.Get(os.MkdirTemp("", "gh")) // a socket's path must be short
	w.Must(server.Listener.Close())
	server.Listener = must.Get(net.Listen("unix", filepath.Join(dir, "api")))
	server.Start()
	w.T.Cleanup(func() { server.Close(); _ = os.RemoveAll(dir) })
	w.file(dir, "config.yml", "http_unix_socket: "+filepath.Join(dir, "api")+"\n")
	w.file(dir, "hosts.yml", "github.localhost:\n  user: me\n  oauth_token: dummy\n")
	w.Setenv("GH_CONFIG_DIR", dir)
	return opened
}

func TestAPullRequestIsOpenedOnceAndItsFailedCheckGoesToTheBuild(t *testing.T) {
	tools.Need(t, "gh")
	w := newWorld(t)
	opened, bare := w.gitHub(), filepath.Join(w.Model.Home, "remote.git")
	w.GitIn(w.shop, "init", "--quiet", "--bare", bare)
	w.GitIn(w.shop, "remote", "add", "origin", "http://github.localhost/me/shop.git")
	w.GitIn(w.shop, "remote", "set-url", "--push", "origin", bare)
	w.GitIn(w.shop, "push", "--quiet", "origin", "main")
	w.Start()
	report := w.report("build shop: add a file", []fakemodel.Reply{write("new.txt")})
	for range 2 {
		w.tap(w.tap(report, "Pull request", "into main of github.localhost/me/shop"), "Pull request", pullURL)
	}
	branch := w.builds()[0].Worktree.Branch
	w.Contains(opened.Load().(string), `"baseRefName":"main"`, `"headRefName":"`+branch, `"body":"That is all.`,
		`"title":"`+w.GitIn(bare, "log", "-1", "--format=%s", branch))

	w.Settle()
	w.Kill().Alter(store.Exec("UPDATE timers SET due = 1"))
	w.Start()
	failed := w.TG.WaitMessage("Checks failed")
	w.Model.Script(poll, fakemodel.Text("Not ours."))
	w.tap(failed, "Have the build fix it", "Not ours.")
	if last := w.Model.Last(); !last.Contains("want 2, got 3") || last.Contains("tidying up") || w.count("Checks failed") != 1 {
		t.Error("the agent did not get the log, or the owner heard twice")
	}
}
