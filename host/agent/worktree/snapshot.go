package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

// snapshot is the content of a worktree's folder.
type snapshot struct {
	ledger  ledger
	tree    string
	nested  []string
	ignored []string // whole paths
	unsaved error    // work that a tree cannot hold
}

// snapshot writes the folder's files as a tree. It does by hand what `git add -A` does, because that runs git in
// nested repositories, under their own configuration, and records only a link to them.
func (w Worktree) snapshot(ctx context.Context, intact bool, head string) (s snapshot, err error) {
	g, err := w.workGit(ctx, w.admin())
	var links, unmerged []string
	if intact && err == nil {
		links, unmerged, err = g.index(ctx)
	}
	if !intact || err != nil || absent(filepath.Join(w.admin(), "index")) {
		var scratch string
		if scratch, err = os.MkdirTemp("", "bridge-index"); err != nil {
			return s, err
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		if g, err = w.rebuildIndex(ctx, filepath.Join(scratch, "index"), head); err == nil {
			links, unmerged, err = g.index(ctx)
		}
		if err != nil {
			return s, err
		}
	}
	if s, err = w.stageAll(ctx, g, links, unmerged); err != nil {
		return s, err
	}
	ignored, err := g.untracked(ctx)
	s.ignored = append(s.ignored, ignored...)
	return s, err
}

// stageAll makes g's index agree with the folder, and writes its tree. links and unmerged are what g.index returned.
func (w Worktree) stageAll(ctx context.Context, g *git, links, unmerged []string) (s snapshot, err error) {
	if s.ledger, err = w.ledger(); err != nil {
		return s, err
	}
	for _, link := range links {
		if entries, _ := os.ReadDir(filepath.Join(w.Dir, link)); len(entries) == 0 {
			continue
		}
		if declared, err := g.isSubmodule(ctx, link); err != nil {
			return s, err
		} else if !declared {
			s.nested = append(s.nested, link)
		} else if ignored, err := checkSubmodule(ctx, filepath.Join(w.Dir, link)); err != nil {
			s.unsaved = err
		} else {
			s.ignored = append(s.ignored, ignored...)
		}
	}
	if err := g.unhide(ctx); err != nil {
		return s, err
	}
	if err := s.add(ctx, g, unmerged); err != nil {
		return s, err
	}
	s.tree, err = g.run(ctx, "write-tree")
	return s, err
}

// unhide clears the marks that keep git from seeing a change to a file, except where a sparse checkout left it out.
func (g *git) unhide(ctx context.Context) error {
	out, err := g.run(ctx, "ls-files", "-v", "-z")
	marked := map[string][]string{}
	for _, record := range records(out) {
		tag, path, _ := strings.Cut(record, " ")
		if tag == "h" || tag == "s" {
			marked["--no-assume-unchanged"] = append(marked["--no-assume-unchanged"], path)
		}
		if (tag == "S" || tag == "s") && (!g.enabled("core.sparsecheckout") || !absent(filepath.Join(g.dir, path))) {
			marked["--no-skip-worktree"] = append(marked["--no-skip-worktree"], path)
		}
	}
	for option, paths := range marked {
		if err == nil {
			_, err = g.feedList(ctx, paths, "update-index", option, "-z", "--stdin")
		}
	}
	return err
}

// add stages the given paths and all that differs from the index. It goes on until git lists no new path, since
// each round can open up a nested repository, and since git skips a path that it dislikes without failing.
func (s *snapshot) add(ctx context.Context, g *git, paths []string) error {
	found := slices.Clone(s.nested)
	var last []string
	for first := true; ; first = false {
		if err := g.openUp(ctx, found); err != nil {
			return err
		}
		others, err := g.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
		added := slices.DeleteFunc(records(others), func(path string) bool { return s.ledger.withholds(g.dir, path) })
		if err != nil || len(added) == 0 && !first && len(found) == 0 {
			return err
		}
		changed, err := g.run(ctx, "ls-files", "-z", "--modified")
		if err != nil {
			return err
		}
		if len(added) > 0 && slices.Equal(added, last) && len(found) == 0 {
			s.unsaved = fmt.Errorf("git will not add %q: save it by hand", added[0])
			return nil
		}
		last, found = added, nil
		for _, path := range append(records(changed), added...) { // in this order, so that a file can give way to a folder
			if dir, nested := strings.CutSuffix(path, "/"); !nested {
				paths = append(paths, path)
			} else if !slices.Contains(s.nested, dir) {
				found, s.nested = append(found, dir), append(s.nested, dir)
			}
		}
		if err := g.stage(ctx, paths); err != nil {
			return err
		}
		paths = nil
	}
}

// rebuildIndex stands in for an index that a power cut or a prune destroyed.
func (w Worktree) rebuildIndex(ctx context.Context, file, head string) (*git, error) {
	g, err := w.workGit(ctx, w.GitDir, "GIT_INDEX_FILE="+file)
	if err != nil {
		return nil, err
	}
	if g.enabled("core.sparsecheckout") {
		return nil, errors.New("the index of this sparse worktree is lost, so deleted files cannot be told from absent ones: commit by hand")
	}
	g.overrides["core.splitIndex"] = "false"
	_, err = g.run(ctx, "read-tree", head)
	return g, err
}

// index returns the index's links to other repositories, and its conflicts.
func (g *git) index(ctx context.Context) (links, unmerged []string, err error) {
	index, err := g.run(ctx, "ls-files", "--stage", "-z")
	for _, record := range records(index) {
		about, path, _ := strings.Cut(record, "\t")
		if !strings.HasSuffix(about, " 0") {
			unmerged = append(unmerged, path)
		} else if strings.HasPrefix(about, "160000 ") {
			links = append(links, path)
		}
	}
	return links, unmerged, err
}

// openUp makes git look into nested repositories, which it does once the index has a file there. That file does
// not exist, so the next round drops it again.
func (g *git) openUp(ctx context.Context, dirs []string) error {
	if len(dirs) == 0 {
		return nil
	}
	empty, err := g.run(ctx, "hash-object", "-w", "--stdin")
	if err != nil {
		return err
	}
	var entries []string
	for _, dir := range dirs {
		entries = append(entries, "100644 "+empty+"\t"+dir+"/.bridge-absent")
	}
	_, err = g.feedList(ctx, entries, "update-index", "--add", "--replace", "-z", "--index-info")
	return err
}

// stage makes the index agree with the folder at paths.
func (g *git) stage(ctx context.Context, paths []string) error {
	if err := g.checkFilters(ctx, paths); err != nil {
		return err
	}
	// Git refuses to update a path whose folder has become a link, so those are dropped by force.
	var gone, rest []string
	for _, path := range paths {
		if dir := filepath.Dir(filepath.Join(g.dir, path)); files.RealPath(dir) != dir {
			gone = append(gone, path)
		} else {
			rest = append(rest, path)
		}
	}
	if _, err := g.feedList(ctx, gone, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return err
	}
	_, err := g.feedList(ctx, rest, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	return err
}

// checkFilters refuses paths that would be committed wrongly, a secret in clear for instance, without a filter
// that is switched off.
func (g *git) checkFilters(ctx context.Context, paths []string) error {
	if len(g.withheld) == 0 {
		return nil
	}
	out, err := g.feedList(ctx, paths, "check-attr", "-z", "--stdin", "filter")
	for fields := records(out); len(fields) >= 3; fields = fields[3:] {
		if path, filter := fields[0], fields[2]; g.withheld[filter] && !absent(filepath.Join(g.dir, path)) {
			return fault.New(CodeFilter, "%s needs the repository's filter %q, which is not run unattended: commit by hand", path, filter)
		}
	}
	return err
}
