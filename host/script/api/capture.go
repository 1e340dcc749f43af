package api

import (
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/content/capture"
	"bridge/host/content/media"
	"bridge/host/content/notes"
	"bridge/host/content/voice"
	"bridge/host/script"
)

type noteArg struct {
	Note notes.Note `json:"note" doc:"What to save."`
}

type attachmentArg struct {
	File chat.Attachment `json:"file" doc:"One of a message's attachments."`
}

var notesModule = module("notes",
	"Markdown notes in the notes folder. Nothing here overwrites a note or leaves the folder.",
	script.DeclareClass[notes.Note]("Note", "A note to save."),
	script.DeclareClass[notes.Attachment]("NoteFile", "A file to keep with a note."),
	script.DeclareClass[notes.Saved]("SavedNote", "Where a note went."),
	declare("save", script.Effect, "Creates a note in the inbox, or adds to the note at a path.\n\nReturns where it went.\n\n"+
		"Handling an event again after a crash writes nothing twice. "+
		"The codes are bad_path, bad_attachment, empty, too_big, write_failed, and missing when the folder has vanished.", saveNote).AtMost(maxMessages),
	declare("capture", script.Effect, "Saves this event's message raw, as untrusted text.\n\nReturns where it went.\n\n"+
		"It is then the one note that this handler's capture run can file. Its key is the message's.", captureNote),
	declare("captured", script.Effect, "Looks up what has become of this handler's capture.\n\nReturns where it is now, or nil.",
		func(c call, _ none) (*notes.Saved, error) { return c.Capture.Captured(c.Job), nil }),
)

func saveNote(c call, a struct {
	noteArg
	Path string `json:"path,omitempty" doc:"A note to add to, such as Ideas/garden.md. It is created if need be."`
}) (notes.Saved, error) {
	if err := c.prepareNote(&a.Note); err != nil {
		return notes.Saved{}, err
	}
	if a.Note.Key == "" {
		a.Note.Key = c.Job.Key("note" + a.Path + a.Note.Title + a.Note.Text)
	}
	defer c.Job.Made(inbox.Made{Kind: capture.MadeNote, Key: a.Note.Key, Path: a.Path})
	return c.Capture.Save(c.Ctx, a.Path, a.Note)
}

func captureNote(c call, a noteArg) (notes.Saved, error) {
	if c.Job.Message == nil {
		return notes.Saved{}, script.Misuse("only a message can be captured")
	}
	if err := c.prepareNote(&a.Note); err != nil {
		return notes.Saved{}, err
	}
	return c.Capture.Capture(c.Job, a.Note)
}

func (e *Env) prepareNote(n *notes.Note) (err error) {
	n.Time = n.Time.In(e.Zone())
	for i := 0; i < len(n.Attachments) && err == nil; i++ {
		n.Attachments[i].Path, err = e.openPath(n.Attachments[i].Path)
	}
	return err
}

var mediaModule = module("media",
	"What attachments and links hold. Files are removed when the handler ends.",
	script.DeclareClass[media.Result]("Link", "What a link gave. Strangers wrote every text in it."),
	declare("download", script.Waits, "Downloads an attachment, with several tries.\n\nReturns its path.\n\n"+
		"The code is too_big past Telegram's limit of 20 MB.",
		func(c call, a attachmentArg) (string, error) {
			defer c.Job.Shelter()() // a stop is not meant to lose what is being saved
			return c.Capture.Fetch(c.Job, a.File)
		}),
	declare("looks_private", script.Pure, "Tells whether a link, as written, leads to a non-public host.\n\n"+
		"Returns true if so.\n\nIt looks no name up, so a public name with a private address counts as public.",
		func(_ call, a struct {
			URL   string   `json:"url" doc:"The link."`
			Allow []string `json:"allow,omitempty" doc:"What counts as public all the same, as in the setting media_allow."`
		}) (bool, error) {
			return media.LooksPrivate(a.URL, a.Allow), nil
		}),
	declare("read", script.Waits, "Reads a public page, or a video's metadata and transcript, as `bridge media` does.\n\n"+
		"Returns what there is, with `blocked` if the link could not be read.",
		func(c call, a struct {
			URL string `json:"url" doc:"The link."`
		}) (media.Result, error) {
			return c.Capture.LinkFor(c.Job, a.URL)
		}),
)

var voiceModule = module("voice",
	"Speech, through the engines in the settings `transcriber` and `speaker`. The codes are not_configured, bad_config, "+
		"missing_tool, missing_model, bad_audio, no_speech, too_big, too_long, unreachable, refused, rate_limit, timeout and failed.",
	script.DeclareClass[voice.Speech]("Speech", "A voice note to send."),
	// Not Waits: it must take its place among the voice notes before it gives up the chat's turn.
	declare("hear", script.Effect, "Transcribes the sender's own voice note, which `bridge poll` then shows as text.\n\n"+
		"Returns the words.\n\nOther messages are handled meanwhile, and voice notes keep their order. The code is stopped after `stop`.", hear),
	declare("stop", script.Effect, "Ends `hear` for the earlier voice notes of this event's chat or topic.\n\nReturns how many there were.",
		func(c call, _ none) (int, error) { return c.Capture.StopHearing(c.Job), nil }),
	declare("transcribe", script.Waits, "Transcribes an attachment, and adds that to what `bridge poll` shows.\n\nReturns the words.",
		func(c call, a attachmentArg) (string, error) {
			defer c.Job.Shelter()()
			return c.Capture.Transcribe(c.Job, a.File)
		}),
	declare("speak", script.Waits, "Reads Markdown aloud, less its code blocks.\n\nReturns a file that lasts until the handler ends.",
		func(c call, a struct {
			Text string `json:"text" doc:"At most 40,000 characters."`
		}) (voice.Speech, error) {
			return c.Capture.Speak(c.Job, a.Text)
		}),
)

func hear(c call, _ none) (string, error) {
	if m := c.Job.Message; m == nil || m.Kind != "voice" || m.Forward != nil || len(m.Attachments) != 1 {
		return "", script.Misuse("this event is not its sender's own voice note, or has been heard already")
	}
	defer c.Job.Shelter()()
	return c.Capture.Hear(c.Job)
}
