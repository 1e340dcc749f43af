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

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

// write is one change to the vault. A keyed one is on disk in the pending folder before it is made, and moves out of
// there once the note is on disk too. So a crash at any point leaves enough to finish it exactly once.
type write struct {
	Path   string
	New    bool  // the file must not exist yet
	Offset int64 // where Data goes in a file that does
	Data   string
	Done   bool // false in a record that was left unfinished before there was a pending folder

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

const pendingFolder = "pending" // within Folder.State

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

// pending names the file that holds a record while its write is being made.
func pending(record string) string {
	return filepath.Join(filepath.Dir(record), pendingFolder, filepath.Base(record))
}

// Recover finishes the writes that a crash or a power cut left pending.
func (f Folder) Recover(ctx context.Context) error {
	names, _ := fs.Glob(os.DirFS(filepath.Join(f.State, pendingFolder)), "*.json") // the pattern is valid
	if len(names) == 0 {
		return nil
	}
	_, err := f.locked(ctx, func(v *vault) (_ Saved, err error) {
		for _, name := range names {
			_, _, failed := v.recall(filepath.Join(f.State, name))
			err = errors.Join(err, failed)
		}
		return Saved{}, err
	})
	return err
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
	root, err := f.open()
	if err != nil {
		unlock()
		return Saved{}, err
	}
	v := &vault{root: root, early: f.Early}
	release := func() {
		_ = root.Close()
		unlock()
	}
	defer func() {
		if v.finish == nil {
			release()
			return
		}
		go func() {
			defer release()
			_ = v.finish() // a write that fails here stays pending, for Recover
		}()
	}()
	return do(v)
}

func (f Folder) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Join(f.State, pendingFolder), 0o700); err != nil {
		return nil, err
	}
	return files.Lock(ctx, filepath.Join(f.State, "notes.lock"))
}

// recall loads a key's write, and finishes it if it was cut short.
func (v *vault) recall(record string) (w write, found bool, err error) {
	if record == "" {
		return w, false, nil
	}
	data, err := os.ReadFile(pending(record))
	unfinished := err == nil && json.Valid(data)
	if err == nil && !unfinished {
		_ = os.Remove(pending(record)) // it was cut short, so its write was never begun
	}
	if !unfinished && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		data, err = os.ReadFile(record)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return w, false, nil
	}
	if err != nil {
		return w, false, err
	}
	if err := json.Unmarshal(data, &w); err != nil {
		return w, false, fmt.Errorf("%s is damaged, delete it: %w", record, err)
	}
	if unfinished || !w.Done {
		err = v.resume(record, &w)
	}
	return w, err == nil, err
}

func (v *vault) commit(record string, p plan) (Saved, error) {
	for {
		w, err := p(v)
		if err != nil {
			return Saved{}, err
		}
		w.Done = true // as it will be when the record has left the pending folder
		if err = announce(record, w); err == nil {
			err = v.perform(record, w)
		}
		if err == nil {
			return Saved{Path: w.Path, Raw: w.Raw}, nil
		}
		if !w.New || !errors.Is(err, fs.ErrExist) { // otherwise another program took the name just now
			return Saved{}, err
		}
	}
}

// announce puts a write on disk in the pending folder, with one wait.
func announce(record string, w write) error {
	if record == "" {
		return nil
	}
	file, err := os.OpenFile(pending(record), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	state := filepath.Dir(record)
	err = json.NewEncoder(file).Encode(w)
	if err = errors.Join(err, syncAndClose(file, filepath.Dir(file.Name()), state, filepath.Dir(state))); err != nil {
		return errors.Join(err, atomicfile.Remove(file.Name()))
	}
	return nil
}

// perform makes a write that has been announced.
func (v *vault) perform(record string, w write) error {
	flush, err := v.begin(w.Path, w.New, strings.NewReader(w.Data))
	if err == nil && v.early && record != "" {
		v.finish = func() error {
			if err := flush(); err != nil {
				return err
			}
			return v.settle(record, w)
		}
		return nil
	}
	if err == nil {
		err = flush()
	}
	if err == nil {
		return v.settle(record, w)
	}
	if record != "" {
		// One that is reported as failed must not turn up later.
		err = errors.Join(err, atomicfile.Remove(pending(record)))
	}
	return err
}

// resume writes whatever part of w did not reach its file.
func (v *vault) resume(record string, w *write) error {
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
	w.Done = true
	if err := remember(pending(record), *w); err != nil {
		return err
	}
	if err := v.put(w.Path, missing, strings.NewReader(rest)); err != nil {
		return err
	}
	syncDirs(v.folders(w.Path)...) // the process that made the file may not have got this far
	return v.settle(record, *w)
}

// settle ends a write whose data is on disk.
func (v *vault) settle(record string, w write) error {
	if w.Replaces != "" {
		// A raw note that changed this very moment, or that an editor has locked, stays as a spare.
		if text, err := v.read(w.Replaces); err == nil && digest(text) == w.ReplacesSum {
			_ = v.root.Remove(w.Replaces)
		}
	}
	if record == "" {
		return nil
	}
	defer syncDirs(filepath.Dir(pending(record)), filepath.Dir(record))
	return atomicfile.Rename(pending(record), record)
}

// remember replaces a record in one step.
func remember(record string, w write) error {
	defer syncDirs(filepath.Dir(record))
	return atomicfile.WriteJSON(record, w)
}
