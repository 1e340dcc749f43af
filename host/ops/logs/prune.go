package logs

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"bridge/host/sys/atomicfile"
)

// Prune removes the records from before a time, from the current files and the rotated ones.
func (l *Logs) Prune(before time.Time) (err error) {
	for _, f := range l.files {
		err = errors.Join(err, f.prune(before))
	}
	return err
}

func (f *file) prune(before time.Time) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.out.Close() // the next record opens the file again
	for _, path := range append(rotated(f.out.Filename), f.out.Filename) {
		if problem := dropOld(path, before); !errors.Is(problem, fs.ErrNotExist) {
			err = errors.Join(err, problem)
		}
	}
	return err
}

// dropOld cuts a file's start, up to its first record that is not from before a time. A file with none is removed.
func dropOld(path string, before time.Time) error {
	var cut bool
	var rest []byte
	err := withFile(path, func(file *os.File, _ fs.FileInfo) error {
		for lines := bufio.NewReader(file); ; cut = true {
			line, err := lines.ReadBytes('\n')
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			} else if len(line) > 0 && timeOf(line).Before(before) {
				continue
			} else if !cut {
				return nil
			}
			rest, err = io.ReadAll(io.MultiReader(bytes.NewReader(line), lines))
			return err
		}
	})
	switch {
	case err != nil || !cut:
		return err
	case len(rest) == 0:
		return os.Remove(path)
	}
	return atomicfile.Write(path, rest)
}

// timeOf reads the time that a record of either log begins with. What has none, such as half a record, counts as old.
func timeOf(record []byte) time.Time {
	text := bytes.TrimPrefix(bytes.TrimPrefix(record, []byte(`{"time":"`)), []byte("time="))
	at, _ := time.Parse(time.RFC3339, string(text[:max(0, bytes.IndexAny(text, `" `))]))
	return at
}
