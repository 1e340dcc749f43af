// Package diff reads the difference between two trees of a git repository, and lays it out for a phone. It runs no
// program but git, and never gives out what a secret file holds.
package diff

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/agent/worktree"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/host/sys/secret"
)

// CodeNoFile means that a number is not that of a changed file.
const CodeNoFile = "no_file"

// Range is what to compare. It is plain data, and can be stored.
type Range struct {
	Dir  string `json:"dir" at:"folder" doc:"A git folder, or the top of a checkout."`
	From string `json:"from" doc:"The commit or tree before the change."`
	To   string `json:"to" doc:"The commit or tree after it."`
}

// File is one changed file.
type File struct {
	worktree.Change
	Number int  `json:"number" doc:"Its place among the changed files, from 1."`
	Secret bool `json:"secret" doc:"It is a secret file, or was one before a rename, so its lines are never given."`
	// Patch is its part of the patch. For a secret file that is a comment that names it, which git apply passes over.
	Patch string `json:"-"`
}

// Listing is the totals of a change, with some of its files.
type Listing struct {
	Total      int    `json:"total" doc:"The number of files changed."`
	Insertions int    `json:"insertions" doc:"The number of lines added."`
	Deletions  int    `json:"deletions" doc:"The number of lines removed."`
	Files      []File `json:"files" doc:"The files that were asked for."`
}

func (r Range) open(ctx context.Context) (worktree.Git, []worktree.Change, error) {
	if !files.IsDir(r.Dir) {
		return worktree.Git{}, nil, fault.New(worktree.CodeNoRepository, "the repository %s is gone: put it back and try again", r.Dir)
	}
	gitDir := filepath.Join(r.Dir, ".git") // named outright, so that git never falls back on one further up
	if _, err := os.Lstat(gitDir); err != nil {
		gitDir = r.Dir
	}
	g, err := worktree.OpenGit(ctx, os.Environ(), r.Dir, "GIT_DIR="+gitDir)
	if err != nil {
		return g, nil, err
	}
	changes, err := g.Changes(ctx, r.From, r.To)
	return g, changes, err
}

func fileOf(change worktree.Change, number int) File {
	return File{Change: change, Number: number, Secret: secret.Is(change.Path) || change.OldPath != "" && secret.Is(change.OldPath)}
}

// List returns the totals, and at most limit files after the first skip, without their patches.
func (r Range) List(ctx context.Context, skip, limit int) (Listing, error) {
	_, changes, err := r.open(ctx)
	listing := Listing{Total: len(changes), Files: []File{}}
	for i, change := range changes {
		listing.Insertions += change.Insertions
		listing.Deletions += change.Deletions
		if i >= skip && len(listing.Files) < limit {
			listing.Files = append(listing.Files, fileOf(change, i+1))
		}
	}
	return listing, err
}

// Read returns the file with this number, or every file for 0, with their patches.
func (r Range) Read(ctx context.Context, number int) ([]File, error) {
	g, changes, err := r.open(ctx)
	if err != nil {
		return nil, err
	} else if number < 0 || number > len(changes) {
		return nil, fault.New(CodeNoFile, "there is no file %d among the %d that changed", number, len(changes))
	} else if number == 0 {
		return r.read(ctx, g, changes)
	}
	wanted := changes[number-1]
	paths := slices.DeleteFunc([]string{wanted.Path, wanted.OldPath}, func(path string) bool { return path == "" })
	// A path also selects the folder that had its name before or after.
	if changes, err = g.Changes(ctx, r.From, r.To, paths...); err != nil {
		return nil, err
	}
	found, err := r.read(ctx, g, changes, paths...)
	found = slices.DeleteFunc(found, func(f File) bool { return f.Path != wanted.Path })
	for i := range found {
		found[i].Number = number
	}
	return found, err
}

func (r Range) read(ctx context.Context, g worktree.Git, changes []worktree.Change, paths ...string) ([]File, error) {
	patch, err := g.Patch(ctx, r.From, r.To, paths...)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	parts := split(patch + "\n")
	if len(parts) != len(changes) { // a secret's lines could then stand under another name
		return nil, fault.New(worktree.CodeGitFailed, "git listed %d files, and gave the patches of %d", len(changes), len(parts))
	}
	list := make([]File, len(changes))
	for i, change := range changes {
		list[i] = fileOf(change, i+1)
		if secret.IsSettings(change.Path) || secret.IsSettings(change.OldPath) {
			_, hunks, _ := strings.Cut(parts[i], "\n@@") // the ids above those look like tokens
			list[i].Secret = list[i].Secret || secret.HasToken(hunks)
		}
		if list[i].Patch = parts[i]; list[i].Secret {
			list[i].Patch = "# " + parts[i][:strings.IndexByte(parts[i], '\n')+1]
		}
	}
	return list, nil
}

// split cuts a patch into one part for each file. A file that changed its type has the same heading twice.
func split(patch string) (parts []string) {
	var heading string
	start, at := 0, 0
	for line := range strings.Lines(patch) {
		if strings.HasPrefix(line, "diff --git ") && line != heading {
			if heading = line; at > 0 {
				parts, start = append(parts, patch[start:at]), at
			}
		}
		at += len(line)
	}
	return append(parts, patch[start:])
}

// maxShown is how many bytes of a change the dashboard gets. The other files are only named.
const maxShown = 1 << 20

// Shown is a change as the dashboard gets it.
type Shown struct {
	Files []ShownFile `json:"files"`
	Total int         `json:"total"`
}

// ShownFile has no text if there was no room for it.
type ShownFile struct {
	File File    `json:"file"`
	Text *string `json:"text,omitempty"`
}

// Show returns the first 500 files.
func (r Range) Show(ctx context.Context) (Shown, error) {
	list, err := r.Read(ctx, 0)
	shown, room := Shown{Files: []ShownFile{}, Total: len(list)}, maxShown
	for _, f := range list[:min(len(list), 500)] {
		entry := ShownFile{File: f}
		if len(f.Patch) <= room {
			entry.Text, room = new(f.Text()), room-len(f.Patch)
		}
		shown.Files = append(shown.Files, entry)
	}
	return shown, err
}
