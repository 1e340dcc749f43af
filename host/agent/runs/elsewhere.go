package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/host/agent"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

// A run in another computer's folder is a run on both. The hub's keeps its place in line, its conversation and its
// questions. The other's takes the turn, under that computer's own rules, and keeps the result for the hub to fetch.

// Offline is what a run waits for while its computer cannot be reached.
const Offline = "offline"

// Computers are the owner's other computers, as a hub reaches them.
type Computers interface {
	// Offline reports whether a computer cannot be reached now. Like Begun, it is called with the queue locked.
	Offline(computer string) bool
	// Begun reports whether an earlier daemon has sent a turn for an event, and not had its result.
	Begun(event int64) bool
	// Turn sends an order, or takes up the one with that key, as Site says. calls is the Access.Key of the run.
	Turn(ctx context.Context, key string, event int64, calls string, o Order, in agent.Input) Result
	// Forget ends what is left of the turn with a key, once all that is queued for the database is stored.
	Forget(key string)
	// Heard is Engine.Heard on a computer.
	Heard(ctx context.Context, computer, session, id string) bool
	// Terminals lists those that are open on all of them.
	Terminals() []agent.Terminal
	// TellPaused passes on a change of Runs.Paused, without waiting.
	TellPaused()
}

// Order is a turn as it goes to another computer.
type Order struct {
	Dir                                      string `at:"folder"`
	Profile, Route, Lane, Conversation       string
	Prompt, System, Denial, GoOn, CutOff     string
	Model, Effort, Session                   string
	Choice                                   agent.Choice
	Invoke                                   *agent.Invocation
	Command, Servers, Screen, Trails, Listen bool
	Borrowed, Planning                       bool
	Turns                                    int
	Calls                                    map[string]string
	Shown, Links                             []string
	Granted                                  []agent.Grant
	Warm, Stall, Timeout                     time.Duration
}

// computer names the other computer that the run is on, if any.
func (req Request) computer() string {
	if req.Site != nil {
		return files.Computer(req.Access.Checkout)
	}
	return files.Computer(req.Dir)
}

// locate notes a new ticket's computer. A turn that has gone on there through a restart is running already.
func (r *Runs) locate(t *ticket, req Request) {
	if r.Computers == nil {
		return
	}
	t.computer, t.awaits = req.computer(), req.awaits
	if t.computer != "" && t.job.Resumed && !t.chore && req.Site == nil && r.Computers.Begun(t.Event) {
		t.Started = time.Now()
	}
}

func (r *Runs) isOffline(t *ticket) bool {
	return t.computer != "" && (!t.chore || t.awaits) && r.Computers.Offline(t.computer)
}

// errand names the run's turn for its computer. It is the same after a restart, and no other database has it.
func (u *run) errand() string { return fmt.Sprint(u.key, " ", u.t.job.Seq) }

// turnThere has the run's computer take the turn.
func (u *run) turnThere(state Conversation, in agent.Input) Result {
	o := Order{
		Dir: u.Dir, Profile: u.Profile.Name, Route: u.t.Route, Lane: u.Lane, Conversation: u.Request.Conversation,
		Prompt: in.Text, System: u.System, Denial: u.Denial, GoOn: u.GoOn, CutOff: u.CutOff, Model: u.Model, Effort: u.Effort,
		Session: strings.TrimPrefix(state.Session, u.t.computer+"/"), // as the id of a terminal there starts
		Choice:  u.Choice, Invoke: in.Invoke, Command: in.Command, Servers: in.Servers, Screen: in.Screen, Trails: !in.Linger, Listen: u.Listen,
		Borrowed: state.Borrowed, Planning: state.Planning, Turns: state.Turns, Calls: u.Calls, Shown: u.Shown,
		Warm: u.Warm, Stall: u.Stall, Timeout: u.Timeout,
	}
	o.Granted, o.Links = in.Grants.All()
	key := rand.Text()
	folder := filepath.Join(u.Files, key) // its attachments pass through here
	defer func() { _ = os.RemoveAll(folder) }()
	u.attach(Access{Key: key, Allowed: u.Profile, Files: folder}, in.Grants)
	defer u.attach(Access{}, nil)
	defer u.yieldTo(&in)()
	in.OnSession = func(session string) {
		u.t.job.Enter(inbox.Acting)
		u.noteSession(session)
		u.edit(u.talk, func() { u.talk.moveTo(session) })
	}
	in.OnEvent = func(event agent.Event) {
		if u.OnEvent(event); event.Kind == Offline || event.Kind == "started" {
			u.t.job.Yield() // so that what the scripts say of it goes out now
		}
	}
	result := u.Computers.Turn(u.t.ctx, u.errand(), u.t.Event, key, o, in)
	u.locked(func() { u.talk.Lost = u.talk.Lost || result.Reset })
	return result
}

