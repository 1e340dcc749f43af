package keyboard

import (
	"context"
	"errors"
	"slices"
	"time"

	"bridge/host/backoff"
	"bridge/host/chat"
	"bridge/host/control"
	"bridge/host/inbox"
	"bridge/host/runs"
	"bridge/host/store"
)

// The events that a Desk posts.
const (
	ReplyEvent   = "keyboard_reply"
	OverdueEvent = "keyboard_overdue"
)

// Reply is the data of ReplyEvent.
type Reply struct {
	Text      string `json:"text" doc:"The answer, as Markdown."`
	MessageID int64  `json:"message_id,omitempty" doc:"Telegram's id for the latest message that it answers, if any."`

	Fallback *Fallback `json:"fallback,omitempty" doc:"Set when the text is not a reply, but the last words of a turn that sent none."`
}

// Fallback says how a turn ended that took a message and did not reply.
type Fallback struct {
	Session string `json:"session,omitempty" doc:"The name under which it listened, unless it polled."`
	Failed  bool   `json:"failed,omitempty" doc:"The turn ended in an error, which the text describes."`
}

// Taken is the data of OverdueEvent.
type Taken struct {
	ID        int64  `json:"id" doc:"What inbox.retry takes to handle it again."`
	MessageID int64  `json:"message_id" doc:"Telegram's id for the message."`
	Owner     bool   `json:"owner" doc:"The owner sent it."`
	Route     string `json:"route" doc:"The route that it was waiting in."`

	place chat.Place
	at    time.Time
	state string
}

// Answer is a reply, and what it answers.
type Answer struct {
	Reply
	ID    string     `json:"id"`    // repeating an answer with the same ID sends nothing twice
	To    int64      `json:"to"`    // a taken message; by default all that are unanswered
	Place chat.Place `json:"place"` // where a fallback goes; by default the owner's chat
}

func (d *Desk) find(condition string, args ...any) (list []Taken, err error) {
	const columns = "SELECT event, message_id, owner, route, chat, thread, taken, state FROM taken WHERE "
	err = d.DB.Each(columns+condition+" ORDER BY event", args, func(scan func(...any) error) error {
		var t Taken
		var at int64
		err := scan(&t.ID, &t.MessageID, &t.Owner, &t.Route, &t.place.Chat, &t.place.Thread, &at, &t.state)
		t.at = time.UnixMilli(at)
		list = append(list, t)
		return err
	})
	return list, err
}

func (d *Desk) open() ([]Taken, error) { return d.find("state = 'open'") }

// answered finds the messages that an answer is for. It never guesses between two chats.
func (d *Desk) answered(a Answer) ([]Taken, error) {
	switch {
	case a.To != 0:
		list, err := d.find("event IN (?1, (SELECT head FROM inbox WHERE id = ?1))", a.To)
		if err == nil && len(list) == 0 {
			err = control.Errorf(control.Usage, "no message with the id %d was taken: `bridge poll --taken` lists those that wait", a.To)
		}
		return list, err
	case a.Fallback != nil && (a.Fallback.Session != "" || a.Fallback.Failed):
		return nil, nil
	case a.Fallback != nil:
		return d.find("state = 'open' AND owner AND chat = ? AND thread = ?", a.Place.Chat, a.Place.Thread)
	}
	list, err := d.open()
	if slices.ContainsFunc(list, func(t Taken) bool { return t.place != list[0].place }) {
		err = control.Errorf(control.Usage, "messages from several chats wait for a reply: choose one with --to ID")
	}
	return list, err
}

// Answer has the scripts send a reply, and returns what delivered, given the event's id, says of it.
// The messages count as answered unless that is an error.
func (d *Desk) Answer(ctx context.Context, a Answer, delivered func(event int64) error) error {
	key, event := ReplyEvent+a.ID, int64(0)
	if known, err := d.DB.Get("SELECT id FROM inbox WHERE key = ?", store.Args{key}, &event); err != nil {
		return err
	} else if known {
		return delivered(event)
	}
	list, err := d.answered(a)
	if err != nil {
		return err
	}
	if a.Fallback != nil && a.Fallback.Session != "" {
		a.Place = chat.Place{} // whoever wrote to it, a session speaks in the owner's chat
	}
	var answer, undo []store.Write
	for _, t := range list {
		a.Place, a.MessageID = t.place, t.MessageID
		answer = append(answer, t.mark("answered"))
		undo = append(undo, t.mark(t.state))
	}
	event, err = d.Inbox.Deliver(ctx, inbox.Event{Name: ReplyEvent, From: inbox.Owner, Key: key, Place: a.Place, Data: a.Reply, With: store.All(answer...)})
	if err != nil {
		return err
	}
	if err = delivered(event); err != nil {
		defer d.wake()
		return errors.Join(err, d.DB.Do(store.All(undo...)))
	}
	return nil
}

func (t Taken) mark(state string) store.Write {
	return store.Exec("UPDATE taken SET state = ? WHERE event = ?", state, t.ID)
}

// Busy reports whether a taken message waits for its reply.
func (d *Desk) Busy() bool {
	list, _ := d.open()
	return len(list) > 0
}

// Watch posts OverdueEvent for each taken message that has no reply when the pause ends or patience runs out.
// It sleeps while there is none, and returns when ctx ends.
func (d *Desk) Watch(ctx context.Context) {
	for ctx.Err() == nil {
		list, err := d.open()
		for _, t := range list {
			if !runs.Paused(d.Paths) || d.Now().Sub(t.at) >= d.Patience() {
				_, failure := d.Inbox.Deliver(ctx, inbox.Event{Name: OverdueEvent, From: inbox.Owner, Place: t.place, Data: t, With: t.mark("overdue")})
				err = errors.Join(err, failure)
			}
		}
		if err != nil && ctx.Err() == nil {
			d.Log.Error("cannot check the messages that were taken at the keyboard", "error", err)
		}
		if len(list) > 0 {
			backoff.Sleep(ctx, time.Second) // anyone can remove the pause file
			continue
		}
		select {
		case <-d.took:
		case <-ctx.Done():
		}
	}
}
