package sessions

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"bridge/host/agent/runs"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/content/capture"
	"bridge/host/store"
)

// Keyboard names the session of whoever takes over, at the computer, the messages that wait during a pause. It is
// live while it owes a reply. It takes two steps, Offer and Take, so that a command that dies before it has printed
// takes nothing.
const Keyboard = "keyboard"

// The events of a take-over.
const (
	ReplyEvent   = "keyboard_reply"
	OverdueEvent = "keyboard_overdue"
)

// The states of a Taken.
const open, overdue, answered = "open", "overdue", "answered"

// Message is what the keyboard is handed: what a run's `bridge poll` prints, and where it came from.
type Message struct {
	capture.Polled
	chat.Place
	Owner   bool   `json:"owner"`              // the owner sent it
	SavedAs string `json:"saved_as,omitempty"` // the note that already holds it, if it was waiting to be filed
}

// Offered is one waiting run's messages.
type Offered struct {
	Event    int64     `json:"event"`
	Messages []Message `json:"messages"`
}

// Overdue is the data of OverdueEvent.
type Overdue struct {
	ID        int64  `json:"id" doc:"What inbox.retry takes to handle it again."`
	MessageID int64  `json:"message_id" doc:"Telegram's id for the message."`
	Owner     bool   `json:"owner" doc:"The owner sent it."`
	Route     string `json:"route" doc:"The route that it was waiting in."`
}

// Taken is a message that the keyboard has. It is guarded by Hub.mu.
type Taken struct {
	Overdue
	Place    chat.Place
	Messages []Message
	At       time.Time
	State    string
}

// mark changes the state, and returns the write that stores it.
func (t *Taken) mark(state string) store.Write {
	t.State = state
	return store.Exec("INSERT OR REPLACE INTO session_messages VALUES (?, '', ?, ?, ?)", t.ID, t.Place.Chat, t.Place.Thread, string(store.Encode(t)))
}

func (h *Hub) takenThat(match func(*Taken) bool) []*Taken {
	return slices.DeleteFunc(slices.Clone(h.taken), func(t *Taken) bool { return !match(t) })
}

func (h *Hub) unanswered() []*Taken {
	return h.takenThat(func(t *Taken) bool { return t.State == open })
}

// Unanswered returns the taken messages that still wait for a reply, oldest first.
func (h *Hub) Unanswered() []Message {
	h.mu.Lock()
	defer h.mu.Unlock()
	all := []Message{}
	for _, t := range h.unanswered() {
		all = append(all, t.Messages...)
	}
	return all
}

// Offer returns the messages that wait for the pause to end, oldest first. They go on waiting.
func (h *Hub) Offer(content *capture.Service) []Offered {
	var jobs []*inbox.Job
	if h.Runs.Paused() {
		h.Runs.Take(func(job *inbox.Job) bool {
			jobs = append(jobs, job)
			return false
		})
	}
	offers := []Offered{}
	for _, job := range jobs {
		offer, message := Offered{Event: job.ID}, Message{Place: job.Place, Owner: job.Message.Owner}
		if saved := content.Captured(job); saved != nil {
			message.SavedAs = saved.Path
		}
		// The keyboard stands in for the job's run, with a folder that outlasts the job.
		run := &runs.Active{Job: job, Access: runs.Access{Files: filepath.Join(h.Runs.Media, fmt.Sprint("taken-", job.ID))}}
		for _, message.Polled = range content.Poll(run, func(chat.Attachment, error) {}) { // the output says what failed
			offer.Messages = append(offer.Messages, message)
		}
		offers = append(offers, offer)
	}
	return offers
}

