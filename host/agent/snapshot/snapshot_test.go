package snapshot

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/host/agent"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/tests/must"
	"bridge/tests/tools"
)

// project is a repository with one commit, and its store.
type project struct {
	*testing.T
	Store
	shelf Shelf
	keys  int
}

func newProject(t *testing.T, names ...string) *project {
	t.Parallel()
	tools.Need(t, "git")
	top := files.RealPath(t.TempDir())
	c := &project{T: t, shelf: Shelf{Dir: filepath.Join(top, "home", "snapshots"), Home: filepath.Join(top, "home")}}
	c.Store = c.shelf.Of(filepath.Join(top, "my shop"))
	for _, name := range append(names, "README.md") {
		c.write(name, "first "+name)
	}
	c.git("init", "--quiet")
	c.git("add", ".")
	c.git("commit", "--quiet", "--message=First")
	return c
}

func (c *project) git(args ...string) string {
	c.Helper()
	cmd := exec.Command("git", append([]string{"-C", c.checkout, "-c", "user.name=T", "-c", "user.email=t@example.com"}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (c *project) write(name, content string) { must.Do(files.Write(c.file(name), []byte(content))) }
func (c *project) remove(name string)         { must.Do(os.RemoveAll(c.file(name))) }
func (c *project) key() string                { c.keys++; return fmt.Sprint(c.keys) }

func (c *project) turn(edit func()) *Changes {
	r := must.Get(c.Begin(c.Context(), Start{Key: c.key(), Conversation: "shop"}))
	edit()
	return r.End(c.Context(), "session")
}

func (c *project) undo() Undone {
	return must.Get(c.Undo(c.Context(), Order{Conversation: "shop", Key: c.key()}))
}

// contents describes every file and link below a folder.
func contents(top string) map[string]string {
	all := map[string]string{}
	must.Do(filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
		if name := filepath.ToSlash(file[len(top):]); entry.Type() == fs.ModeSymlink {
			all[name] = "-> " + must.Get(os.Readlink(file))
		} else if !entry.IsDir() {
			all[name] = fmt.Sprint(must.Get(entry.Info()).Mode()&0o100, " ", string(must.Get(os.ReadFile(file))))
		}
		return err
	}))
	return all
}

func (c *project) wantContents(want map[string]string) {
	c.Helper()
	got := contents(c.checkout)
	for name := range maps.Keys(got) {
		if _, ok := want[name]; !ok {
			c.Errorf("%s is left over", name)
		}
	}
	for name, content := range want {
		if got[name] != content {
			c.Errorf("%s holds %.80q, want %.80q", name, got[name], content)
		}
	}
}

func (c *project) want(what string, got Paths, names ...string) {
	c.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got.Names)), names) {
		c.Errorf("%s: %q, want %q", what, got.Names, names)
	}
}

func (c *project) stored() string {
	return c.git("--git-dir="+c.dir, "cat-file", "--batch-all-objects", "--batch")
}

func onlyUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs links, modes or sh")
	}
}

func TestUndoAndRedoRestoreEveryByteAndLeaveTheRepositoryAlone(t *testing.T) {
	c := newProject(t, "a/b/deep.txt", "becomes-folder", "becomes-file/x", "ü [1].txt")
	c.write(".gitattributes", "* text=auto ident\n*.txt -diff\n")
	c.write("staged.txt", "staged\r\n$Id: kept $\r\n")
	c.git("add", "staged.txt")
	c.write("untracked.txt", "the owner's")
	before := contents(c.checkout)
	changes := c.turn(func() {
		c.remove("a")
		c.remove("ü [1].txt")
		c.remove("becomes-folder")
		c.write("becomes-folder/x", "x")
		c.remove("becomes-file")
		c.write("becomes-file", "y")
		c.write("staged.txt", "changed\n")
		c.write("new/er/file", "new")
		must.Do(os.Rename(c.file("untracked.txt"), c.file("moved.txt")))
	})
	after := contents(c.checkout)
	if l := changes.Listing; l.Total != 9 || l.Files[7].Path != "staged.txt" || l.Files[7].Deletions != 2 {
		t.Errorf("the changes are %+v", l)
	}
	c.undo()
	if c.wantContents(before); files.Exists(c.file("new")) {
		t.Error("a new folder has stayed")
	}
	if mode := c.lstat("a/b/deep.txt").Mode(); mode != c.lstat("README.md").Mode() {
		t.Errorf("a private file has come back as %v", mode)
	}
	if _, err := c.Undo(t.Context(), Order{ID: changes.ID, Key: c.key()}); fault.Code(err) != CodeDone {
		t.Errorf("a second undo gave %v", err)
	}
	must.Get(c.Undo(t.Context(), Order{ID: changes.ID, Redo: true, Key: c.key()}))
	c.wantContents(after)
}

