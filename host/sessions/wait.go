package sessions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"bridge/host/backoff"
	"bridge/host/inbox"
	"bridge/host/outbox"
	"bridge/host/proc"
	"bridge/host/store"
)

const (
	maxWaits = 2000
	// sendCheck is how often a question that Telegram has yet to take is checked for a refusal.
	sendCheck = 10 * time.Second
)

// wait is one ask or listen, guarded by Hub.mu. Its exported fields are what is stored.
type wait struct {
	ID       string    `json:"id"`
	Key      string    `json:"session"`
	Process  proc.ID   `json:"process"`
	Reader   proc.ID   `json:"reader,omitzero"`
	Began    time.Time `json:"began"`
	Deadline time.Time `json:"deadline"`
	Question *Question `json:"question,omitempty"`
	Event    int64     `json:"event,omitempty"` // whose handler sent the question
	Sent     int64     `json:"sent,omitempty"`  // the question's message
	Outcome  *Reply    `json:"outcome,omitempty"`

	session *session
	wake    chan struct{}
	settled bool      // Outcome is on disk, so the command may have it
	message int64     // what a listen has been given, and has not confirmed
	left    time.Time // since when it has had no connection
}

func (w *wait) open() bool    { return w.Outcome == nil && w.message == 0 && !w.unheard() }
func (w *wait) asks() bool    { return w.Question != nil && w.open() }
func (w *wait) listens() bool { return w.Question == nil && w.open() }

// unheard reports whether the command has outlived the agent that ran it, so that what it printed would be lost.
func (w *wait) unheard() bool { return w.Reader.PID != 0 && !w.Reader.Alive() }

// update cannot bring back a wait that has been removed since.
func (w *wait) update() store.Write {
	return put("UPDATE session_waits SET record = ?2 WHERE id = ?1", w.ID, w)
}

func (w *wait) reply(r Reply) *Reply {
	r.Wait, r.Session = w.ID, w.session.Name
	return &r
}

// Wait serves one ask or listen until it has a reply, or nil at its deadline.
// A caller that hangs up ends its wait, and a daemon that stops does not.
func (h *Hub) Wait(ctx context.Context, request WaitRequest) (*Reply, error) {
	w, err := h.attach(request)
	if err != nil {
		return nil, err
	}
	var watcher sync.WaitGroup
	defer watcher.Wait()
	ctx, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)
	deadline := time.NewTimer(request.Deadline.Sub(h.Now()))
	defer deadline.Stop()
	for watching, late := false, false; ; {
		h.mu.Lock()
		reply, over, err := h.advance(w, late)
		event := w.Event
		h.mu.Unlock()
		if over {
			return reply, err
		}
		if event != 0 && !watching {
			watching = true
			watcher.Go(func() { h.watchSending(ctx, event, refuse) })
		}
		select {
		case <-w.wake:
		case <-deadline.C:
			late = true
		case <-ctx.Done():
			err := context.Cause(ctx)
			h.hangUp(w, err)
			return nil, err
		}
	}
}

var errRefused = errors.New("the question was refused by Telegram")

func (h *Hub) watchSending(ctx context.Context, event int64, refuse func(error)) {
	err := h.Delivered(ctx, event)
	for errors.Is(err, outbox.ErrDelayed) && backoff.Sleep(ctx, sendCheck) {
		err = h.Delivered(ctx, event)
	}
	if err != nil && ctx.Err() == nil {
		refuse(fmt.Errorf("%w: %w", errRefused, err))
	}
}

func (h *Hub) hangUp(w *wait, cause error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if errors.Is(cause, errRefused) {
		h.remove(w, nil)
	} else if h.Life.Err() == nil {
		h.abandon(w, Withdrawn)
	}
}

func (h *Hub) attach(r WaitRequest) (*wait, error) {
	if err := errors.Join(r.Caller.check(), r.Question.check()); err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if w := h.waits[r.ID]; w != nil {
		w.left = time.Time{}
		return w, nil
	} else if len(h.waits) >= maxWaits {
		return nil, fmt.Errorf("%d commands are waiting already, which is the limit", maxWaits)
	}
	now, s := h.Now(), h.enter(r.Caller)
	w := &wait{
		ID: r.ID, Key: s.key(), Process: r.Process, Reader: r.Reader, Began: now, Deadline: r.Deadline, Question: r.Question, session: s,
	}
	if err := h.checkNew(w); err != nil {
		return nil, err
	}
	if s.state(now) == Away && h.oneOtherIsLive(s) {
		h.Inbox.Post(inbox.Event{Name: JoinedEvent, From: inbox.Owner, Data: s.view(now)})
	}
	if s.Stopped = false; r.Question == nil {
		h.beginListen(s, r.Caller.Agent)
	}
	h.add(w)
	save := store.All(s.save(), put("INSERT OR REPLACE INTO session_waits VALUES (?, ?)", w.ID, w))
	if r.Question == nil {
		h.DB.Queue(save, nil)
	} else {
		h.Inbox.Post(inbox.Event{Name: QuestionEvent, From: inbox.Owner, Key: QuestionEvent + w.ID, Data: w.asked(), With: save})
	}
	return w, nil
}

// checkNew fails for a question that was asked before, and has been withdrawn while its command was out of touch.
func (h *Hub) checkNew(w *wait) error {
	if w.Question == nil {
		return nil
	}
	known, err := h.DB.Get("SELECT 1 FROM inbox WHERE key = ?", store.Args{QuestionEvent + w.ID}, new(int))
	switch {
	case !known:
		return err
	case w.Deadline.After(h.Now()):
		return errors.New("the question was withdrawn while this command was out of touch: ask again")
	}
	return ErrTimeout
}

