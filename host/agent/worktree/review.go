package worktree

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// maxListed is how many subjects and files a Summary names. Its totals cover all of them.
const maxListed = 200

// Summary is the work on a branch since its branch point.
type Summary struct {
	Commit     string   `json:"commit,omitempty" doc:"The branch's tip."`
	Since      string   `json:"since,omitempty" doc:"The branch point, or the last commit that it has since come to share with the branch that it began from."`
	Commits    int      `json:"commits" doc:"The number of commits."`
	Subjects   []string `json:"subjects,omitempty" doc:"The subjects of the last 200 commits, oldest first."`
	Files      int      `json:"files" doc:"The number of files changed."`
	Insertions int      `json:"insertions" doc:"The number of lines added."`
	Deletions  int      `json:"deletions" doc:"The number of lines removed."`
	Changes    []Change `json:"changes,omitempty" doc:"The first 200 changed files."`
}

// Change is one line of a diffstat.
type Change struct {
	Path       string `json:"path" doc:"The file's path."`
	OldPath    string `json:"old_path,omitempty" doc:"Its earlier path, if it was renamed."`
	Insertions int    `json:"insertions" doc:"The number of lines added."`
	Deletions  int    `json:"deletions" doc:"The number of lines removed."`
	Binary     bool   `json:"binary" doc:"The file has no lines to count."`
}

// Work returns what is on the branch now.
func (w Worktree) Work(ctx context.Context) (Summary, error) {
	repo, err := w.repo(ctx)
	if err != nil {
		return Summary{}, err
	}
	tip, err := repo.object(ctx, w.ref())
	if err != nil {
		return Summary{}, err
	} else if tip == "" {
		return Summary{}, w.noBranch()
	}
	return w.summarise(ctx, repo, tip)
}

func (w Worktree) summarise(ctx context.Context, repo *git, tip string) (s Summary, err error) {
	if tip == w.Base {
		return s, nil
	}
	s.Commit, s.Since = tip, w.since(ctx, repo, tip)
	commits, err := repo.run(ctx, "rev-list", "--oneline", "--topo-order", "--reverse", s.Since+".."+tip, "--")
	if err != nil {
		return s, err
	}
	for line := range strings.Lines(commits) {
		_, subject, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		s.Subjects = append(s.Subjects, subject)
	}
	s.Commits = len(s.Subjects)
	s.Subjects = slices.Clone(s.Subjects[max(0, s.Commits-maxListed):])
	changes, err := Git{repo}.Changes(ctx, s.Since, tip)
	for _, change := range changes {
		s.Insertions += change.Insertions
		s.Deletions += change.Deletions
	}
	s.Files, s.Changes = len(changes), slices.Clone(changes[:min(len(changes), maxListed)])
	return s, err
}

// since returns where the branch's own work starts, so that neither what has been merged nor what came in when it
// was brought up to date counts. A branch that is merged whole keeps its branch point, or Finish would remove it.
func (w Worktree) since(ctx context.Context, repo *git, tip string) string {
	shared, err := repo.run(ctx, "merge-base", w.Source(ctx, Git{repo}), tip)
	if err != nil || shared == tip || shared == w.Base { // it fails if there is no such branch
		return w.Base
	}
	if _, later, _ := repo.ask(ctx, "merge-base", "--is-ancestor", w.Base, shared); !later {
		return w.Base
	}
	return shared
}

// Changes returns the diffstat between two trees, of the given paths or else of all.
func (g Git) Changes(ctx context.Context, from, to string, paths ...string) (changes []Change, err error) {
	stat, err := g.diff(ctx, []string{"--numstat", "-z"}, from, to, paths)
	for fields := records(stat); len(fields) > 0; fields = fields[1:] {
		added, rest, _ := strings.Cut(fields[0], "\t")
		deleted, path, _ := strings.Cut(rest, "\t")
		change := Change{Path: path, Binary: added == "-"}
		change.Insertions, _ = strconv.Atoi(added)
		change.Deletions, _ = strconv.Atoi(deleted)
		if path == "" && len(fields) >= 3 {
			change.OldPath, change.Path, fields = fields[1], fields[2], fields[2:]
		}
		changes = append(changes, change)
	}
	return changes, err
}

// Patch returns the patch for the files that Changes lists, in the same order and less its last newline.
func (g Git) Patch(ctx context.Context, from, to string, paths ...string) (string, error) {
	return g.diff(ctx, []string{"--patch"}, from, to, paths)
}

func (g *git) diff(ctx context.Context, format []string, from, to string, paths []string) (string, error) {
	args := slices.Concat([]string{"diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv"}, format, []string{"--end-of-options", from, to, "--"})
	for _, path := range paths {
		args = append(args, ":(top,literal)"+path)
	}
	return g.run(ctx, args...)
}

// Discard deletes the branch and the ignored files that are kept with it, unless it is checked out anywhere, its own
// worktree included. A branch that is already gone is no error.
func (w Worktree) Discard(ctx context.Context) error {
	return w.locked(ctx, func(repo *git, tip string) error {
		if tip != "" {
			if err := repo.deleteBranch(ctx, w.Branch); err != nil {
				return err
			}
		}
		return removeAll(w.ignoredDir())
	})
}

func (g *git) deleteBranch(ctx context.Context, branch string) error {
	err := g.checkFree(ctx, branch, "")
	if err == nil {
		_, err = g.run(ctx, "branch", "--quiet", "-D", "--", branch)
	}
	return err
}
