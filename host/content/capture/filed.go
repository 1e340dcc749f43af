package capture

import (
	"slices"

	"bridge/host/agent/runs"
	"bridge/host/chat"
	"bridge/host/chat/access"
	"bridge/host/chat/inbox"
)

// filedPart is one Telegram message that went to the notes. Only the first part of a whole names the note.
type filedPart struct {
	chat.Content
	path string
}

// filedParts reads the earlier messages that a run was given, each once. It leaves out any of another chat or sender.
func (d *Service) filedParts(run *runs.Active) (parts []filedPart, err error) {
	own := run.Job.Message
	var given []runs.Filed
	for _, one := range run.Joined() {
		given = append(given, one.Filed...)
	}
	if own == nil || len(given) == 0 {
		return nil, nil
	}
	me, err := inbox.Identity(d.DB)
	if err != nil {
		return nil, err
	}
	for _, filed := range given {
		for _, id := range filed.IDs {
			m, err := inbox.Stored(d.DB, id, me, 0)
			if err != nil {
				return nil, err
			}
			if m != nil && m.Chat == own.Chat && m.From.ID == own.From.ID && !slices.ContainsFunc(parts, func(p filedPart) bool { return p.ID == id }) {
				parts, filed.Path = append(parts, filedPart{m.Contents()[0], filed.Path}), ""
			}
		}
	}
	return parts, nil
}

// PollFiled gives a run what was filed just before its messages, with the files in the run's folder.
func (d *Service) PollFiled(run *runs.Active) (polled []Polled, err error) {
	parts, err := d.filedParts(run)
	for _, part := range parts {
		run.Grants.Lapse()
		p := d.polled(run, part.Content, func(chat.Attachment, error) {}) // the filing has told the chat
		if p.Filed = true; run.Job.May(access.Notes) {
			p.Note = d.polledNote(part.path)
		}
		polled = append(polled, p)
	}
	return polled, err
}
