package notes

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/fault"
)

// write is one change to the vault. A keyed one is recorded before it is made and again after,
// so a crash at any point leaves enough to finish it exactly once.
type write struct {
	Path   string
	New    bool  // the file must not exist yet
	Offset int64 // where Data goes in a file that does
	Data   string
	Done   bool

	// What a capture was made from.
	Version string
	Files   int

	// What a raw capture needs to be completed.
	Raw   bool
	Time  time.Time
	Title string

	// The raw note that this one supersedes, provided that it has not changed.
	Replaces, ReplacesSum string
}

type plan func(*vault) (write, error)

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// record names the file that remembers a key, or nothing for no key.
func (f Folder) record(kind, key string) string {
	if key == "" {
		return ""
	}
	return filepath.Join(f.State, digest(kind+"\x00"+key)+".json")
}

// Prune forgets the keys last saved before a time. Notes are not touched.
func (f Folder) Prune(ctx context.Context, before time.Time) error {
	unlock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	entries, err := os.ReadDir(f.State)
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && strings.Contains(entry.Name(), ".json") && info.ModTime().Before(before) {
			err = errors.Join(err, os.Remove(filepath.Join(f.State, entry.Name())))
		}
	}
	return err
}

// once carries out a plan unless its key is known.
func (f Folder) once(ctx context.Context, kind, key string, p plan) (Saved, error) {
	return f.locked(ctx, func(v *vault) (Saved, error) {
		record := f.record(kind, key)
		if w, found, err := v.recall(record); found || err != nil {
			return Saved{Path: w.Path, Repeat: found}, err
		}
		return v.commit(record, p)
	})
}

// locked opens the vault for one writer at a time, and gives every failure a code.
func (f Folder) locked(ctx context.Context, do func(*vault) (Saved, error)) (saved Saved, err error) {
	defer func() {
		if fault.Code(err) == fault.Failed {
			err = fault.New(WriteFailed, "cannot write to the notes folder %s: %w", f.Dir, err)
		}
	}()
	if err := checkPath(f.inbox()); err != nil {
		return Saved{}, err
	}
	unlock, err := f.lock(ctx)
	if err != nil {
		return Saved{}, err
	}
	defer unlock()
	if err := f.ready(); err != nil {
		return Saved{}, err
	}
	root, err := os.OpenRoot(f.Dir)
	if err != nil {
		return Saved{}, err
	}
	defer func() { _ = root.Close() }()
	return do(&vault{root})
}

func (f Folder) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(f.State, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(f.State, "notes.lock"))
	_, err = lock.TryLockContext(ctx, 5*time.Millisecond)
	return func() { _ = lock.Close() }, err
}

// recall loads a key's write, and finishes it if it was cut short.
func (v *vault) recall(record string) (w write, found bool, err error) {
	if record == "" {
		return w, false, nil
	}
	data, err := os.ReadFile(record)
	if errors.Is(err, fs.ErrNotExist) {
		return w, false, nil
	}
	if err != nil {
		return w, false, err
	}
	if err := json.Unmarshal(data, &w); err != nil {
		return w, false, fmt.Errorf("%s is damaged, delete it: %w", record, err)
	}
	if !w.Done {
		if err = v.resume(&w); err == nil {
			err = v.settle(record, w)
		}
	}
	return w, err == nil, err
}

func (v *vault) commit(record string, p plan) (Saved, error) {
	for {
		w, err := p(v)
		if err == nil {
			err = remember(record, w)
		}
		if err == nil {
			err = v.put(w.Path, w.New, strings.NewReader(w.Data))
		}
		if w.New && errors.Is(err, fs.ErrExist) {
			continue // another program took the name just now
		}
		if err != nil {
			return Saved{}, err
		}
		return Saved{Path: w.Path, Raw: w.Raw}, v.settle(record, w)
	}
}

// resume writes whatever part of w did not reach its file.
func (v *vault) resume(w *write) error {
	text, err := v.read(w.Path)
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return err
	}
	tail := text[min(w.Offset, int64(len(text))):]
	rest, cutShort := strings.CutPrefix(w.Data, tail)
	switch {
	case strings.Contains(tail, w.Data):
		rest = ""
	case !cutShort && w.New: // the file is someone else's
		missing = true
		if w.Path, err = v.freeName(strings.TrimSuffix(w.Path, filepath.Ext(w.Path))); err != nil {
			return err
		}
	case !cutShort:
		rest = "\n" + rest
	}
	return v.put(w.Path, missing, strings.NewReader(rest))
}

// settle ends a write whose data is on disk.
func (v *vault) settle(record string, w write) error {
	if w.Replaces != "" {
		// A raw note that changed this very moment, or that an editor has locked, stays as a spare.
		if text, err := v.read(w.Replaces); err == nil && digest(text) == w.ReplacesSum {
			_ = v.root.Remove(w.Replaces)
		}
	}
	w.Done = true
	return remember(record, w)
}

func remember(record string, w write) error {
	if record == "" {
		return nil
	}
	data, err := json.Marshal(w)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(record, data); err != nil {
		return err
	}
	atomicfile.SyncDir(filepath.Dir(record))
	return nil
}
