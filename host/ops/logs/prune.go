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
	rest, cut, err := readFrom(path, before)
	switch {
	case err != nil || !cut:
		return err
	case len(rest) == 0:
		return os.Remove(path)
	}
	return atomicfile.Write(path, rest)
}

// readFrom returns what follows a file's old records. If it has none, the file is left unread and cut is false.
func readFrom(path string, before time.Time) (rest []byte, cut bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewReader(file)
	line, err := lines.ReadBytes('\n')
	for ; len(line) > 0 && timeOf(line).Before(before); cut = true {
		line, err = lines.ReadBytes('\n')
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	} else if cut {
		rest, err = io.ReadAll(io.MultiReader(bytes.NewReader(line), lines))
		return rest, true, err
	}
	return nil, false, nil
}

// timeOf reads the time that a record of either log begins with. What has none, such as half a record, counts as old.
func timeOf(record []byte) time.Time {
	text := bytes.TrimPrefix(bytes.TrimPrefix(record, []byte(`{"time":"`)), []byte("time="))
	at, _ := time.Parse(time.RFC3339, string(text[:max(0, bytes.IndexAny(text, `" `))]))
	return at
}
