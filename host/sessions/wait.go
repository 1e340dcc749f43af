package sessions

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"bridge/host/agent/runs"
	"bridge/host/chat/inbox"
	"bridge/host/chat/questions"
	"bridge/host/store"
	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
	"bridge/host/sys/wake"
)

const maxWaits = 2000

// ErrUnheard ends a wait whose command has outlived its agent.
var ErrUnheard = errors.New("the agent that ran this command has exited, so nobody would read a reply")

// wait is one ask or listen, guarded by Hub.mu. Its exported fields are what is stored.
type wait struct {
	ID       string    `json:"id"`
	Key      string    `json:"session"`
	Process  proc.ID   `json:"process"`
	Reader   proc.ID   `json:"reader,omitzero"`
	Began    time.Time `json:"began"`
	Deadline time.Time `json:"deadline"`
	Question *Question `json:"question,omitempty"`
	Outcome  *Reply    `json:"outcome,omitempty"` // of a listen that was stopped

	board   *questions.Board
	session *session
	wake    wake.Signal
	settled bool        // Outcome is on disk, so the command may have it
	message int64       // what a listen has been given, and has not confirmed
	left    time.Time   // since when it has had no connection
	expiry  *time.Timer // set once its computer has been offline
}

func (w *wait) asks() bool { return w.Question != nil && w.question().IsOpen() && !w.unheard() }
func (w *wait) listens() bool {
	return w.Question == nil && w.Outcome == nil && w.message == 0 && !w.unheard()
}

// outcome returns the answer or the stop that ends the wait, once that is on disk.
func (w *wait) outcome() *Reply {
	var reply Reply
	if answers := w.question().Answers; len(answers) > 0 && json.Unmarshal(answers[0], &reply) == nil {
		return w.reply(reply)
	} else if w.settled {
		return w.Outcome
	}
	return nil
}

// unheard reports whether the command has outlived the agent that ran it, so that what it printed would be lost.
func (w *wait) unheard() bool { return w.Reader.PID != 0 && !w.Reader.Alive() }

func (w *wait) reply(r Reply) *Reply {
	r.Wait, r.Session = w.ID, w.session.Name
	return &r
}

