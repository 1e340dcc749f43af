// Package history keeps the secret files that were once committed from an agent's commands.
//
// A box hides the files of git's object store that hold one. In their place git gets a store of ours, with all else that
// those files hold, and an empty file for each secret. The rest of the repository is read where it lies.
package history

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/host/agent/worktree"
	"bridge/host/sys/atomicfile"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
	"bridge/host/sys/secret"
)

const (
	// patience is how long a turn waits for git to get through a history.
	patience = 5 * time.Minute
	// storeKept is how long a store outlasts its last use, for the boxes that still have it.
	storeKept = 24 * time.Hour
)

// Repository is a history, and what is secret in it.
type Repository struct {
	GitDir string // with the objects and refs
	Cache  string // a folder for it that no command writes
	// Hides reports whether a file is secret, by its path in a commit. Settings with a token are so besides.
	Hides func(path string) bool
	Rules string // changes when Hides does
}

// View is what a box needs. Both lists are empty for a history with no secret.
type View struct {
	Hide    []string // files and folders of the repository's
	Stores  []string // object folders that stand in for those
	Problem string   // why all of it is hidden, since git could not get through it
}

// record is what is known of a history.
type record struct {
	View
	Stamp   string
	At      time.Time
	Tips    []string // the commits up to which it has been searched
	Extent  string   // see extent
	Secrets []string // the ids of the files found
}

// View returns the view of the history as it is now, and starts no process while that is unchanged.
func (r Repository) View() (View, error) {
	unlock, err := files.Lock(context.Background(), filepath.Join(r.Cache, "lock"))
	if err != nil {
		return View{}, err
	}
	defer unlock()
	var known record
	file, stamp := filepath.Join(r.Cache, digest(r.Rules)+".json"), r.stamp()
	_ = atomicfile.ReadJSON(file, &known) // without it the search starts over
	if touch(append([]string{r.Cache}, known.Stores...)) == nil && known.Stamp == stamp && (known.Problem == "" || time.Since(known.At) < patience) {
		return known.View, nil
	}
	if extent := r.extent(); extent != known.Extent {
		known.Extent, known.Tips = extent, nil
	}
	if err := r.update(&known); err != nil {
		known.View = View{Hide: []string{r.objects()}, Problem: err.Error()}
	}
	known.Stamp, known.At = stamp, time.Now()
	r.prune()
	return known.View, atomicfile.WriteJSON(file, known)
}

func (r Repository) objects() string { return filepath.Join(r.GitDir, "objects") }

func (r Repository) update(known *record) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	g, err := worktree.OpenGit(ctx, os.Environ(), r.GitDir, "GIT_DIR="+r.GitDir)
	if err == nil {
		err = r.search(ctx, g, known)
	}
	if err == nil {
		known.View, err = r.replace(ctx, g, known.Secrets)
	}
	return err
}

// stamp returns a text that changes when an object comes or goes, and when git then gives it a name.
func (r Repository) stamp() string {
	names := []string{"index", "FETCH_HEAD", "logs/HEAD", "logs/refs/stash"}
	entries, _ := os.ReadDir(r.objects()) // git says what is wrong
	for _, entry := range entries {
		names = append(names, "objects/"+entry.Name())
	}
	for i, name := range names {
		if info, err := os.Stat(filepath.Join(r.GitDir, name)); err == nil {
			names[i] = fmt.Sprint(name, info.ModTime().UnixNano())
		}
	}
	return digest(names...)
}

// extent returns a text that changes when a shallow or partial clone fetches more of the commits that it has had.
func (r Repository) extent() string {
	shallow, _ := os.ReadFile(filepath.Join(r.GitDir, "shallow")) // other clones have none
	parts := []string{string(shallow)}
	marks, _ := fs.Glob(os.DirFS(r.objects()), "pack/*.promisor") // the pattern is valid
	return digest(append(parts, marks...)...)
}

// search adds the secrets that are new since known was made: in any branch, stash, reflog or index.
func (r Repository) search(ctx context.Context, g worktree.Git, known *record) error {
	tips, err := g.Run(ctx, "rev-list", "--ignore-missing", "--no-walk", "--all", "--reflog")
	if err != nil {
		return err
	}
	var seen []string
	for _, tip := range known.Tips {
		seen = append(seen, "^"+tip)
	}
	listed, list := io.Pipe() // a large history has millions of lines
	defer func() { _ = listed.Close() }()
	go func() {
		// Without --missing, a partial clone would fail on what it has yet to fetch.
		const command = "rev-list --ignore-missing --missing=allow-any --objects --all --reflog --indexed-objects --stdin"
		_ = list.CloseWithError(run(ctx, g, seen, list, strings.Fields(command)...))
	}()
	var named, settings []string
	hides, lines := map[string]bool{"": false}, bufio.NewScanner(listed)
	for lines.Scan() {
		id, path, _ := strings.Cut(lines.Text(), " ")
		if _, judged := hides[path]; !judged {
			hides[path] = r.Hides(path)
		}
		if hides[path] {
			named = append(named, id)
		} else if secret.IsSettings(path) {
			settings = append(settings, id)
		}
	}
	found, err := secretsAmong(ctx, g, named, settings)
	if err = cmp.Or(lines.Err(), err); err == nil {
		known.Tips, known.Secrets = strings.Fields(tips), slices.Compact(slices.Sorted(slices.Values(append(known.Secrets, found...))))
	}
	return err
}

// secretsAmong returns the named objects that are files with something in them, and the settings that hold a token.
func secretsAmong(ctx context.Context, g worktree.Git, named, settings []string) (found []string, err error) {
	for option, ids := range map[string][]string{"--batch-check": named, "--batch": settings} {
		if len(ids) == 0 {
			continue
		}
		var output strings.Builder
		if err := run(ctx, g, ids, &output, "cat-file", option); err != nil {
			return nil, err
		}
		for rest := output.String(); rest != ""; {
			var heading, id, kind string
			var size int
			heading, rest, _ = strings.Cut(rest, "\n")
			if _, err := fmt.Sscan(heading, &id, &kind, &size); err != nil || option == "--batch" && size >= len(rest) {
				return nil, fmt.Errorf("git cat-file says %.100q", heading)
			}
			isSecret := kind == "blob" && size > 0
			if option == "--batch" {
				isSecret, rest = isSecret && secret.HasToken(rest[:size]), rest[size+1:]
			}
			if isSecret {
				found = append(found, id)
			}
		}
	}
	return found, nil
}

// run gives git some lines, and writes what it prints to output.
func run(ctx context.Context, g worktree.Git, lines []string, output io.Writer, args ...string) error {
	input := strings.Join(append(slices.Clone(lines), ""), "\n")
	result, err := g.Exec(ctx, proc.Spec{Args: append([]string{"git"}, args...), Stdin: input, Stdout: output})
	if err != nil || result.Code != 0 {
		return fmt.Errorf("git %s failed: %w", args[0], cmp.Or(err, fmt.Errorf("%.1000s", result.Stderr)))
	}
	return nil
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(parts, "\n"))))
}

// touch marks folders as used.
func touch(dirs []string) (err error) {
	for _, dir := range dirs {
		err = errors.Join(err, os.Chtimes(dir, time.Time{}, time.Now()))
	}
	return err
}

// prune removes the stores that are no longer used.
func (r Repository) prune() {
	entries, _ := os.ReadDir(r.Cache)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.IsDir() && time.Since(info.ModTime()) > storeKept {
			_ = os.RemoveAll(filepath.Join(r.Cache, entry.Name())) // or else the next time
		}
	}
}
