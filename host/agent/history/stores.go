package history

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/agent/worktree"
	"bridge/host/sys/files"
	"bridge/host/sys/secret"
)

// maxLoose is how many loose objects are hidden one by one. A sandbox takes only so many paths, so past that their folders are.
const maxLoose = 100

// emptyFile is the loose object of an empty file: "blob 0\x00", compressed. Under a secret's id it lets `git log -p` and
// `git diff` go on, where a missing object would end them.
const emptyFile = "\x78\x01\x4b\xca\xc9\x4f\x52\x30\x60\x00\x00\x09\xb0\x01\xf0"

// replace finds the files that hold some objects, and makes the stores that stand in for them.
func (r Repository) replace(ctx context.Context, g worktree.Git, ids []string) (view View, err error) {
	secrets, err := r.lessOrdinary(ctx, g, ids)
	if err != nil || len(secrets) == 0 {
		return view, err
	}
	ids = slices.Sorted(maps.Keys(secrets))
	repack := func(held []string) error {
		others := slices.DeleteFunc(held, func(id string) bool { return secrets[id] })
		if len(others) == 0 {
			return nil
		}
		return r.store(&view, digest(others...), func(dir string) error {
			into := g.With(nil, "GIT_OBJECT_DIRECTORY="+dir, Alternates+"="+List([]string{r.objects()})) // git writes nothing among theirs
			return run(ctx, into, others, nil, "pack-objects", "--quiet", "--window=0", "--delta-base-offset", filepath.Join(dir, "pack", "pack"))
		})
	}
	indexes, _ := fs.Glob(os.DirFS(r.objects()), "pack/*.idx") // the pattern is valid
	for _, index := range indexes {
		index = filepath.Join(r.objects(), index)
		held, err := packed(index, len(ids[0])/2)
		if err == nil && slices.ContainsFunc(held, func(id string) bool { return secrets[id] }) {
			view.Hide = append(view.Hide, strings.TrimSuffix(index, "idx")+"pack")
			err = repack(held)
		}
		if err != nil {
			return view, err
		}
	}
	hidden, held := r.loose(ids)
	view.Hide = append(view.Hide, hidden...)
	err = cmp.Or(repack(held), r.store(&view, "empty-"+digest(ids...), func(dir string) (err error) {
		for _, id := range ids {
			err = cmp.Or(err, files.Write(filepath.Join(dir, id[:2], id[2:]), []byte(emptyFile)))
		}
		return err
	}))
	return view, err
}

// lessOrdinary leaves out what the index also has as an ordinary file, such as a .env that is a copy of its sample.
func (r Repository) lessOrdinary(ctx context.Context, g worktree.Git, ids []string) (map[string]bool, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	secrets := map[string]bool{}
	for _, id := range ids {
		secrets[id] = true
	}
	entries, err := g.List(ctx, "ls-files", "--stage", "-z")
	for _, entry := range entries {
		about, path, _ := strings.Cut(entry, "\t")
		if id := strings.Fields(about)[1]; secrets[id] && !r.Hides(path) && !secret.IsSettings(path) {
			delete(secrets, id)
		}
	}
	return secrets, err
}

// packed returns the objects of a pack, whose ids have size bytes. Its index lists them after a table that ends with their number.
func packed(index string, size int) (ids []string, err error) {
	const version2, tableEnd = "\xfftOc\x00\x00\x00\x02", 8 + 256*4
	data, err := os.ReadFile(index)
	if err != nil {
		return nil, err
	}
	end := math.MaxInt
	if len(data) >= tableEnd && bytes.HasPrefix(data, []byte(version2)) {
		end = tableEnd + size*int(binary.BigEndian.Uint32(data[tableEnd-4:]))
	}
	if end > len(data) {
		return nil, fmt.Errorf("%s is damaged or of an unknown kind: run `git repack -ad`", index)
	}
	for id := range slices.Chunk(data[tableEnd:end], size) {
		ids = append(ids, hex.EncodeToString(id))
	}
	return ids, nil
}

// loose returns what to hide of the objects that have a file each, and the objects in any folder among that.
func (r Repository) loose(ids []string) (hidden, held []string) {
	for _, id := range ids {
		if file := filepath.Join(r.objects(), id[:2], id[2:]); files.Exists(file) {
			hidden = append(hidden, file)
		}
	}
	if len(hidden) <= maxLoose {
		return hidden, nil
	}
	for i, file := range hidden {
		hidden[i] = filepath.Dir(file)
	}
	hidden = slices.Compact(hidden)
	for _, dir := range hidden {
		names, _ := fs.Glob(os.DirFS(dir), "[0-9a-f]*") // and no half-written file
		for _, name := range names {
			held = append(held, filepath.Base(dir)+name)
		}
	}
	return hidden, held
}

// store adds a store to a view, and fills it unless it is there. Its name says what it holds.
func (r Repository) store(view *View, name string, fill func(dir string) error) error {
	dir, draft := filepath.Join(r.Cache, name), filepath.Join(r.Cache, "draft")
	if view.Stores = append(view.Stores, dir); touch([]string{dir}) == nil {
		return nil
	} else if err := cmp.Or(os.RemoveAll(draft), os.MkdirAll(filepath.Join(draft, "pack"), 0o700), fill(draft)); err != nil {
		return errors.Join(err, os.RemoveAll(draft))
	}
	return os.Rename(draft, dir)
}

// Alternates is the variable that gives git more stores, as a List.
const Alternates = "GIT_ALTERNATE_OBJECT_DIRECTORIES"

// List joins folders as git reads them, whatever is in their names.
func List(dirs []string) string {
	var quoted []string
	for _, dir := range dirs {
		quoted = append(quoted, `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(dir)+`"`)
	}
	return strings.Join(quoted, string(filepath.ListSeparator))
}
