// Package capture_test drives the built bridge through notes, filing and voice.
package capture_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/harness"
)

func world(t *testing.T) *harness.World {
	t.Parallel()
	return harness.New(t)
}

// filesIn lists the files below a folder of the bridge's home, by their paths from that home.
func filesIn(w *harness.World, dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(w.Home), dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			names = append(names, name)
		}
		return nil
	})
	return names
}

func inboxNotes(w *harness.World) (texts []string) {
	for _, name := range filesIn(w, "notes/Inbox") {
		if filepath.Ext(name) == ".md" {
			texts = append(texts, w.Read(name))
		}
	}
	return texts
}

func onlyNote(w *harness.World) string {
	w.T.Helper()
	texts := inboxNotes(w)
	if len(texts) != 1 {
		w.T.Fatalf("want one note, have %q", texts)
	}
	return texts[0]
}

// site is a web server of the test's own, which counts its visits.
type site struct {
	*httptest.Server
	visits atomic.Int64
}

func newSite(t *testing.T, handler http.HandlerFunc) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.visits.Add(1)
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

// allowed is the setting that lets links lead to the site.
func (s *site) allowed() string {
	return fmt.Sprintf("bridge.settings.media_allow = { %q }\n", s.Listener.Addr())
}

func article(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, "<html><title>Bread</title><article><p>%s</p><p>%s</p></article>", text,
			strings.Repeat("Flour, water and patience make a loaf worth the wait. ", 30))
	}
}

var pollTool = fakemodel.Tool("mcp__bridge__poll", fakemodel.Input{})

// fileAs calls the tool note. Without a reply the turn goes on.
func fileAs(title, summary, reply string) fakemodel.Reply {
	return fakemodel.Tool("mcp__bridge__note", fakemodel.Input{"title": title, "text": summary, "tags": []string{"food"}, "reply": reply})
}

// result is what the nth request of the model, counted from 1, says that its one tool call gave.
func result(w *harness.World, n int) string {
	w.T.Helper()
	return w.Model.Wait(n).ToolResults()[0].Text
}

// polledPaths finds the paths of the attachments in the output of `bridge poll`.
func polledPaths(output string) (paths []string) {
	for _, match := range regexp.MustCompile(`"path": ?"(.*?)"`).FindAllStringSubmatch(output, -1) {
		paths = append(paths, strings.ReplaceAll(match[1], `\\`, `\`))
	}
	return paths
}
