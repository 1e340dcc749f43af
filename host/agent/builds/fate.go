package builds

import (
	"path/filepath"

	"bridge/host/agent/worktree"
	"bridge/host/store"
)

// What the owner can do with a branch.
const (
	Merged    = "merged"
	Pushed    = "pushed"
	Discarded = "discarded"
)

// NoteFate records that with the branch's finished builds. A merge outranks the others, until "" takes it back.
func (b *Builds) NoteFate(w worktree.Worktree, fate string) {
	records, err := load(b.DB, "branch = ? AND finished IS NOT NULL", w.Branch)
	for _, r := range records {
		if r.Fate != Merged || fate == "" {
			r.Fate = fate
			b.DB.Soon(r.save())
		}
	}
	if err != nil {
		b.Runs.Log.Error("cannot record what became of a branch", "error", err)
	}
}

// Find returns a build by its number, or nil.
func (b *Builds) Find(id int64) (*Build, error) {
	records, err := load(b.DB, "id = ?", id)
	if len(records) == 0 {
		return nil, err
	}
	return &records[0].Build, err
}

// Checkouts returns the project's checkout for the name of each worktree's folder.
func Checkouts(db *store.DB) (map[string]string, error) {
	const query = "SELECT CAST(data AS TEXT) ->> '$.worktree.dir', CAST(data AS TEXT) ->> '$.worktree.repo' FROM builds"
	list, err := store.List(db, query, nil, func(w *worktree.Worktree) []any { return []any{&w.Dir, &w.Repo} })
	checkouts := map[string]string{}
	for _, w := range list {
		checkouts[filepath.Base(w.Dir)] = w.Repo
	}
	return checkouts, err
}