func TestRandomTurnsAreUndoneOneAfterAnother(t *testing.T) {
	onlyUnix(t)
	c, random := newProject(t), rand.New(rand.NewPCG(1, 2))
	var states []map[string]string
	for range 8 {
		before := contents(c.checkout)
		if c.turn(func() {
			for range 6 {
				name := []string{"a", "b", "a/a", "a/b", "b/a", "a/a/a"}[random.IntN(6)]
				if !c.isDirect(name) || os.RemoveAll(c.file(name)) != nil || os.MkdirAll(filepath.Dir(c.file(name)), 0o700) != nil {
					continue
				} else if kind := random.IntN(4); kind == 0 {
					must.Do(os.Symlink([]string{"../.git", ".git", "b"}[random.IntN(3)], c.file(name)))
				} else if kind < 3 {
					must.Do(os.WriteFile(c.file(name), fmt.Append(nil, random.IntN(3)), []fs.FileMode{0o644, 0o755}[kind-1]))
				}
			}
		}) != nil {
			states = append(states, before)
		}
	}
	for _, before := range slices.Backward(states) {
		c.want("kept", c.undo().Kept)
		c.wantContents(before)
	}
	if _, err := c.Undo(t.Context(), Order{Conversation: "shop", Key: c.key()}); fault.Code(err) != CodeNone || len(states) < 6 {
		t.Errorf("after %d turns, one more undo gave %v", len(states), err)
	}
}

func TestWhatTheOwnerHasChangedSinceIsKept(t *testing.T) {
	c := newProject(t, "edited", "deleted", "ignored-now", "plain")
	c.turn(func() {
		for _, name := range []string{"edited", "new", "plain"} {
			c.write(name, "the agent's")
		}
		c.remove("deleted")
		c.remove("ignored-now")
	})
	c.git("rm", "--quiet", "--cached", "ignored-now")
	for _, name := range []string{".gitignore", "edited", "new", "deleted", "ignored-now"} {
		c.write(name, "ignored-now")
	}
	want := contents(c.checkout)
	want["/plain"] = "---------- first plain"
	done := c.undo()
	c.want("kept", done.Kept, "deleted", "edited", "ignored-now", "new")
	c.want("restored", done.Restored, "plain")
	c.wantContents(want)
}

func TestWhatIsInNoSnapshotIsNamedAndNeverDeleted(t *testing.T) {
	c := newProject(t, ".env", "forced.log")
	c.write(".gitignore", "*.log\ndata/\nquiet/\nprivate.txt\n")
	for _, name := range []string{".env", "keys/id_rsa", "data/db", "quiet/x", "private.txt"} {
		c.write(name, "HUSH")
	}
	c.write("large", "")
	must.Do(os.Truncate(c.file("large"), maxFile+1))
	changes := c.turn(func() {
		c.write(".env", "HUSH again")
		c.write("forced.log", "tracked, so stored")
		c.write("large", "small now")
		c.remove("data/db")
		c.git("commit", "--quiet", "--allow-empty", "--message=Second")
	})
	if c.want("beyond", changes.Beyond, ".env", "data/", "large"); !changes.Commits || strings.Contains(c.stored(), "HUSH") {
		t.Errorf("the commit went unseen in %+v, or a secret is stored", changes)
	}
	done := c.undo()
	c.want("restored", done.Restored, "forced.log")
	c.want("failed", done.Failed, "large")

	c.turn(func() { c.write(".gitignore", "") })
	if c.want("restored", c.undo().Restored, ".gitignore"); !files.Exists(c.file("private.txt")) || !files.Exists(c.file("quiet/x")) {
		t.Error("a file that only looked new was deleted")
	}
}

func TestNothingThatTheCheckoutNamesIsRun(t *testing.T) {
	onlyUnix(t)
	c := newProject(t)
	mark := filepath.Join(t.TempDir(), "ran")
	arm := func(dir string) {
		c.write(dir+"/.gitattributes", "* filter=x diff=x\n")
		for _, key := range []string{"core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.external"} {
			c.git("-C", dir, "config", key, "touch '"+mark+"'; cat")
		}
		c.write(dir+"/.git/hooks/post-index-change", "#!/bin/sh\ntouch '"+mark+"'\n")
		must.Do(os.Chmod(c.file(dir+"/.git/hooks/post-index-change"), 0o700))
	}
	c.write("module/inner/code", "first")
	c.git("init", "--quiet", "module")
	c.git("init", "--quiet", "module/inner")
	arm("module")
	arm(".")
	changes := c.turn(func() {
		c.write("module/inner/code", "second")
		c.git("init", "--quiet", "planted")
		arm("planted")
	})
	must.Get(changes.Range.Read(t.Context(), 0))
	c.want("beyond", changes.Beyond, "planted/.git/")
	if c.want("restored", c.undo().Restored, "module/inner/code", "planted/.gitattributes"); files.Exists(mark) {
		t.Error("git ran a program of the checkout's")
	}
}