// Await lets a job wait for a computer as a row and a ticket, as Queue does for a run. It returns Offline if the job
// now waits, "" if the computer can be reached, and otherwise the code with which the wait was ended.
func (r *Runs) Await(job *inbox.Job, dir, lane string, data []byte) string {
	t := r.enter(job, Request{Dir: dir, Lane: cmp.Or(lane, fmt.Sprint(Offline, " ", job.ID)), chore: true, awaits: true})
	if reason := r.park(t, data); reason != "" {
		return reason
	}
	defer r.remove(func(other *ticket) bool { return other == t })
	if t.ctx.Err() != nil {
		return t.code()
	}
	return ""
}

// Cancel ends an event's wait for a computer, or its turn there. It reports false if there is none, or if its message has
// gone to the turn ahead of it.
func (r *Runs) Cancel(event int64) (ended bool) {
	r.locked(func() {
		ended = r.end(CodeTaken, func(t *ticket) bool { return t.Event == event && t.Build == 0 && t.joined == nil }) > 0
	})
	return ended
}

// EndOn ends the turns on a computer, with code as their result's.
func (r *Runs) EndOn(computer, code string) {
	r.locked(func() {
		r.end(code, func(t *ticket) bool { return t.computer == computer && t.Build == 0 && !t.awaits })
	})
}

// Carry takes a hub's turn on this computer. With the same job it returns the same result, or goes on after a crash as
// any run does. Its requests become RequestEvent, and of in it uses OnEvent, OnSession, Steering and Listen.
func (r *Runs) Carry(ctx context.Context, job *inbox.Job, o Order, in agent.Input) Result {
	dir := files.RealPath(o.Dir)
	if !slices.Equal(r.Granted(dir), o.Granted) { // the hub lists and revokes them
		if err := r.DB.Do(grants.Set(dir, o.Granted)); err != nil {
			return NotStarted(err)
		}
	}
	job.Route, job.Resumed, job.Message = o.Route, true, &chat.Message{}
	for _, link := range o.Links {
		job.Message.URLs = append(job.Message.URLs, chat.URL{URL: link})
	}
	_, finish := r.Begin(job, Request{
		Dir: dir, Profile: agent.Profiles[o.Profile], Lane: o.Lane, Conversation: o.Conversation, Ask: true,
		Prompt: o.Prompt, System: o.System, Denial: o.Denial, GoOn: o.GoOn, CutOff: o.CutOff, Model: o.Model, Effort: o.Effort,
		Choice: o.Choice, Invoke: o.Invoke, Command: o.Command, Servers: o.Servers, Screen: o.Screen, Trails: o.Trails, Listen: o.Listen,
		Calls: o.Calls, Shown: o.Shown, Warm: o.Warm, Stall: o.Stall, Timeout: o.Timeout, OnEvent: in.OnEvent, hub: &hub{o, in},
	})
	stop := func() { r.End(fault.Code(context.Cause(ctx)), func(run Info) bool { return run.Event == job.ID }) }
	defer context.AfterFunc(ctx, stop)()
	if ctx.Err() != nil {
		stop()
	}
	return finish()
}

// hub is what a run that Carry began has of its hub.
type hub struct {
	Order
	in agent.Input
}

// followHub makes the conversation what the hub has it as.
func (u *run) followHub() {
	u.edit(u.talk, func() {
		if u.talk.Session != u.hub.Session {
			u.talk.Note = ""
			u.talk.grants.Clear()
		}
		u.talk.Session, u.talk.Borrowed, u.talk.Planning, u.talk.Turns = u.hub.Session, u.hub.Borrowed, u.hub.Planning, u.hub.Turns
	})
}

// Lodge lists a hub's build as a run that is going, so that its agent's calls are served, until leave is called.
func (r *Runs) Lodge(job *inbox.Job, access Access) (leave func()) {
	u := &run{Runs: r, Request: Request{Lane: access.Dir, Profile: access.Allowed, Started: time.Now(), Ask: true, chore: true}}
	u.t = r.enter(job, u.Request)
	u.attach(access, nil)
	return func() { r.remove(func(t *ticket) bool { return t == u.t }) }
}
