// Package notes files Markdown notes in a folder or an Obsidian vault. A write is on disk when it
// returns, never replaces what is there, and happens once per key. Nothing here lists the vault.
package notes

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"bridge/host/sys/fault"
)

// Limits on one note.
const (
	maxText            = 4 << 20 // bytes
	maxField           = 8 << 10 // bytes of a title, a source, or all tags together
	maxAttachments     = 200
	maxAttachmentBytes = 2 << 30
)

// The codes that this package's errors carry, for fault.Code.
const (
	BadPath       = "bad_path"
	BadAttachment = "bad_attachment"
	Empty         = "empty"
	TooBig        = "too_big"
	NoCapture     = "no_capture"
	Missing       = "missing"
	WriteFailed   = "write_failed"
)

// Folder is a notes folder. Goroutines and processes that share State may use it at once.
type Folder struct {
	Dir    string           // made on first use, unless Chosen
	Chosen bool             // the user named Dir, so if it is not there it has moved or its disk is away
	Inbox  string           // relative to Dir; "Inbox" if empty
	State  string           // a private folder outside Dir, which remembers keys
	Now    func() time.Time // in the owner's zone; time.Now if nil

	// Early lets a keyed write return once its record is on disk and the note can be read, while the note's own sync
	// goes on. It is for a process that keeps running, and that calls Recover when it starts.
	Early bool
}

// Note is what to save.
type Note struct {
	Key         string       `json:"key,omitempty" doc:"Saving again under the same key writes nothing."`
	Text        string       `json:"text,omitempty" doc:"The Markdown body."`
	Title       string       `json:"title,omitempty" doc:"Names the file; the first line of the text does otherwise."`
	Source      string       `json:"source,omitempty" doc:"Where it came from."`
	Tags        []string     `json:"tags,omitempty" doc:"Tags for the front matter."`
	Time        time.Time    `json:"time,omitempty,omitzero" doc:"When it was written; now by default."`
	Attachments []Attachment `json:"attachments,omitempty" doc:"Files to copy beside the note and link."`
	Untrusted   bool         `json:"untrusted,omitempty" doc:"Makes embeds, HTML and plugin code inert."`
}

// Saved says where a note went.
type Saved struct {
	Path   string `json:"path" doc:"Relative to the notes folder, with forward slashes."`
	Repeat bool   `json:"repeat" doc:"The key was already saved, so this text was not written."`
	Raw    bool   `json:"raw,omitempty" doc:"It is a capture that no run has filed yet."`
}

// Create saves a new note in the inbox, named after its time and title.
func (f Folder) Create(ctx context.Context, n Note) (Saved, error) {
	return f.once(ctx, "note", n.Key, func(v *vault) (write, error) { return f.planNew(v, n, "") })
}

// Append adds a paragraph to the note at a relative path with forward slashes. A missing note is
// created, with its folders; only then are the time, source, title and tags used.
func (f Folder) Append(ctx context.Context, rel string, n Note) (Saved, error) {
	if err := checkNotePath(rel); err != nil {
		return Saved{}, err
	}
	return f.once(ctx, "append "+rel, n.Key, func(v *vault) (write, error) {
		n, body, err := f.prepare(v, n, path.Dir(rel))
		if err != nil {
			return write{}, err
		}
		size, gap, err := v.ending(rel)
		if !errors.Is(err, fs.ErrNotExist) {
			return write{Path: rel, Offset: size, Data: gap + body}, err
		}
		data, err := newDocument(n, body).render()
		return write{Path: rel, New: true, Data: data}, err
	})
}

// Read returns the text of the note at a relative path.
func (f Folder) Read(rel string) (string, error) {
	if err := checkNotePath(rel); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(f.Dir)
	if err != nil {
		return "", err
	}
	defer func() { _ = root.Close() }()
	return (&vault{root: root}).read(rel)
}

// planNew prepares a note for the inbox. A mark is added to its name.
func (f Folder) planNew(v *vault, n Note, mark string) (write, error) {
	firstLine, rest, _ := strings.Cut(strings.TrimSpace(n.Text), "\n")
	if strings.HasPrefix(firstLine, "```") {
		firstLine, _, _ = strings.Cut(rest, "\n")
	}
	title := cmp.Or(n.Title, strings.NewReplacer("https://", "", "http://", "").Replace(firstLine))
	n, body, err := f.prepare(v, n, f.inbox())
	if err != nil {
		return write{}, err
	}
	w := write{New: true, Time: n.Time, Title: n.Title}
	if w.Data, err = newDocument(n, body).render(); err != nil {
		return write{}, err
	}
	w.Path, err = v.freeName(path.Join(f.inbox(), noteName(n.Time, title)+mark))
	return w, err
}

// prepare checks a note bound for dir, copies its attachments there, and returns it with its body.
func (f Folder) prepare(v *vault, n Note, dir string) (Note, string, error) {
	switch {
	case strings.TrimSpace(n.Text+n.Title) == "" && len(n.Attachments) == 0:
		return n, "", fault.New(Empty, "the note is empty: give it some text")
	case len(n.Text) > maxText:
		return n, "", fault.New(TooBig, "the text is over %d MB: attach it as a file", maxText>>20)
	case max(len(n.Title), len(n.Source), len(strings.Join(n.Tags, " "))) > maxField:
		return n, "", fault.New(TooBig, "title, source and tags may have %d KB each: move the rest to the text", maxField>>10)
	case len(n.Attachments) > maxAttachments:
		return n, "", fault.New(TooBig, "a note takes at most %d attachments", maxAttachments)
	}
	if n.Time.IsZero() {
		n.Time = f.now()
	}
	if n.Untrusted {
		n.Text, n.Title, n.Source = inert(n.Text), inert(n.Title), inert(n.Source)
	}
	if err := v.makeDirs(dir); err != nil {
		return n, "", err
	}
	parts := []string{strings.ToValidUTF8(cmp.Or(n.Text, n.Title), "\ufffd")}
	for _, a := range n.Attachments {
		link, err := v.attach(dir, a)
		if err != nil {
			return n, "", err
		}
		parts = append(parts, link)
	}
	return n, paragraphs(parts...), nil
}

func (f Folder) inbox() string { return cmp.Or(f.Inbox, "Inbox") }

func (f Folder) now() time.Time {
	if f.Now == nil {
		return time.Now()
	}
	return f.Now()
}