// Wait serves one ask or listen until it has a reply, or nil at its deadline.
// A caller that hangs up ends its wait. It is kept if the daemon stops, or the caller's computer goes offline.
func (h *Hub) Wait(ctx context.Context, request WaitRequest) (*Reply, error) {
	if h.hasExpired(request) {
		return nil, nil
	}
	w, err := h.attach(request)
	if err != nil {
		return nil, err
	}
	deadline := time.NewTimer(time.Until(request.Deadline))
	defer deadline.Stop()
	for late := false; ; {
		h.mu.Lock()
		reply, over, err := h.advance(w, late)
		h.mu.Unlock()
		if over {
			return reply, err
		}
		select {
		case <-w.wake:
		case <-deadline.C:
			late = true
		case <-ctx.Done():
			if fault.Code(context.Cause(ctx)) == runs.Offline {
				h.locked(func() { h.detach(w) })()
			} else if !h.Inbox.Stopping() {
				h.locked(func() { h.abandon(w, Withdrawn) })()
			}
			return nil, ctx.Err()
		}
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
	now, s := time.Now(), h.enter(r.Caller)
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
	save := store.All(h.add(w), s.save(), store.Exec("INSERT OR REPLACE INTO session_waits VALUES (?, ?)", w.ID, store.Encode(w)))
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
	known, err := inbox.First(h.DB, inbox.ByKey(QuestionEvent+w.ID))
	switch {
	case known.ID == 0:
		return err
	case w.Deadline.After(time.Now()):
		return errors.New("the question was withdrawn while this command was out of touch: ask again")
	}
	return ErrTimeout
}

func (h *Hub) beginListen(s *session, agent int) {
	// A listen that was killed while printing must not hold up its successor.
	for _, w := range slices.Clone(s.waits) {
		if w.message != 0 && w.isGone() {
			h.abandon(w, Withdrawn)
		}
	}
	now := time.Now()
	if state := s.state(now); state != Listening && state != Busy && now.Sub(s.Until) > relaunch {
		s.Since = now
	}
	s.Took, s.Until, s.Agent = false, now, proc.ID{}
	if agent > 0 && proc.Identify(agent).Alive() {
		s.Agent = proc.Identify(agent)
	}
}

// add returns the write that stores an ask's question.
func (h *Hub) add(w *wait) store.Write {
	w.wake, w.board = wake.New(), h.Questions
	if h.waits[w.ID], w.session.waits = w, append(w.session.waits, w); w.Question == nil {
		return store.All()
	}
	return h.Questions.Put(questions.Question{Key: questionKey(w.ID)}, w.wake)
}

func (h *Hub) detach(w *wait) {
	w.left = time.Now()
	h.detached.Send()
}

// advance ends the connection's part in a wait if there is a reply, or if it is late and none is on its way.
func (h *Hub) advance(w *wait, late bool) (reply *Reply, over bool, err error) {
	switch q := w.question(); {
	case w.unheard():
		h.abandon(w, Withdrawn)
		return nil, true, ErrUnheard
	case q.Closed == questions.Refused:
		h.remove(w, nil)
		return nil, true, fmt.Errorf("the question was refused by Telegram: %w", h.Outbox.Delivered(context.Background(), q.Event))
	case w.Outcome == nil && w.Question == nil:
		reply, err = h.lend(w)
	default:
		reply, late = w.outcome(), late && q.IsOpen()
	}
	switch {
	case reply != nil:
		h.detach(w)
	case err != nil, late:
		h.abandon(w, Expired)
	default:
		return nil, false, nil
	}
	return reply, true, err
}

// abandon ends a wait whose command got nothing, or did not confirm what it got.
func (h *Hub) abandon(w *wait, why string) {
	var ended *inbox.Event
	switch s, outcome := w.session, cmp.Or(w.Outcome, w.outcome()); {
	case outcome != nil && outcome.Stopped:
	case w.Question == nil:
		if s.Took, s.Until = false, time.Now(); s.Agent.PID != 0 {
			s.Until = s.Until.Add(relaunch)
		}
	case w.question().Sent != 0:
		if w.question().Closed == questions.Answered {
			why = Unread
		}
		ended = &inbox.Event{Name: EndedEvent, From: inbox.Owner, Data: Ended{Asked: w.asked(), Why: why}}
	}
	h.remove(w, ended)
}

// remove forgets a wait, and posts an event, if any, in the same transaction.
func (h *Hub) remove(w *wait, event *inbox.Event) {
	s := w.session
	h.used = time.Now()
	if w.Question != nil {
		s.touch(h.used)
	}
	s.Seen, s.waits = h.used, slices.DeleteFunc(s.waits, func(other *wait) bool { return other == w })
	delete(h.waits, w.ID)
	s.wake()
	write := store.All(s.save(), store.Exec("DELETE FROM session_waits WHERE id = ?", w.ID), h.Questions.Forget(questionKey(w.ID)))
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
		h.Questions.Forget(questionKey(receipt.Wait)),
	))
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.sessions[keyOf(receipt.Session)]; s != nil && deleted && err == nil {
		s.kept--
		if h.waits[receipt.Wait] == nil && !s.Stopped { // an earlier daemon lent it, and died before it stored the wait
			s.beginWork(time.Now())
			h.DB.Queue(s.save(), nil)
		}
	}
	if w := h.waits[receipt.Wait]; w != nil {
		if receipt.Message != w.message && !w.session.Stopped { // an earlier daemon lent it
			w.session.beginWork(time.Now())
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
		return result, errUnknown
	}
	for _, w := range s.waits {
		switch stop := (Reply{Stopped: true}); {
		case w.asks():
			result.Waits, result.Questions = result.Waits+1, append(result.Questions, w.asked())
			err = errors.Join(err, h.Questions.Answer(job, questionKey(w.ID), store.Encode(stop), false))
		case w.listens():
			// It takes no message from now on, and its command is told once the job is committed.
			result.Waits, w.Outcome = result.Waits+1, w.reply(stop)
			job.Defer(store.Exec("UPDATE session_waits SET record = ? WHERE id = ?", store.Encode(w), w.ID), h.locked(func() {
				w.settled = true
				w.wake.Send()
			}))
		}
	}
	s.Stopped, s.Took, s.Until = true, false, time.Time{}
	job.Defer(s.save(), nil)
	return result, err
}

// Stopped is what a stop ended.
type Stopped struct {
	Waits     int     `json:"waits" doc:"How many asks and listens it ended."`
	Questions []Asked `json:"questions" doc:"The questions that it closed."`
}