func (h *Hub) beginListen(s *session, agent int) {
	// A listen that was killed while printing must not hold up its successor.
	for _, w := range slices.Clone(s.waits) {
		if w.message != 0 && !w.Process.Alive() {
			h.abandon(w, Withdrawn)
		}
	}
	now := h.Now()
	if state := s.state(now); state != Listening && state != Busy && now.Sub(s.Until) > relaunch {
		s.Since = now
	}
	s.Took, s.Until, s.Agent = false, now, proc.ID{}
	if agent > 0 && proc.Identify(agent).Alive() {
		s.Agent = proc.Identify(agent)
	}
}

func (h *Hub) add(w *wait) {
	w.wake = make(chan struct{}, 1)
	h.waits[w.ID], w.session.waits = w, append(w.session.waits, w)
}

func (h *Hub) detach(w *wait) {
	w.left = h.Now()
	signal(h.detached)
}

// advance ends the connection's part in a wait if there is a reply, or if it is late and none is on its way.
func (h *Hub) advance(w *wait, late bool) (reply *Reply, over bool, err error) {
	switch {
	case w.unheard():
		h.abandon(w, Withdrawn)
		return nil, true, errors.New("the agent that ran this command has exited, so nobody would read a reply")
	case w.settled:
		reply = w.Outcome
	case w.Outcome == nil && w.Question == nil:
		reply, err = h.lend(w)
	}
	switch {
	case reply != nil:
		h.detach(w)
	case err != nil, late && w.Outcome == nil:
		h.abandon(w, Expired)
	default:
		return nil, false, nil
	}
	return reply, true, err
}

// abandon ends a wait whose command got nothing, or did not confirm what it got.
func (h *Hub) abandon(w *wait, why string) {
	s := w.session
	stopped := w.Outcome != nil && w.Outcome.Stopped
	switch {
	case stopped:
	case w.Question == nil:
		if s.Took, s.Until = false, h.Now(); s.Agent.PID != 0 {
			s.Until = s.Until.Add(relaunch)
		}
	case w.Outcome != nil:
		why = Unread
	}
	if w.Question == nil || w.Sent == 0 || stopped {
		h.remove(w, nil)
	} else {
		h.remove(w, &inbox.Event{Name: EndedEvent, From: inbox.Owner, Data: Ended{Asked: w.asked(), Why: why}})
	}
}

// remove forgets a wait, and posts an event, if any, in the same transaction.
func (h *Hub) remove(w *wait, event *inbox.Event) {
	s := w.session
	h.used = h.Now()
	if w.Question != nil {
		s.touch(h.used)
	}
	s.Seen, s.waits = h.used, slices.DeleteFunc(s.waits, func(other *wait) bool { return other == w })
	delete(h.waits, w.ID)
	s.wake()
	write := store.All(s.save(), store.Exec("DELETE FROM session_waits WHERE id = ?", w.ID))
	if event == nil {
		h.DB.Queue(write, nil)
	} else {
		event.With = write
		h.Inbox.Post(*event)
	}
}

// Taken forgets a reply that its command has printed, and returns once that is on disk.
func (h *Hub) Taken(receipt Receipt) error {
	var deleted bool
	err := h.DB.Do(store.All(
		deleteMessage(keyOf(receipt.Session), receipt.Message, &deleted),
		store.Exec("DELETE FROM session_waits WHERE id = ?", receipt.Wait),
	))
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.sessions[keyOf(receipt.Session)]; s != nil && deleted && err == nil {
		s.kept--
		if h.waits[receipt.Wait] == nil && !s.Stopped { // an earlier daemon lent it, and died before it stored the wait
			s.beginWork(h.Now())
			h.DB.Queue(s.save(), nil)
		}
	}
	if w := h.waits[receipt.Wait]; w != nil {
		if receipt.Message != w.message && !w.session.Stopped { // an earlier daemon lent it
			w.session.beginWork(h.Now())
		}
		h.remove(w, nil)
	}
	return err
}

// Stop ends a session's present waits once the job's work is committed, and never a later one.
// The session is then away until it waits again. Stop returns the number of waits, and the questions among them.
func (h *Hub) Stop(job *inbox.Job, name string) (result Stopped, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.sessions[keyOf(name)]
	if s == nil {
		return result, ErrUnknown
	}
	for _, w := range s.waits {
		if w.asks() {
			result.Questions = append(result.Questions, w.asked())
		}
		if w.open() {
			result.Waits++
			h.conclude(job, w, Reply{Stopped: true})
		}
	}
	s.Stopped, s.Took, s.Until = true, false, time.Time{}
	job.Defer(s.save(), nil)
	return result, nil
}

// Stopped is what a stop ended.
type Stopped struct {
	Waits     int     `json:"waits" doc:"How many asks and listens it ended."`
	Questions []Asked `json:"questions" doc:"The questions that it closed."`
}

// conclude closes a wait at once, so that nothing else can, and lets its command know once the job is committed.
func (h *Hub) conclude(job *inbox.Job, w *wait, outcome Reply) {
	w.Outcome = w.reply(outcome)
	job.Defer(w.update(), h.locked(func() {
		w.settled = true
		signal(w.wake)
	}))
}
