package capture

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/config"
	"bridge/host/content/notes"
	"bridge/host/control"
	"bridge/host/store"
)

// MadeNote is the kind of inbox.Made that a note is.
const MadeNote = "note"

// Folder returns the configured notes folder. Only the one in the bridge's home is ours to create.
func Folder(c *config.Config, state string) notes.Folder {
	return notes.Folder{Dir: c.NotesDir, Chosen: c.NotesDir != filepath.Join(c.Home, "notes"), State: state}
}

// Notes returns the notes folder as the settings now have it.
func (d *Service) Notes() notes.Folder {
	settings := d.Settings()
	folder := Folder(d.Config, d.State)
	settings.get("notes_inbox", &folder.Inbox)
	if settings.Zone != nil {
		folder.Now = func() time.Time { return time.Now().In(settings.Zone) }
	}
	return folder
}

// Save adds to the note at path, or without a path creates one in the inbox. Only a daemon may call it: see
// notes.Folder.Early.
func (d *Service) Save(ctx context.Context, path string, n notes.Note) (notes.Saved, error) {
	d.Resume(ctx) // what waits came first
	folder := d.Notes()
	folder.Early = true
	return d.save(ctx, folder, path, n)
}

func (d *Service) save(ctx context.Context, folder notes.Folder, path string, n notes.Note) (notes.Saved, error) {
	if n.Text = d.Config.Redact(n.Text); path != "" {
		return folder.Append(ctx, path, n)
	}
	return folder.Create(ctx, n)
}

// Capture saves the job's message raw, and makes that the one note that the job's capture run can write.
func (d *Service) Capture(job *inbox.Job, n notes.Note) (notes.Saved, error) {
	m := job.Message
	// An edit, or a forward that joins late, changes the version and not the key.
	version := fmt.Sprintf("%x", sha256.Sum256(store.Encode(m.Contents())))
	n.Text = d.Config.Redact(n.Text)
	n.Key = d.noteKey(m)
	saved, err := d.Notes().Capture(job.Context(), n, version)
	if err == nil {
		job.Made(inbox.Made{Kind: MadeNote, Key: n.Key})
		t := d.filesOf(job)
		defer t.Unlock()
		t.filed = &saved
	}
	return saved, err
}

// Captured returns where the job's capture now is, or nil.
func (d *Service) Captured(job *inbox.Job) *notes.Saved {
	t := d.filesOf(job)
	defer t.Unlock()
	return t.filed
}

// NoteRequest is a call of `bridge note`. The user's files are absolute paths.
type NoteRequest struct {
	Title string   `json:"title" tool:""`
	Text  string   `json:"text" tool:""`
	Tags  []string `json:"tags" tool:""`
	To    string   `json:"to" tool:"chat"`
	Files []string `json:"attach" at:"file" tool:"chat"`
	Reply string   `json:"reply" tool:"capture"` // the run's answer, which ends its turn
}

// Noted is the result of `bridge note`.
type Noted struct {
	notes.Saved
	agent.Ending
}

// Note carries out `bridge note`. run is nil for the user.
func (d *Service) Note(ctx context.Context, run *runs.Active, req NoteRequest) (noted Noted, err error) {
	switch {
	case strings.TrimSpace(req.Text+req.Title) == "" && len(req.Files) == 0:
		err = control.Errorf(control.Usage, "the note is empty: give its text")
	case run == nil || !run.Allowed.Files:
		noted.Saved, err = d.write(ctx, run, req)
	default:
		noted.Saved, err = d.file(ctx, run.Job, req)
		if noted.EndsTurn = err == nil && strings.TrimSpace(req.Reply) != ""; noted.EndsTurn {
			run.Reply(req.Reply)
		}
	}
	return noted, err
}

// write saves a new note, or adds to one.
func (d *Service) write(ctx context.Context, run *runs.Active, req NoteRequest) (notes.Saved, error) {
	n := notes.Note{Text: req.Text, Title: req.Title, Tags: req.Tags, Source: "shell"}
	if run != nil {
		// An agent may have read a stranger's words, and a remote image would carry its data away unasked.
		n.Source, n.Untrusted, n.Key = "agent", true, rand.Text()
		run.Job.Made(inbox.Made{Kind: MadeNote, Key: n.Key, Path: req.To})
	}
	for _, path := range req.Files {
		if run != nil {
			var err error
			if path, err = d.takeFile(ctx, run, path); err != nil {
				return notes.Saved{}, err
			}
		}
		n.Attachments = append(n.Attachments, notes.Attachment{Path: path})
	}
	d.Resume(ctx) // what waits came first
	saved, err := d.save(ctx, d.Notes(), req.To, n)
	if isMissing(err) {
		// No chat holds this text, so there is nothing to retry it from.
		if failed := d.hold(req.To, n); failed != nil {
			return saved, errors.Join(err, failed)
		}
		err = fmt.Errorf("%w. The note is kept, and the bridge saves it once the folder is back", err)
	}
	return saved, err
}

// file completes the job's own capture.
func (d *Service) file(ctx context.Context, job *inbox.Job, req NoteRequest) (notes.Saved, error) {
	t := d.filesOf(job)
	defer t.Unlock()
	// A job that has waited through a restart no longer has its capture in memory.
	if job.Message == nil || t.filed == nil && job.Continues == nil || req.To != "" || len(req.Files) > 0 {
		return notes.Saved{}, control.Errorf(control.Usage, "this run can write only its own note, with a title, text and tags")
	}
	saved, err := d.Notes().Complete(ctx, d.noteKey(job.Message), notes.Filing{Title: req.Title, Summary: req.Text, Tags: req.Tags})
	if err != nil {
		return saved, err
	}
	if t.filed = &saved; saved.Repeat {
		return saved, errors.New("the note is already filed, and cannot be changed")
	}
	return saved, nil
}

func (d *Service) noteKey(m *chat.Message) string {
	return fmt.Sprint(d.Config.BotID(), ":", m.Chat, ":", m.MessageID)
}
