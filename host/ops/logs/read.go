package logs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"bridge/host/sys/backoff"
)

const followEvery = 200 * time.Millisecond

// Reader copies a log to a writer. It keeps no file open, because on Windows that would block rotation.
type Reader struct {
	Path string
	To   io.Writer

	file   fs.FileInfo // the one that offset is in
	offset int64
	last   []byte // the line that ends at offset
}

// Tail copies the last lines of the current file.
func (r *Reader) Tail(lines int) error {
	return withFile(r.Path, func(file *os.File, stat fs.FileInfo) (err error) {
		r.file = stat
		if r.offset, err = startOfLast(file, stat.Size(), lines); err != nil {
			return err
		}
		return r.copyRest(file)
	})
}

// Follow copies what is written after Tail until ctx ends, through rotations. The file need not exist yet.
func (r *Reader) Follow(ctx context.Context) error {
	for backoff.Sleep(ctx, followEvery) {
		err := withFile(r.Path, func(file *os.File, stat fs.FileInfo) error {
			if r.file != nil && !os.SameFile(r.file, stat) {
				r.finishRotated()
			}
			r.file = stat
			if err := r.findPlace(file); err != nil {
				return err
			}
			return r.copyRest(file)
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// findPlace moves the offset to after the last line that was copied, or to the start of a file that lacks it.
// Pruning moves the lines that stay.
func (r *Reader) findPlace(file *os.File) error {
	there := make([]byte, len(r.last))
	if _, err := file.ReadAt(there, r.offset-int64(len(there))); err == nil && bytes.Equal(there, r.last) {
		return nil
	}
	all, err := io.ReadAll(file)
	if r.offset = int64(bytes.Index(all, r.last)); r.offset < 0 {
		r.offset = 0
	} else {
		r.offset += int64(len(r.last))
	}
	return err
}

// finishRotated copies the end of the file that was renamed, if it is still there.
func (r *Reader) finishRotated() {
	for _, path := range rotated(r.Path) {
		_ = withFile(path, func(file *os.File, stat fs.FileInfo) error {
			if !os.SameFile(r.file, stat) {
				return nil
			}
			return r.copyRest(file)
		})
	}
}

func (r *Reader) copyRest(file *os.File) error {
	if _, err := file.Seek(r.offset, io.SeekStart); err != nil {
		return err
	}
	copied, err := io.Copy(r.To, file)
	if r.offset += copied; err != nil {
		return err
	}
	start, err := startOfLast(file, r.offset, 1)
	if err == nil {
		r.last = make([]byte, r.offset-start)
		_, err = file.ReadAt(r.last, start)
	}
	return err
}

func withFile(path string, use func(*os.File, fs.FileInfo) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	stat, err := file.Stat()
	if err == nil {
		err = use(file, stat)
	}
	return errors.Join(err, file.Close())
}

// startOfLast reads backwards to where the last lines begin.
func startOfLast(file io.ReaderAt, size int64, lines int) (int64, error) {
	if lines == 0 {
		return size, nil
	}
	buffer := make([]byte, 64<<10)
	for end := size - 1; end > 0; { // the final byte ends a line and begins none
		start := max(0, end-int64(len(buffer)))
		block := buffer[:end-start]
		if _, err := file.ReadAt(block, start); err != nil {
			return 0, err
		}
		for at := bytes.LastIndexByte(block, '\n'); at >= 0; at = bytes.LastIndexByte(block[:at], '\n') {
			if lines--; lines == 0 {
				return start + int64(at) + 1, nil
			}
		}
		end = start
	}
	return 0, nil
}

// rotated lists the earlier files of a log, which lumberjack names NAME-TIME.log.
func rotated(path string) (paths []string) {
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(dir) // no folder, no files
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), strings.TrimSuffix(name, ".log")+"-") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
