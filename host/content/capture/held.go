package capture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/natefinch/atomic"

	"bridge/host/content/notes"
	"bridge/host/sys/atomicfile"
	"bridge/host/sys/fault"
)

const (
	heldFolder = "held" // within Service.State, with a folder for each note and its files
	heldFile   = "note.json"
	heldRetry  = 10 * time.Second
)

// heldNote is a call of `bridge note` that waits for the notes folder to come back.
type heldNote struct {
	To   string
	Note notes.Note
}

func isMissing(err error) bool { return fault.Code(err) == notes.Missing }

// Held lists the files of the notes that wait, oldest first.
func Held(state string) (files []string) {
	names, _ := fs.Glob(os.DirFS(state), heldFolder+"/*/"+heldFile) // the pattern is valid
	for _, name := range names {
		files = append(files, filepath.Join(state, name))
	}
	return files
}

// hold keeps a note, and copies of its files, until Resume can save it.
func (d *Service) hold(to string, n notes.Note) (err error) {
	n.Time, n.Text = time.Now(), d.Config.Redact(n.Text)
	if zone := d.Settings().Zone; zone != nil {
		n.Time = n.Time.In(zone)
	}
	parent := filepath.Join(d.State, heldFolder)
	_ = os.MkdirAll(parent, 0o700) // the next call says what is wrong
	dir, err := os.MkdirTemp(parent, fmt.Sprint(n.Time.UnixNano(), "-"))
	if err != nil {
		return err
	}
	n.Key = filepath.Base(dir)
	for i, file := range n.Attachments {
		n.Attachments[i] = notes.Attachment{Path: filepath.Join(dir, fmt.Sprint(i)), Name: filepath.Base(file.Path)}
		err = errors.Join(err, copyFile(file.Path, n.Attachments[i].Path))
	}
	if err == nil {
		err = atomicfile.WriteJSON(filepath.Join(dir, heldFile), heldNote{To: to, Note: n})
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	d.Resume(context.Background())
	return nil
}

func copyFile(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file", from)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	return atomic.WriteFile(to, io.LimitReader(source, info.Size()))
}

// Resume finishes the notes that a crash cut short and saves those that wait, and comes back to them for as long as the
// folder is missing. One that fails for another reason stays for the next call. A daemon calls it when it starts.
func (d *Service) Resume(ctx context.Context) {
	d.holding.Lock()
	defer d.holding.Unlock()
	if d.nextTry != nil {
		d.nextTry.Stop()
	}
	missing := isMissing(d.Notes().Recover(ctx))
	for _, file := range Held(d.State) {
		var held heldNote
		err := atomicfile.ReadJSON(file, &held)
		if err == nil {
			_, err = d.save(ctx, d.Notes(), held.To, held.Note)
		}
		if missing = isMissing(err); missing {
			break
		} else if err == nil {
			_ = os.RemoveAll(filepath.Dir(file)) // if it stays, its key keeps it from being saved twice
		}
	}
	if missing {
		d.nextTry = time.AfterFunc(heldRetry, func() { d.Resume(context.Background()) })
	}
}
