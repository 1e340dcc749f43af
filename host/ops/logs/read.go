package logs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/host/sys/backoff"
)

const followEvery = 200 * time.Millisecond

// Reader copies a log to a writer. It keeps no file open, because on Windows that would block rotation.
// It reads files whole, since rotation keeps them small.
type Reader struct {
	Path string
	To   io.Writer

	seen    []byte    // the file, as it was last read
	changed time.Time // and its modification time then
}

// Tail copies the last lines of the current file.
func (r *Reader) Tail(lines int) (err error) {
	if r.seen, err = os.ReadFile(r.Path); err != nil {
		return err
	}
	_, err = io.Copy(r.To, bytes.NewReader(lastLines(r.seen, lines)))
	return err
}

// Follow copies what is written after Tail until ctx ends, through rotations. The file need not exist yet.
func (r *Reader) Follow(ctx context.Context) error {
	for backoff.Sleep(ctx, followEvery) {
		if err := r.catchUp(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (r *Reader) catchUp() error {
	stat, err := os.Stat(r.Path)
	if err != nil || stat.Size() == int64(len(r.seen)) && stat.ModTime().Equal(r.changed) {
		return err
	}
	text, err := os.ReadFile(r.Path)
	if err != nil {
		return err
	}
	_, err = io.Copy(r.To, bytes.NewReader(r.unseen(text)))
	r.seen, r.changed = text, stat.ModTime()
	return err
}

// unseen returns what has been written since the last look, given the file's text now.
func (r *Reader) unseen(text []byte) []byte {
	if rest, grown := bytes.CutPrefix(text, r.seen); grown {
		return rest
	}
	for _, path := range rotated(r.Path) {
		old, _ := os.ReadFile(path) // it may have been pruned
		if rest, renamed := bytes.CutPrefix(old, r.seen); renamed {
			return slices.Concat(rest, text)
		}
	}
	if _, rest, pruned := bytes.Cut(text, lastLines(r.seen, 1)); pruned {
		return rest
	}
	return text
}

func lastLines(text []byte, lines int) []byte {
	start := len(text)
	for ; lines > 0 && start > 0; lines-- {
		start = bytes.LastIndexByte(text[:start-1], '\n') + 1
	}
	return text[start:]
}

// rotated lists the earlier files of a log, which lumberjack names NAME-TIME.log.
func rotated(path string) (paths []string) {
	dir, name := filepath.Split(path)
	names, _ := fs.Glob(os.DirFS(dir), strings.TrimSuffix(name, ".log")+"-*") // the pattern is valid
	for _, old := range names {
		paths = append(paths, filepath.Join(dir, old))
	}
	return paths
}
