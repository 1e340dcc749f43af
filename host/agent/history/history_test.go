package history

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"bridge/host/sys/secret"
	"bridge/tests/must"
	"bridge/tests/tools"
)

type checkout struct {
	*testing.T
	Repository
	dir string
}

func newCheckout(t *testing.T, options string) checkout {
	if runtime.GOOS == "windows" {
		t.Skip("it has no sandbox")
	}
	tools.Need(t, "git")
	t.Parallel()
	dir := t.TempDir()
	c := checkout{t, Repository{GitDir: filepath.Join(dir, ".git"), Cache: filepath.Join(t.TempDir(), `a:"b`), Hides: secret.Is}, dir}
	c.sh(dir, "git init -q "+options)
	return c
}

func (c checkout) sh(dir, script string, env ...string) string {
	c.Helper()
	cmd := exec.Command("sh", "-ec", "commit() { git add -A; git commit -qm x; }\n"+script)
	cmd.Dir, cmd.Env = dir, append(env, "HOME="+dir, "PATH="+os.Getenv("PATH"), "GIT_AUTHOR_NAME=A", "GIT_COMMITTER_NAME=A", "EMAIL=a@localhost")
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

// seen returns all that git shows in a copy of the repository which lacks what the view hides.
func (c checkout) seen() string {
	view, copied := must.Get(c.View()), c.TempDir()
	c.sh(c.dir, "cp -R .git '"+copied+"'")
	for _, path := range view.Hide {
		must.Do(os.RemoveAll(filepath.Join(copied, strings.TrimPrefix(path, c.dir))))
	}
	return c.sh(copied, "git log --all --reflog -p; git cat-file --batch-all-objects --batch", Alternates+"="+List(view.Stores))
}

func TestNoVersionOfASecretIsLeftAndAllElseIs(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			c := newCheckout(t, "--object-format="+format)
			for _, step := range []struct{ name, script, want string }{
				{"a delta's base", "seq 500 > list; (seq 500; echo HUSH) > .env; commit; git gc -q", "+500"},
				{"amended away", "echo HUSH2 > id_rsa; echo two > two; commit; git rm -q id_rsa; git commit -q --amend -m x", "+two"},
				{"stashed", "echo HUSH3 > prod.env; echo three > three; git stash -qu", "+three"},
				{"only staged", "echo HUSH4 > .netrc; git add .netrc", "+two"},
				{"settings", `echo '{"KEY":"HUSH-HUSH"}' > .mcp.json; commit; echo '{"KEY":"${KEY}"}' > .mcp.json; commit`, "${KEY}"},
				{"a sample's copy", "echo KEY=sample | tee .env > .env.example; commit", "+KEY=sample"},
				{"many", "mkdir .ssh; for i in $(seq 120); do echo HUSH-$i > .ssh/$i; echo open-$i > $i; done; commit", "+open-120"},
				{"repacked", "git gc -q; git multi-pack-index write", "+open-120"},
			} {
				c.sh(c.dir, step.script)
				if seen := c.seen(); strings.Contains(seen, "HUSH") || !strings.Contains(seen, step.want) {
					t.Fatalf("%s: git shows a secret, or lacks %q", step.name, step.want)
				}
			}
		})
	}
}

func TestOnlyAHistoryWithASecretOrAFaultIsHidden(t *testing.T) {
	c := newCheckout(t, "")
	for _, script := range []string{":", "echo a > a; : > .env; commit", "git gc -q"} {
		if c.sh(c.dir, script); must.Get(c.View()).Hide != nil || must.Get(c.View()).Stores != nil {
			t.Errorf("after %q the view is %v", script, must.Get(c.View()))
		}
	}
	if c.sh(c.dir, "echo b > b; commit; echo broken > .git/index"); !slices.Equal(must.Get(c.View()).Hide, []string{c.objects()}) {
		t.Errorf("a history that cannot be searched has the view %v", must.Get(c.View()))
	}
}

func TestASecretThatACloneFetchesLaterIsFound(t *testing.T) {
	for lacking, fetch := range map[string]string{"--depth=1": "git fetch -q --unshallow", "--filter=blob:none": "git log -p"} {
		t.Run(lacking, func(t *testing.T) {
			c, origin := newCheckout(t, ""), t.TempDir()
			c.sh(origin, "git init -q; git config uploadpack.allowFilter true; echo HUSH > .env; echo one > one; commit; rm .env; commit")
			c.sh(c.dir, "rm -rf .git; git clone -q "+lacking+" 'file://"+origin+"' .")
			must.Get(c.View())
			c.sh(c.dir, fetch+"; rm -rf '"+origin+"/.git'")
			if seen := c.seen(); strings.Contains(seen, "HUSH") || !strings.Contains(seen, "+one") {
				t.Errorf("git shows:\n%s", seen)
			}
		})
	}
}
