package sandbox_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"bridge/host/sys/proc"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

func TestAProjectsTestsRunUnaskedAndLeaveNothingBehind(t *testing.T) {
	w := newWorld(t)
	// A secret that is tracked, and a token in git's configuration, are hidden and yet do not upset git.
	w.WriteAt(filepath.Join(w.shop, "odd [dir]", "secrets.json"), "CANARY")
	w.GitIn(w.shop, "add", ".")
	w.GitIn(w.shop, "commit", "--quiet", "--message=Add a secret")
	w.GitIn(w.shop, "remote", "add", "origin", "https://me:CANARY@example.com/shop")
	w.WriteAt(filepath.Join(w.shop, "cart.js"), "exports.total = (a, b) => a + b\n")
	// As a version manager has it: a shim, whose program is elsewhere in the home folder.
	w.WriteAt(filepath.Join(w.Model.Home, ".pyenv/versions/3/bin/python"), "#!/bin/sh\nexec /usr/bin/python3 \"$@\"\n")
	shim := w.WriteAt(filepath.Join(w.Model.Home, ".pyenv/shims/python"), "#!/bin/sh\nexec ~/.pyenv/versions/3/bin/python \"$@\"\n")
	w.Setenv("PATH", filepath.Dir(shim)+":"+proc.Getenv(w.Env, "PATH"))
	before := listing(w.shop)
	w.Start()
	results := w.try("@shop what changed, and do the tests pass?",
		bash("git log --oneline && git status --short && git diff && git -C odd* remote -v"), bash("npm test"), bash("python -m unittest"),
		fakemodel.Tool("Bash", fakemodel.Input{"command": "go test -vet=off .", "timeout": 600000}),
		bash("X=$(bridge poll | grep -o 'tests pass'); echo \"piped $X\""), bash("grep -r CANAR . ; cat odd*/*; touch new"))
	for i, parts := range [][]string{
		{"Add the cart", " M cart.js\ndiff", "+exports.total", "https://example.com/shop"}, {"node passes"}, {"OK"}, {"ok  \tshop"},
		{"piped tests pass"}, {"Read-only file system"},
	} {
		w.Contains(results[i], parts...)
	}
	if w.Model.Last().Contains("CANARY") || w.approvals() > 0 {
		t.Errorf("a secret was read, or a button was needed: %q", results)
	}
	if diff := cmp.Diff(before, listing(w.shop)); diff != "" {
		t.Error(diff)
	}
}

func TestAnInstallAsksForItsHost(t *testing.T) {
	w := newWorld(t)
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	packed := tar.NewWriter(zipped)
	w.Must(packed.AddFS(fstest.MapFS{
		"package/package.json": {Data: []byte(`{"name":"pad","version":"1.0.0"}`), Mode: 0o644},
		"package/index.js":     {Data: []byte(`console.log("pad is there")`), Mode: 0o644},
	}))
	_, _ = packed.Close(), zipped.Close()
	registry := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/pad.tgz" {
			_, _ = out.Write(archive.Bytes())
			return
		}
		_, _ = fmt.Fprintf(out, `{"name":"pad","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":
			{"name":"pad","version":"1.0.0","dist":{"tarball":"http://%s/pad.tgz"}}}}`, r.Host)
	}))
	defer registry.Close()
	w.WriteAt(filepath.Join(w.Model.Home, ".npmrc"), "registry="+registry.URL+"\n//example.com/:_authToken=CANARY\n")
	w.Start()
	finish := w.begin("try pad", []fakemodel.Reply{
		bash("echo {} > package.json; npm install --no-audit pad && node -e 'require(\"pad\")'; cat $npm_config_userconfig ~/.npmrc"),
	})
	question := w.waitApproval("127.0.0.1")
	w.TG.Press(question, "Allow")
	w.Contains(finish()[0], "pad is there")
	if w.TG.WaitAfter(w.TG.Send("/grants"), "No grant"); w.approvals() != 1 || w.Model.Last().Contains("CANARY") {
		t.Errorf("it asked %d times, or showed the login", w.approvals())
	}
}

func TestLeavingTheSandboxAsks(t *testing.T) {
	w := newWorld(t)
	w.Start()
	mark := filepath.Join(w.shop, "mark")
	finish := w.begin("@shop go", []fakemodel.Reply{
		fakemodel.Tool("Bash", fakemodel.Input{"command": "touch mark", "dangerouslyDisableSandbox": true}),
	})
	question := w.waitApproval("outside")
	if exists(mark) || !slices.Equal(question.Labels(), []string{"Allow", "Deny"}) {
		t.Errorf("got %v", question)
	}
	w.TG.Press(question, "Allow")
	if results := finish(); !exists(mark) {
		t.Errorf("the command gave %q", results)
	}
}

func TestPlaceholdersGoEvenAfterAKill(t *testing.T) {
	w := newWorld(t)
	w.Start()
	w.Model.Script(bash("touch begun; sleep 600"))
	w.TG.Send("wait")
	workspace := w.Path("workspace")
	w.Eventually("the command to begin", func() bool { return exists(workspace, "begun") })
	if len(listing(workspace)) < 5 {
		t.Fatalf("there are no placeholders to remove: %q", listing(workspace))
	}
	w.Kill().Start()
	w.Eventually("the placeholders to go", func() bool { return slices.Equal(listing(workspace), []string{".", "begun"}) })
	w.Stop()
	if left, _ := os.ReadDir(w.Path("state/sandboxes")); len(left) > 1 {
		t.Errorf("notes of litter are left: %v", left)
	}
}

func TestOurCallsAreTools(t *testing.T) {
	w := newWorld(t)
	w.Start()
	var picture bytes.Buffer
	w.Must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	w.try("hello")
	for want, file := range map[string]faketg.Option{
		`"type":"image"`: faketg.Photo(picture.Bytes()), "the log's text": faketg.Document("a.log", []byte("the log's text")),
		`"type":"document"`: faketg.Document("a.pdf", []byte("%PDF-1.4\n%%EOF\n")),
	} {
		said := w.TG.Messages()
		result := w.begin("what is this?", []fakemodel.Reply{call("poll", nil)}, file, faketg.ReplyTo(said[len(said)-1]))()[0]
		if w.Contains(result, "what is this?", "Done "); !strings.Contains(string(w.Model.Last().Body), want) {
			t.Errorf("one call did not give %s: %s", want, result)
		}
	}
	results := w.try("keep this", call("note", fakemodel.Input{"title": "Queues", "text": "They keep order."}),
		call("find", fakemodel.Input{"words": "queues"}), call("remind", fakemodel.Input{"args": []string{"in 2 hours", "stretch"}}))
	w.Contains(results[1], "Queues")
	w.Contains(results[2], "stretch")
	w.Contains(w.Model.Last().System(), w.Path("notes"), filepath.Dir(w.shop))
	if w.approvals() > 0 {
		t.Error("a call of ours asked")
	}
}
