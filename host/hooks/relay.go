package hooks

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/inbox"
	"bridge/host/store"
)

// PromptEvent is posted for each permission prompt of a terminal session.
const PromptEvent = "terminal_prompt"

// sendTimeout is how long a prompt may take to reach Telegram before the terminal gets it back.
const sendTimeout = 10 * time.Second

// Prompt is a permission prompt of a terminal session.
type Prompt struct {
	Request agent.Request `json:"request"`
	Dir     string        `json:"dir"`
}

// Prompted is the data of PromptEvent. It is stored, so it leaves out what is asked.
type Prompted struct {
	ID  string `json:"id" doc:"What terminal.decide takes."`
	Dir string `json:"dir" doc:"The session's working folder."`
}

// Relay connects waiting permission hooks with the scripts that decide them.
type Relay struct {
	Inbox *inbox.Inbox
	// Delivered waits until Telegram has an event's messages, or says why it has not.
	Delivered func(ctx context.Context, event int64) error

	waiting sync.Map // id to *wait
}

type wait struct {
	ctx      context.Context
	request  agent.Request
	asked    chan int64 // the event, once what it said is stored
	decision chan *agent.Decision
}

// Ask offers a prompt to the scripts. It returns nil as soon as it is clear that nobody will decide it.
func (r *Relay) Ask(ctx context.Context, prompt Prompt) *agent.Decision {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	id := rand.Text()
	w := &wait{ctx: ctx, request: prompt.Request, asked: make(chan int64, 1), decision: make(chan *agent.Decision, 1)}
	r.waiting.Store(id, w)
	defer r.waiting.Delete(id)
	tasks.Go(func() {
		if !r.reaches(w) {
			cancel()
		}
	})
	// On an error there is no decision, which is all that the hook needs to know.
	_, _ = r.Inbox.Deliver(ctx, inbox.Event{Name: PromptEvent, From: inbox.Owner, Data: Prompted{ID: id, Dir: prompt.Dir}})
	select {
	case decision := <-w.decision:
		return decision
	default:
		return nil
	}
}

// reaches reports whether the question gets to the phone.
func (r *Relay) reaches(w *wait) bool {
	select {
	case event := <-w.asked:
		ctx, cancel := context.WithTimeout(w.ctx, sendTimeout)
		defer cancel()
		return r.Delivered(ctx, event) == nil
	case <-w.ctx.Done():
		return false
	}
}

// Decide calls decide, on behalf of job, if the hook of that prompt still waits. The context ends when it no longer does.
func (r *Relay) Decide(job *inbox.Job, id string, decide func(context.Context, agent.Request) (*agent.Decision, error)) error {
	found, ok := r.waiting.LoadAndDelete(id)
	if !ok {
		return nil
	}
	w := found.(*wait)
	job.Defer(store.All(), func() { w.asked <- job.ID })
	decision, err := decide(w.ctx, w.request)
	if err == nil && decision != nil && !decision.Unanswered {
		w.decision <- decision
	}
	return err
}
