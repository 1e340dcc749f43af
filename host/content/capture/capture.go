// Package capture joins notes, links, downloads and speech to the message that is being handled,
// and keeps what a run's `bridge` commands can reach to what that run was given.
package capture

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/config"
	"bridge/host/content/notes"
	"bridge/host/store"
)

// StateFolder is the name of Service.State within a daemon's state folder.
const StateFolder = "notes"

// Settings are the scripts' settings by name, and the owner's zone, which may be nil.
type Settings struct {
	Values map[string]json.RawMessage
	Zone   *time.Location
}

// get leaves dest alone if the setting is switched off.
func (s Settings) get(name string, dest any) { _ = json.Unmarshal(s.Values[name], dest) }

// Service saves notes, reads links, downloads files and handles speech for jobs and their runs. With only Config, State
// and Settings it still serves `bridge note` and `bridge media` from a shell.
type Service struct {
	Config   *config.Config
	State    string // a private folder
	Temp     string // for files that last only as long as a job; the system's if empty
	Settings func() Settings
	DB       *store.DB
	Engine   agent.Engine
	Download func(ctx context.Context, file chat.Attachment, dir string) (string, error)

	mu       sync.Mutex
	kept     map[*inbox.Job]*jobFiles
	unheard  map[*inbox.Job]context.CancelFunc // the voice notes that Hear has yet to return
	speaking chan struct{}                     // closed when the latest voice note has been routed
	hearing  sync.Mutex                        // recordings that are data take turns at the engine

	holding sync.Mutex
	nextTry *time.Timer // of the notes that wait for their folder
}

// jobFiles are the downloads, the note and the readings that one job keeps until it ends.
type jobFiles struct {
	sync.Mutex
	dir       string
	downloads map[string]outcome // by file id
	recording []chat.Attachment  // the voice note that became its text
	filed     *notes.Saved
	shared    func() []Polled // waits for what its filing run gets
}

type outcome struct {
	path string
	err  error
}

// filesOf returns what a job keeps, locked.
func (d *Service) filesOf(job *inbox.Job) *jobFiles {
	d.mu.Lock()
	t := d.kept[job]
	if t == nil {
		if t = (&jobFiles{downloads: map[string]outcome{}}); d.kept == nil {
			d.kept = map[*inbox.Job]*jobFiles{}
		}
		d.kept[job] = t
		context.AfterFunc(job.Context(), func() { d.clear(job, t) })
	}
	d.mu.Unlock()
	t.Lock()
	return t
}

func (d *Service) clear(job *inbox.Job, t *jobFiles) {
	d.mu.Lock()
	delete(d.kept, job)
	d.mu.Unlock()
	t.Lock()
	defer t.Unlock()
	_ = os.RemoveAll(t.dir) // whatever is left goes with retention
}

func (d *Service) tempDir(prefix string) (string, error) {
	if d.Temp != "" {
		_ = os.MkdirAll(d.Temp, 0o700) // the next call says what is wrong
	}
	return os.MkdirTemp(d.Temp, prefix)
}

func (t *jobFiles) folder(d *Service) (_ string, err error) {
	if t.dir == "" {
		t.dir, err = d.tempDir("event-")
	}
	return t.dir, err
}

// folder returns a folder that lasts until the job ends.
func (d *Service) folder(job *inbox.Job) (string, error) {
	t := d.filesOf(job)
	defer t.Unlock()
	return t.folder(d)
}

// Fetch downloads an attachment, once for each job, and returns a path that lasts until the job ends.
func (d *Service) Fetch(job *inbox.Job, file chat.Attachment) (string, error) {
	t := d.filesOf(job)
	defer t.Unlock()
	got, known := t.downloads[file.FileID]
	if !known {
		if got.path, got.err = t.folder(d); got.err == nil {
			got.path, got.err = d.Download(job.Context(), file, got.path)
		}
		t.downloads[file.FileID] = got
	}
	return got.path, got.err
}

// Prune forgets the notes' keys and the transcripts from before a time, and tries again the notes that wait.
func (d *Service) Prune(ctx context.Context, before time.Time) error {
	d.Resume(ctx)
	err := d.DB.Do(store.Exec("DELETE FROM spoken WHERE heard < ?", before.UnixMilli()))
	return errors.Join(err, d.Notes().Prune(ctx, before))
}