func TestPlaceholdersAndTheBridgesOwnHomeAreNoChanges(t *testing.T) {
	c := newProject(t)
	c.shelf = Shelf{Dir: c.file("home/state"), Home: c.file("home")}
	c.Store = c.shelf.Of(c.checkout)
	c.remove(".git") // a plain folder will do
	c.write(".gitignore", ".idea\n")
	if changes := c.turn(func() {
		c.write("home/logs/today", "a line")
		must.Do(os.Mkdir(c.file(".claude"), 0o700))
		for _, name := range []string{".bashrc", ".idea", ".claude/settings.json"} {
			must.Do(os.WriteFile(c.file(name), nil, 0o444))
		}
	}); changes != nil {
		t.Errorf("the changes are %+v", changes)
	}
}

func TestACrashLosesNoTurnAndDoublesNoUndo(t *testing.T) {
	c := newProject(t, "earlier", "agents", "owners")
	c.turn(func() { c.write("earlier", "stays") })
	r, crash := must.Get(c.Begin(t.Context(), Start{Key: "cut off", Conversation: "shop"})), time.Now().Add(-time.Hour)
	c.write("agents", "half done")
	must.Do(os.Chtimes(c.file("agents"), crash, crash))
	must.Do(os.Chtimes(r.path(), crash, crash))
	c.write("owners", "written while the bridge was down")
	must.Do(files.Write(c.path("index.lock"), nil))
	must.Do(files.Write(c.path("index"), []byte("torn")))
	for range 2 {
		if changes := c.Recover(t.Context(), "cut off", "session"); changes == nil || changes.Listing.Total != 2 {
			t.Fatalf("the changes are %+v", changes)
		}
	}
	for range 2 {
		done := must.Get(c.Undo(t.Context(), Order{Conversation: "shop", Key: "one press"}))
		c.want("restored", done.Restored, "agents")
		c.want("kept", done.Kept, "owners")
	}
}

func TestBackgroundWorkGoesOnFromItsTurnsLastSnapshot(t *testing.T) {
	c := newProject(t)
	first := must.Get(c.Begin(t.Context(), Start{Key: "first"}))
	first.End(t.Context(), "session")
	c.write("between", "x")
	if changes := must.Get(c.Begin(t.Context(), Start{Key: "late", After: first})).End(t.Context(), "session"); changes == nil {
		t.Error("a change went unseen")
	}
}

func TestPruningDropsOldTurnsWithTheirContentAndThenTheStore(t *testing.T) {
	c := newProject(t)
	for i := range maxLoose + 1 { // so that there is a pack
		c.write(fmt.Sprint("many/", i), fmt.Sprint(i))
	}
	c.write("file", "ANCIENT")
	old := c.turn(func() { c.write("file", "middle") })
	between := time.Now()
	time.Sleep(50 * time.Millisecond) // the disk's clock is coarser
	c.turn(func() { c.write("file", "latest") })
	must.Do(c.shelf.Prune(t.Context(), between))
	if _, err := c.Changes(Order{ID: old.ID}); fault.Code(err) != CodeNone || strings.Contains(c.stored(), "ANCIENT") {
		t.Errorf("the old turn is kept: %v", err)
	}
	c.want("restored", c.undo().Restored, "file")
	if must.Do(c.shelf.Prune(t.Context(), time.Now().Add(time.Hour))); files.Exists(c.dir) {
		t.Error("the store is kept")
	}
}

func TestWhatChangesWhileTheAgentRestsIsNotItsOwnAlsoAfterACrash(t *testing.T) {
	c := newProject(t, "agents", "deleted", "shared")
	r := must.Get(c.Begin(t.Context(), Start{Key: "turn", Conversation: "shop"}))
	r.Tool(t.Context(), agent.Unasked, false)
	c.write("shared", "the owner's")
	want := contents(c.checkout)
	r.Tool(t.Context(), "a", true)
	r.Tool(t.Context(), "b", true)
	c.write("shared", "the agent's")
	r.Tool(t.Context(), "a", false)
	c.write("agents", "written by b")
	r.Tool(t.Context(), "b", false)
	must.Do(c.shelf.Prune(t.Context(), time.Now().Add(-time.Hour)))
	c.remove("deleted")
	delete(want, "/deleted")
	if changes := c.Recover(t.Context(), "turn", ""); changes.Listing.Total != 2 {
		t.Errorf("the changes are %+v", changes)
	}
	c.want("restored", c.undo().Restored, "agents", "shared")
	c.wantContents(want)
}
