package capture

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridge/host/agent/runs"
	"bridge/host/chat"
	"bridge/host/chat/access"
	"bridge/host/sys/clip"
)

// maxNoteShown is the most of a note that a run gets at once, in bytes.
const maxNoteShown = 20_000

// Polled is a message as `bridge poll` prints it.
type Polled struct {
	chat.Content
	Transcript string      `json:"transcript,omitempty"` // of a recording that is data
	Readings   []*Reading  `json:"content,omitempty"`    // for a run that files
	Note       *PolledNote `json:"note,omitempty"`
	Filed      bool        `json:"filed_earlier,omitempty"` // it came before the run's own message, and went to the notes
}

// PolledNote is the note whose receipt a message replies to, or in which the message was filed.
type PolledNote struct {
	Path  string `json:"path"`
	Start string `json:"start,omitempty"`
	Error string `json:"error,omitempty"`
}

// Poll gives a run its own messages and no others, with their files in the run's folder.
// failed hears of each file that could not be downloaded.
func (d *Service) Poll(run *runs.Active, failed func(chat.Attachment, error)) []Polled {
	polled, m := []Polled{}, run.Job.Message
	if m == nil {
		return polled
	}
	if slices.ContainsFunc(m.Contents(), isOutsideData) {
		run.Grants.Lapse()
	}
	for _, c := range m.Contents() {
		polled = append(polled, d.polled(run, c, failed))
	}
	t := d.filesOf(run.Job)
	recording := t.recording
	t.Unlock()
	if len(polled[0].Attachments) == 0 && recording != nil {
		polled[0].Attachments = d.handOver(run, recording, failed)
	}
	if run.Job.May(access.Notes) {
		polled[0].Note = d.polledNote(swiped(m, "path").Str)
	}
	return polled
}

func (d *Service) polled(run *runs.Active, c chat.Content, failed func(chat.Attachment, error)) Polled {
	p := Polled{Content: c}
	p.Text, p.Formatting = d.shown(c.Text, c.Formatting), nil
	p.Attachments = d.handOver(run, c.Attachments, failed)
	for _, file := range c.Attachments {
		p.Transcript, _ = d.Heard(file)
	}
	if c.Quote != nil {
		p.Quote = new(*c.Quote)
		p.Quote.Text, p.Quote.Formatting = d.shown(c.Quote.Text, c.Quote.Formatting), nil
		p.Quote.Attachments = d.handOver(run, c.Quote.Attachments, failed)
	}
	return p
}

// shown returns a text as Markdown, less secrets such as the token in a forward from BotFather.
func (d *Service) shown(text string, f *chat.Formatting) string {
	return d.Config.Redact(f.Markdown(text, true))
}

// isOutsideData reports whether a message holds anything but its sender's own words, typed or spoken.
func isOutsideData(c chat.Content) bool {
	return c.Forward != nil || c.Quote != nil || len(c.Attachments) > 0 || c.Kind != "text" && c.Kind != "voice" ||
		slices.ContainsFunc(c.URLs, func(url chat.URL) bool { return url.Hidden })
}

func (d *Service) handOver(run *runs.Active, files []chat.Attachment, failed func(chat.Attachment, error)) []chat.Attachment {
	files = slices.Clone(files)
	for i, file := range files {
		path, err := d.Fetch(run.Job, file)
		if err == nil {
			// Download finds the link, and so fetches again only where links cannot be made.
			_ = os.Link(path, filepath.Join(run.Files, filepath.Base(path)))
			files[i].Path, err = d.Download(run.Job.Context(), file, run.Files)
		}
		if err != nil {
			files[i].Error = err.Error()
			failed(file, err)
		}
	}
	return files
}

// swiped reads a field of the origin of the message that m replies to.
func swiped(m *chat.Message, field string) gjson.Result {
	if m.Swiped == nil || gjson.GetBytes(m.Swiped.Origin, "kind").Str != "note" {
		return gjson.Result{}
	}
	return gjson.GetBytes(m.Swiped.Origin, field)
}

func (d *Service) polledNote(rel string) *PolledNote {
	if rel == "" {
		return nil
	}
	text, err := d.Notes().Read(rel)
	note := &PolledNote{Path: filepath.Join(d.Config.NotesDir, rel), Start: clip.Start(strings.ToValidUTF8(text, "\ufffd"), maxNoteShown)}
	if err != nil {
		note.Error = err.Error()
	}
	return note
}
