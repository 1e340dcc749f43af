package sessions

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"bridge/host/chat"
	"bridge/host/control"
	"bridge/host/sys/proc"
)

// The control methods.
const (
	NotifyMethod = "notify"
	WaitMethod   = "sessions.wait"
	TakenMethod  = "sessions.taken"
	ListMethod   = "sessions.list"
	ReplyMethod  = "sessions.reply"
	PromptMethod = "sessions.prompt"
)

// The limits on what a command sends.
const (
	MaxText     = 1_000_000 // bytes, which leaves the outbox room for the tag
	maxName     = 255       // characters, as in a folder's name
	maxQuestion = 100_000   // bytes
	maxChoices  = 50
	maxPhrase   = 200 // characters of a choice or an exact phrase
)

// Caller is the session that a command speaks for.
type Caller struct {
	Name     string `json:"name"`
	Dir      string `json:"dir,omitempty" at:"folder"` // set when the name is only this folder's, so that another may have it too
	Untagged bool   `json:"untagged,omitempty"`
	Agent    int    `json:"agent,omitempty"` // the process id of the Claude Code that runs the command
	Computer string `json:"-"`               // the other one that it is on
}

// Notice is a message that needs no answer.
type Notice struct {
	Text     string `json:"text" doc:"The text, which may be empty beside a file."`
	Markdown bool   `json:"markdown,omitempty" doc:"The text is Markdown. Otherwise it is to be shown as it is."`
	File     string `json:"file,omitempty" at:"file" doc:"The path of a file to send."`
	Report   bool   `json:"report,omitempty" doc:"It is also to be kept as the latest report."`
	Voice    bool   `json:"voice,omitempty" doc:"It is also to be spoken."`
	Test     bool   `json:"test,omitempty" doc:"It is the note of bridge test, for the scripts to word."`
}

// Question is a message whose answer someone waits for.
type Question struct {
	Text     string   `json:"text" doc:"The question."`
	Markdown bool     `json:"markdown,omitempty" doc:"The text is Markdown. Otherwise it is to be shown as it is."`
	Choices  []string `json:"choices,omitempty" doc:"The labels of its buttons."`
	Exact    string   `json:"exact,omitempty" doc:"The only text that answers it, when the owner types it."`
	Test     bool     `json:"test,omitempty" doc:"It is the question of bridge test, for the scripts to word."`
}

// NotifyRequest is the argument of NotifyMethod. Repeating one sends nothing twice.
type NotifyRequest struct {
	ID     string `json:"id"`
	Caller Caller `json:"caller"`
	Notice Notice `json:"notice"`
}

// WaitRequest is the argument of WaitMethod. Repeating one takes up the same wait.
type WaitRequest struct {
	ID       string    `json:"id"`
	Caller   Caller    `json:"caller"`
	Process  proc.ID   `json:"process"`
	Reader   proc.ID   `json:"reader,omitzero"` // the agent that reads what the command prints, if one does
	Deadline time.Time `json:"deadline"`
	Question *Question `json:"question,omitempty"` // nil to listen
}

// Receipt names what a wait returned. Until it comes back through TakenMethod, the daemon keeps the reply.
type Receipt struct {
	Wait    string `json:"wait"`
	Session string `json:"session"`
	Message int64  `json:"message,omitempty"`
}

// Reply is what ends a wait in time.
type Reply struct {
	Receipt
	Text    string     `json:"text"`
	Place   chat.Place `json:"place"` // where a listen's message was written
	Stopped bool       `json:"stopped,omitempty"`
	Answer  int64      `json:"answer,omitempty"` // the event that answered a question
}

func misuse(format string, args ...any) error { return control.Errorf(control.Usage, format, args...) }

func (c Caller) check() error {
	if c.Name == "" || utf8.RuneCountInString(c.Name) > maxName || strings.ContainsFunc(c.Name, unicode.IsControl) {
		return misuse("a session's name must be one line of 1 to %d characters", maxName)
	}
	return nil
}

func checkText(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return misuse("there is no text: give it as arguments or on stdin")
	case len(text) > MaxText:
		return misuse("the text is over the limit of 1 MB: send it with `bridge notify --file`")
	}
	return nil
}

func (n Notice) check() error {
	if n.File != "" && n.Text == "" && !n.Report && !n.Voice {
		return nil
	}
	return checkText(n.Text)
}

func (q *Question) check() error {
	unfit := func(phrase string) bool {
		return phrase == "" || phrase != strings.TrimSpace(phrase) || utf8.RuneCountInString(phrase) > maxPhrase
	}
	switch {
	case q == nil:
		return nil
	case len(q.Text) > maxQuestion:
		return misuse("the question is over the limit of 100 KB: send the long part with `bridge notify --file`")
	case len(q.Choices) > maxChoices:
		return misuse("there are %d choices and the limit is %d", len(q.Choices), maxChoices)
	case slices.ContainsFunc(q.Choices, unfit), q.Exact != "" && unfit(q.Exact):
		return misuse("a choice or an exact phrase must have 1 to %d characters, and no space at either end", maxPhrase)
	case strings.HasPrefix(q.Exact, "/"):
		return misuse("an exact phrase cannot start with /, since that makes it a command")
	case q.Exact != "" && len(q.Choices) > 0:
		return misuse("an exact phrase must be typed, so it cannot go with choices")
	}
	return checkText(q.Text)
}
