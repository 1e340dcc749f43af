package notes

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"bridge/host/sys/atomicfile"
)

// TakeBack undoes what was written under a key, and forgets the key. rel is the path that Append was given, or "" for
// Create and Capture. A note that the key created goes only if it is unchanged, and appended text only if it is still
// there word for word. Attached files stay, since notes share them. It reports whether anything was taken back.
func (f Folder) TakeBack(ctx context.Context, rel, key string) (taken bool, err error) {
	kinds := []string{"note", captureKind}
	if rel != "" {
		kinds = []string{"append " + rel}
	}
	_, err = f.locked(ctx, func(v *vault) (Saved, error) {
		for _, kind := range kinds {
			w, found, err := v.recall(f.record(kind, key))
			if found {
				taken, err = v.undo(w)
			}
			if taken {
				return Saved{}, atomicfile.Remove(f.record(kind, key))
			} else if err != nil {
				return Saved{}, err
			}
		}
		return Saved{}, nil
	})
	return taken, err
}

func (v *vault) undo(w write) (bool, error) {
	text, err := v.read(w.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil || w.Data == "" || w.New && text != w.Data:
		return false, err
	case w.New:
		err = v.root.Remove(w.Path)
		return err == nil, err
	}
	at := min(int(w.Offset), len(text))
	if !strings.HasPrefix(text[at:], w.Data) { // an edit above it has moved it
		if strings.Count(text, w.Data) != 1 {
			return false, nil
		}
		at = strings.Index(text, w.Data)
	}
	err = atomicfile.Write(filepath.Join(v.root.Name(), w.Path), []byte(text[:at]+text[at+len(w.Data):]))
	return err == nil, err
}