// Take ends the runs of offered messages. It returns the events that had stopped waiting, and so were not taken.
func (h *Hub) Take(offers []Offered) (missed []int64, err error) {
	left := map[int64][]Message{}
	for _, offer := range offers {
		left[offer.Event] = offer.Messages
	}
	h.mu.Lock()
	h.Runs.Take(func(job *inbox.Job) bool {
		t := &Taken{Overdue{job.ID, job.Message.MessageID, job.Message.Owner, job.Route}, job.Place, left[job.ID], time.Now(), open}
		if delete(left, job.ID); t.Messages == nil {
			return false
		}
		h.taken = append(h.takenThat(func(other *Taken) bool { return other.ID != t.ID }), t)
		h.DB.Queue(store.All(t.mark(open), job.Finished("")), nil) // together, so that no crash lets it run as well
		return true
	})
	h.mu.Unlock()
	h.detached.Send()
	return slices.Sorted(maps.Keys(left)), h.DB.CatchUp()
}

// Replied is the data of ReplyEvent.
type Replied struct {
	Text      string `json:"text" doc:"The answer, as Markdown."`
	MessageID int64  `json:"message_id,omitempty" doc:"Telegram's id for the latest message that it answers, if any."`

	Fallback *Fallback `json:"fallback,omitempty" doc:"Set when the text is not a reply, but the last words of a turn that sent none."`
}

// Fallback says how a turn ended that took a message and did not reply.
type Fallback struct {
	Session string `json:"session,omitempty" doc:"The name under which it listened, unless it polled."`
	Failed  bool   `json:"failed,omitempty" doc:"The turn ended in an error, which the text describes."`
}

// ReplyRequest is a reply, and what it answers.
type ReplyRequest struct {
	Replied
	ID    string     `json:"id"`    // repeating a request with the same ID sends nothing twice
	To    int64      `json:"to"`    // a taken message; by default all that are unanswered
	Place chat.Place `json:"place"` // where a fallback goes; by default the owner's chat
}

// repliedTo finds the messages that a reply is for. It never guesses between two chats.
func (h *Hub) repliedTo(r ReplyRequest) (list []*Taken, err error) {
	switch list = h.unanswered(); {
	case r.To != 0:
		list = h.takenThat(func(t *Taken) bool {
			return slices.ContainsFunc(t.Messages, func(m Message) bool { return m.ID == r.To })
		})
		if len(list) == 0 {
			err = misuse("no message with the id %d was taken: `bridge poll --taken` lists those that wait", r.To)
		}
	case r.Fallback != nil:
		mine := r.Fallback.Session == "" && !r.Fallback.Failed
		list = slices.DeleteFunc(list, func(t *Taken) bool { return !mine || !t.Owner || t.Place != r.Place })
	case slices.ContainsFunc(list, func(t *Taken) bool { return t.Place != list[0].Place }):
		err = misuse("messages from several chats wait for a reply: choose one with --to ID")
	}
	return list, err
}

// Reply has the scripts send a reply, as Notify does. The messages count as answered unless that fails.
func (h *Hub) Reply(ctx context.Context, r ReplyRequest) (delayed string, err error) {
	event := inbox.Event{Name: ReplyEvent, From: inbox.Owner, Key: ReplyEvent + r.ID, Place: r.Place, Data: &r.Replied}
	if known, err := inbox.First(h.DB, inbox.ByKey(event.Key)); err != nil || known.ID != 0 {
		_, delayed, err = h.say(ctx, event, sendPatience)
		return delayed, err
	}
	if r.Fallback != nil && r.Fallback.Session != "" {
		event.Place = chat.Place{} // whoever wrote to it, a session speaks in the owner's chat
	}
	h.mu.Lock()
	list, err := h.repliedTo(r)
	before, marks := map[*Taken]string{}, []store.Write{}
	for i := 0; err == nil && i < len(list); i++ {
		t := list[i]
		event.Place, r.MessageID, before[t] = t.Place, t.MessageID, t.State
		marks = append(marks, t.mark(answered))
	}
	h.mu.Unlock()
	if event.With = store.All(marks...); err == nil {
		_, delayed, err = h.say(ctx, event, sendPatience)
	}
	if err != nil && ctx.Err() == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		for t, state := range before {
			h.DB.Queue(t.mark(state), h.detached.Send)
		}
	}
	return delayed, err
}
