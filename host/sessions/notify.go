package sessions

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bridge/host/backoff"
	"bridge/host/inbox"
	"bridge/host/outbox"
	"bridge/host/runs"
	"bridge/host/store"
)

// How long a notice's sender waits for Telegram before hearing that it is stored.
const (
	sendPatience   = 10 * time.Second
	uploadPatience = 2 * time.Minute
)

// Noticed is the data of NoticeEvent.
type Noticed struct {
	Notice
	Session  string `json:"session,omitempty" doc:"The session's name. Absent when one of the bridge's own runs sent it."`
	Untagged bool   `json:"untagged,omitempty" doc:"The session wants its messages sent without its name."`
}

// Notify hands a notice to the scripts, and waits for what they send. If that is only stored so far, delayed says why.
// One from a run belongs to no session, so that it can neither pass for one nor draw its replies.
func (h *Hub) Notify(ctx context.Context, run *runs.Active, r NotifyRequest) (delayed string, err error) {
	if err := errors.Join(r.Caller.check(), r.Notice.check()); err != nil {
		return "", err
	}
	notice, patience := Noticed{Notice: r.Notice}, sendPatience
	switch {
	case notice.File != "" && run != nil:
		return "", errors.New("an agent's run may not send a file, since the bridge would read it with the owner's rights")
	case notice.File != "":
		patience = uploadPatience
	}
	event := inbox.Event{Name: NoticeEvent, From: inbox.Owner, Key: NoticeEvent + r.ID, Data: &notice}
	if run != nil {
		event.From = run.From
	} else {
		h.mu.Lock()
		s := h.enter(r.Caller)
		notice.Session, notice.Untagged, event.With = s.Name, s.Untagged, s.save()
		h.mu.Unlock()
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	id, err := h.handle(waiting, event)
	if err == nil {
		h.noteNotice(notice.Session, id)
		err = h.Delivered(waiting, id)
	}
	switch {
	case err == nil:
		return "", nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, outbox.ErrDelayed):
		return err.Error(), nil
	case errors.Is(err, context.DeadlineExceeded):
		return outbox.ErrDelayed.Error(), nil
	}
	return "", fmt.Errorf("the message was not sent: %w", err)
}

func (h *Hub) noteNotice(name string, event int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.sessions[keyOf(name)]; s != nil {
		s.notice = max(s.notice, event)
	}
}

// handle waits until the event with this key has been handled, even if it was stored before a crash.
func (h *Hub) handle(ctx context.Context, event inbox.Event) (id int64, err error) {
	if _, err := h.Inbox.Deliver(ctx, event); err != nil {
		return 0, err
	}
	for {
		var failure string
		done, err := h.DB.Get("SELECT id, error FROM inbox WHERE key = ? AND done IS NOT NULL", store.Args{event.Key}, &id, &failure)
		switch {
		case failure != "":
			return id, errors.New(failure)
		case done || err != nil:
			return id, err
		case !backoff.Sleep(ctx, 20*time.Millisecond):
			return id, ctx.Err()
		}
	}
}
