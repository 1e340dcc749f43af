package sessions

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bridge/host/agent/runs"
	"bridge/host/chat/inbox"
	"bridge/host/chat/outbox"
)

// How long a notice's sender waits for Telegram before hearing that it is stored.
const (
	sendPatience   = 10 * time.Second
	uploadPatience = 2 * time.Minute
)

// ErrRunsFile refuses a run's notice that has a file.
var ErrRunsFile = errors.New("an agent's run may not send a file, since the bridge would read it with the owner's rights")

// Noticed is the data of NoticeEvent.
type Noticed struct {
	Notice
	Session  string `json:"session,omitempty" doc:"The session's name. Absent when one of the bridge's own runs sent it."`
	Untagged bool   `json:"untagged,omitempty" doc:"The session wants its messages sent without its name."`
	Computer string `json:"computer,omitempty" doc:"The other computer that it is from, if no session sent it."`
}

// Notify hands a notice to the scripts, and waits for what they send. If that is only stored so far, delayed says why.
// One from a run belongs to no session, so that it can neither pass for one nor draw its replies.
func (h *Hub) Notify(ctx context.Context, run *runs.Active, r NotifyRequest) (delayed string, err error) {
	nameless := r.Caller.Computer != "" && r.Caller.Name == "" // a run on another computer
	if err := r.Caller.check(); err != nil && !nameless {
		return "", err
	} else if err := r.Notice.check(); err != nil {
		return "", err
	}
	notice, patience := Noticed{Notice: r.Notice}, sendPatience
	switch {
	case notice.File != "" && run != nil:
		return "", ErrRunsFile
	case notice.File != "":
		patience = uploadPatience
	}
	event := inbox.Event{Name: NoticeEvent, From: inbox.Owner, Key: NoticeEvent + r.ID, Data: &notice}
	if run != nil {
		event.From = run.From
	} else if nameless {
		notice.Computer = r.Caller.Computer
	} else {
		h.mu.Lock()
		s := h.enter(r.Caller)
		notice.Session, notice.Untagged, event.With = s.Name, s.Untagged, s.save()
		h.mu.Unlock()
	}
	id, delayed, err := h.say(ctx, event, patience)
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.sessions[keyOf(notice.Session)]; s != nil {
		s.notice, s.spoke = max(s.notice, id), time.Now()
	}
	return delayed, err
}

// say hands an event to the scripts, and waits for what they send. If that is only stored so far, delayed says why.
func (h *Hub) say(ctx context.Context, event inbox.Event, patience time.Duration) (id int64, delayed string, err error) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	handled, err := h.Inbox.Deliver(waiting, event)
	if handled.Error != "" {
		err = errors.New(handled.Error)
	} else if err == nil {
		err = h.Outbox.Delivered(waiting, handled.ID)
	}
	switch {
	case err == nil || ctx.Err() != nil:
		return handled.ID, "", ctx.Err()
	case errors.Is(err, outbox.ErrDelayed):
		return handled.ID, err.Error(), nil
	case errors.Is(err, context.DeadlineExceeded):
		return handled.ID, outbox.ErrDelayed.Error(), nil
	}
	return handled.ID, "", fmt.Errorf("the message was not sent: %w", err)
}
