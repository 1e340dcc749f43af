package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	"bridge/host/agent"
	"bridge/host/chat/inbox"
	"bridge/host/chat/questions"
	"bridge/host/store"
)

// RequestEvent is posted for each request that a run leaves to the owner.
const RequestEvent = "request"

// Asking is the data of RequestEvent.
type Asking struct {
	ID   string `json:"id" doc:"What agent.decide takes."`
	Run  Info   `json:"run" doc:"The run that asks."`
	Dir  string `json:"dir,omitempty" doc:"Its folder, unless that is the workspace."`
	Name string `json:"name,omitempty" doc:"The name of the user that it is for, unless that is the owner."`
}

// answered is a request with the decision on it.
type answered struct {
	Request  agent.Request  `json:"request"`
	Decision agent.Decision `json:"decision"`
}

func (a *answered) prompt(goOn string) string { return goOn + "\n" + string(store.Encode(a)) }

func requestKey(run, request string) string { return fmt.Sprint("request ", run, " ", request) }

// decide answers a request of the run's agent.
func (u *run) decide(ctx context.Context, request agent.Request) (decision agent.Decision) {
	defer func() {
		u.remember(request, decision)
		u.noteReach(request, decision)
		if request.Kind == "plan" && decision.Allow && u.Site == nil {
			u.edit(u.talk, func() { u.talk.Planning, u.approved = false, true })
		}
	}()
	if a := u.answered; a != nil && a.Request.Same(request) {
		u.answered = nil // the owner's tap is good for one use
		return a.Decision
	}
	if u.OnRequest != nil {
		return u.OnRequest(ctx, request)
	} else if !u.Ask {
		return agent.Decision{Allow: request.Unasked}
	}
	decision, _ = u.ask(ctx, requestKey(u.key, cmp.Or(request.ID, rand.Text())), request)
	return decision
}

// ask calls put for a request that holds up the turn, and tells OnEvent when that wait begins and ends.
func (u *run) ask(ctx context.Context, key string, request agent.Request) (decision agent.Decision, decided bool) {
	if u.Site == nil && !request.Unasked {
		u.OnEvent(agent.Event{Kind: "asking"})
		u.t.job.Yield()
		defer u.OnEvent(agent.Event{Kind: "answered"})
	}
	return u.put(ctx, key, request)
}

// put gives a request to the scripts, and so to the owner. It reports whether anyone decided it.
func (u *run) put(ctx context.Context, key string, request agent.Request) (decision agent.Decision, decided bool) {
	job := u.t.job
	u.mu.Lock() // after a restart it may still be waiting to start
	asking := Asking{ID: key, Run: u.t.Info}
	u.t.Asks = !request.Unasked
	u.mu.Unlock()
	defer u.locked(func() { u.t.Asks = false })
	if u.Dir != u.Workspace {
		asking.Dir = u.Dir
	}
	if !job.ByOwner() {
		if asking.Name = fmt.Sprint(job.Sender()); job.Message != nil {
			asking.Name = job.Message.From.Name
		}
	}
	event := inbox.Event{Name: RequestEvent, From: u.t.From, Place: u.t.Place, Data: asking}
	err := u.Questions.Ask(ctx, key, event, request, &decision)
	if job.Interrupted() {
		<-ctx.Done() // or the agent would take the shutdown for a denial
	}
	return decision, err == nil && !decision.Unanswered
}

// openRequest returns the key of the request that a run was waiting on when an earlier process ended, or "".
func (r *Runs) openRequest(run string) string {
	keys := r.Questions.Find(func(q questions.Question) bool { return strings.HasPrefix(q.Key, requestKey(run, "")) })
	return append(keys, "")[0]
}

// askAgain goes on waiting for that request's answer, and reports whether one came. The turn then goes on from it.
func (u *run) askAgain() bool {
	a := &answered{}
	if json.Unmarshal(u.Questions.Get(u.past.asking).About, &a.Request) != nil {
		return false
	}
	var decided bool
	if a.Decision, decided = u.ask(u.t.ctx, u.past.asking, a.Request); decided && a.Request.Early() && u.t.computer == "" {
		u.remember(a.Request, a.Decision) // the turn has yet to begin
	} else if decided {
		u.answered = a
	}
	return decided
}
