package sessions

import (
	"cmp"
	"strings"
	"time"

	"bridge/host/chat"
	"bridge/host/chat/access"
	"bridge/host/chat/inbox"
	"bridge/host/chat/questions"
	"bridge/host/store"
	"bridge/host/sys/fault"
)

// Why a message is not given to a session.
var (
	errUnknown = fault.New("unknown", "no session has that name")
	errFull    = fault.New("full", "%d messages are kept for that session already", maxKept)
	errEarly   = fault.New("early", "the message is older than the question")
	errInexact = fault.New("inexact", "it is not the exact phrase, as typed by the owner")
	errClosed  = fault.New("closed", "the question is no longer open")
)

// Asked is a question that a session has put.
type Asked struct {
	Question
	ID       string    `json:"id" doc:"The question's id."`
	Session  string    `json:"session" doc:"The session's name."`
	Untagged bool      `json:"untagged,omitempty" doc:"The session wants its messages sent without its name."`
	Time     time.Time `json:"time" doc:"When it was asked."`
	Deadline time.Time `json:"deadline" doc:"When it expires."`
	Sent     int64     `json:"sent,omitempty" doc:"The id of its message, once sessions.posed has it."`
}

// The ways in which a question ends without the chat's doing.
const (
	Expired   = "expired"
	Withdrawn = "withdrawn"
	Unread    = "unread"
)

// Ended is the data of EndedEvent.
type Ended struct {
	Asked
	Why string `json:"why" enum:"expired,withdrawn,unread" doc:"withdrawn means that its command was ended, and unread that this was just as the answer came."`
}

// questionKey names an ask on the board of questions, which has its message and its answer.
func questionKey(id string) string { return "session " + id }

func (w *wait) question() questions.Question { return w.board.Get(questionKey(w.ID)) }

func (w *wait) asked() Asked {
	return Asked{
		Question: *w.Question, ID: w.ID, Session: w.session.Name, Untagged: w.session.Untagged,
		Time: w.Began, Deadline: w.Deadline, Sent: w.question().Sent,
	}
}

// Question returns the question with this id while it is open, or else nil.
func (h *Hub) Question(id string) *Asked {
	h.mu.Lock()
	defer h.mu.Unlock()
	if w := h.waits[id]; w != nil && w.asks() {
		return new(w.asked())
	}
	return nil
}

// Posed records the message with which a job has put a question. Until then nothing can answer it.
func (h *Hub) Posed(job *inbox.Job, id string, sent int64) error {
	return h.Questions.Shown(job, questionKey(id), sent)
}

// Answer gives text to a question as its answer, on the strength of the job's own message or press.
// No script can make anything else count: the checks read what Telegram sent.
func (h *Hub) Answer(job *inbox.Job, id, text string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	w := h.waits[id]
	if w == nil || !w.asks() {
		return errClosed
	}
	if follows, err := h.follows(job, w.question().Sent); err != nil || !follows {
		return cmp.Or(err, errEarly)
	}
	if phrase := w.Question.Exact; phrase != "" {
		if !typedExactly(job.Message, w.session, phrase) {
			return errInexact
		}
		text = phrase
	}
	return h.Questions.Answer(job, questionKey(id), store.Encode(Reply{Text: strings.TrimSpace(text), Answer: job.ID}), false)
}

// follows reports whether a job's message or press came after the bot's message with the id sent.
func (h *Hub) follows(job *inbox.Job, sent int64) (bool, error) {
	m := job.Message
	if m == nil {
		return job.Press != nil && job.Press.Message != nil && job.Press.Message.ID == sent, nil
	}
	at, err := h.Outbox.Arrival(sent)
	if at.Chat == m.Chat {
		return m.MessageID > at.MessageID, err
	}
	// Another chat has ids of its own, and Telegram's dates are whole seconds.
	return at.MessageID != 0 && job.May(access.Sessions) && !m.Edited && m.Time.Unix() >= at.Time.Unix(), err
}

// typedExactly reports whether the owner typed the phrase and nothing else, but for the session's name in front.
func typedExactly(m *chat.Message, s *session, phrase string) bool {
	if m == nil || !m.Owner || m.Kind != "text" || m.Forward != nil || m.Edited || len(m.Parts) > 0 {
		return false
	}
	before, found := strings.CutSuffix(strings.TrimSpace(m.Typed), phrase)
	name, addressed := strings.CutSuffix(strings.TrimSpace(before), ":")
	return found && (before == "" || addressed && keyOf(name) == s.key())
}
