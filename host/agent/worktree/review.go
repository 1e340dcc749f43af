package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// maxListed is how many subjects and files a Summary names. Its totals cover all of them.
const maxListed = 200

// Summary is the work on a branch since its branch point.
type Summary struct {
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

func (w Worktree) summarise(ctx context.Context, repo *git, tip string) (s Summary, err error) {
	commits, err := repo.run(ctx, "rev-list", "--oneline", "--topo-order", "--reverse", w.Base+".."+tip, "--")
	if err != nil {
		return s, err
	}
	for line := range strings.Lines(commits) {
		_, subject, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		s.Subjects = append(s.Subjects, subject)
	}
	s.Commits = len(s.Subjects)
	s.Subjects = slices.Clone(s.Subjects[max(0, s.Commits-maxListed):])
	stat, err := w.diff(ctx, repo, tip, "--numstat", "-z")
	for fields := records(stat); len(fields) > 0; fields = fields[1:] {
		added, rest, _ := strings.Cut(fields[0], "\t")
		deleted, path, _ := strings.Cut(rest, "\t")
		change := Change{Path: path, Binary: added == "-"}
		change.Insertions, _ = strconv.Atoi(added)
		change.Deletions, _ = strconv.Atoi(deleted)
		if path == "" && len(fields) >= 3 {
			change.OldPath, change.Path, fields = fields[1], fields[2], fields[2:]
		}
		s.Insertions += change.Insertions
		s.Deletions += change.Deletions
		if s.Files++; s.Files <= maxListed {
			s.Changes = append(s.Changes, change)
		}
	}
	return s, err
}

func (w Worktree) diff(ctx context.Context, repo *git, tip string, format ...string) (string, error) {
	return repo.run(ctx, slices.Concat([]string{"diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv"},
		format, []string{w.Base, tip, "--"})...)
}

// Diff writes the patch from the branch point to the branch's tip into file. Binary files are only named.
func (w Worktree) Diff(ctx context.Context, file string) error {
	repo, err := w.repo(ctx)
	if err != nil {
		return err
	}
	tip, err := repo.object(ctx, w.ref())
	if err != nil {
		return err
	} else if tip == "" {
		return w.noBranch()
	}
	if file, err = filepath.Abs(file); err == nil {
		_, err = w.diff(ctx, repo, tip, "--patch", "--output="+file)
	}
	return err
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
