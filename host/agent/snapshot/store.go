// Package snapshot records what each turn changes in the owner's checkout, and takes that back.
//
// The snapshots of a checkout are trees in a git folder of our own, with its own index and configuration. So the
// checkout's index, branches and stash are never touched, and git starts nothing that the checkout names.
package snapshot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"bridge/host/agent/worktree"
	"bridge/host/sys/atomicfile"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/host/sys/sandbox"
)

// The codes of this package's errors.
const (
	CodeNone     = "none"      // there is no such turn
	CodeDone     = "done"      // the turn is as was asked already
	CodeTooLarge = "too_large" // the checkout holds too much
)

const (
	// maxTurns is how many turns of one checkout are kept.
	maxTurns = 200
	// patience ends a snapshot that hangs, as git does on a pipe named .gitignore.
	patience = 5 * time.Minute
	// attributes outrank those in the checkout. A file is stored and restored byte for byte, and cannot hide its diff.
	attributes = "* -text -eol -filter -ident -working-tree-encoding !diff\n"
)

// Shelf is the folder that holds the stores of all checkouts.
type Shelf struct {
	Dir  string
	Home string // the bridge's, which is left out of a checkout that holds it
}

// Store holds the snapshots of one checkout.
type Store struct{ dir, checkout, home string }

// Of returns the store of a checkout, which need not exist yet.
func (s Shelf) Of(checkout string) Store {
	checkout = files.RealPath(checkout)
	return Store{filepath.Join(s.Dir, fmt.Sprintf("%.8x", sha256.Sum256([]byte(checkout)))), checkout, files.RealPath(s.Home)}
}

func (s Store) path(name string) string { return filepath.Join(s.dir, filepath.FromSlash(name)) }

// locked calls do while nobody else uses the store.
func (s Store) locked(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	unlock, err := files.Lock(ctx, s.dir+".lock")
	if err == nil {
		defer unlock()
		err = do(ctx)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("git did not get through %s in %v", s.checkout, patience)
	}
	return err
}

// scanner is git at work on the checkout for the store.
type scanner struct {
	Store
	worktree.Git
	theirs *worktree.Git // the checkout's own repository, which is only read
}

// open makes the store if need be, and clears what a crash has left in it. The caller holds the lock.
func (s Store) open(ctx context.Context) (sc scanner, err error) {
	if !files.IsDir(s.checkout) {
		return sc, fmt.Errorf("the folder %s does not exist", s.checkout)
	}
	// What git would have found out about the disk, if there is no repository to say.
	config := map[string]string{
		"core.filemode": fmt.Sprint(runtime.GOOS != "windows"), "core.ignorecase": fmt.Sprint(runtime.GOOS != "linux"),
		"core.symlinks": "true", "core.precomposeunicode": "false", "core.looseCompression": "1", "pack.compression": "1",
		"core.splitIndex": "false", "core.untrackedCache": "false", "core.sparseCheckout": "false", "core.autocrlf": "false",
		"core.trustctime": "true", "core.checkStat": "default", "core.protectNTFS": fmt.Sprint(runtime.GOOS == "windows"),
	}
	var exclude string
	if repository, ok := sandbox.FindRepository(s.checkout); ok {
		theirs, err := worktree.OpenGit(ctx, os.Environ(), s.checkout, "GIT_DIR="+repository.Own, "GIT_WORK_TREE="+s.checkout)
		if err != nil {
			return sc, err
		}
		sc.theirs, config["core.ignorecase"] = &theirs, fmt.Sprint(theirs.Enabled("core.ignorecase"))
		if theirs.Config()["core.filemode"] == "false" {
			config["core.filemode"] = "false"
		}
		exclude, _ = files.ReadText(filepath.Join(repository.Shared, "info", "exclude"), 1<<20) // git does without it too
	}
	err = errors.Join(os.MkdirAll(s.path("objects"), 0o700), os.MkdirAll(s.path("refs"), 0o700), os.RemoveAll(s.path("index.lock")),
		os.RemoveAll(s.path("scratch")), files.Write(s.path("HEAD"), []byte("ref: refs/heads/none\n")),
		files.Write(s.path("config"), []byte("[core]\nbare = true\n")),
		files.Write(s.path("info/attributes"), []byte(attributes)), files.Write(s.path("info/exclude"), []byte(exclude)))
	if err != nil {
		return sc, err
	}
	g, err := worktree.OpenGit(ctx, os.Environ(), s.checkout, "GIT_DIR="+s.dir, "GIT_WORK_TREE="+s.checkout, "GIT_OPTIONAL_LOCKS=1")
	if err == nil {
		sc.Store, sc.Git = s, g.With(config)
	}
	return sc, err
}

// turns returns the recorded turns, oldest first.
func (s Store) turns() (all []turn, err error) {
	if err = atomicfile.ReadJSON(s.path("turns.json"), &all); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return all, err
}

// save records a turn in place of the one with its id, or else as the latest. The caller holds the lock.
func (s Store) save(t turn) error {
	all, err := s.turns()
	if err != nil {
		return err
	} else if i := slices.IndexFunc(all, func(other turn) bool { return other.ID == t.ID }); i >= 0 {
		all[i] = t
	} else {
		all = append(all[max(0, len(all)+1-maxTurns):], t)
	}
	return atomicfile.WriteJSON(s.path("turns.json"), all)
}

// Prune forgets the turns that began before a time with all that only they held, and the stores that are unused since.
func (s Shelf) Prune(ctx context.Context, before time.Time) (err error) {
	entries, _ := os.ReadDir(s.Dir) // there is none before the first turn
	for _, entry := range entries {
		if store := (Store{dir: filepath.Join(s.Dir, entry.Name())}); entry.IsDir() {
			err = errors.Join(err, store.locked(ctx, func(ctx context.Context) error { return store.prune(ctx, before) }))
		}
	}
	return err
}

func (s Store) prune(ctx context.Context, before time.Time) error {
	if used, err := os.Stat(s.path("HEAD")); err != nil || used.ModTime().Before(before) {
		return os.RemoveAll(s.dir)
	}
	all, err := s.turns()
	kept := slices.DeleteFunc(slices.Clone(all), func(t turn) bool { return t.Began.Before(before) })
	if err != nil || len(kept) == len(all) && len(all) > 0 && len(all) < maxTurns {
		return err
	}
	err = errors.Join(atomicfile.WriteJSON(s.path("turns.json"), kept), os.RemoveAll(s.path("refs/kept")))
	recordings, _ := os.ReadDir(s.path("open")) // the turns that have yet to end
	for _, entry := range recordings {
		var r recording
		if path := s.path("open/" + entry.Name()); atomicfile.ReadJSON(path, &r) == nil && !r.Began.Before(before) {
			r.Range.To = r.Rest
			kept = append(kept, r.turn)
		} else {
			err = errors.Join(err, os.Remove(path))
		}
	}
	for _, t := range kept {
		for tree := range strings.FieldsSeq(t.Range.From + " " + t.Range.To) {
			err = errors.Join(err, files.Write(s.path("refs/kept/"+tree), []byte(tree+"\n")))
		}
	}
	g, failed := worktree.OpenGit(ctx, os.Environ(), s.dir, "GIT_DIR="+s.dir)
	err = errors.Join(err, failed)
	for _, command := range []string{"repack -a -d -n -q --window=0 --no-write-bitmap-index", "prune --expire=now"} {
		if err == nil {
			_, err = g.Run(ctx, strings.Fields(command)...)
		}
	}
	return err
}

var errNone = fault.New(CodeNone, "there is no such turn, or its snapshots are no longer kept")
