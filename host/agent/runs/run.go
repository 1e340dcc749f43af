package runs

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/snapshot"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/store"
	"bridge/host/sys/backoff"
	"bridge/host/sys/fault"
)

// run is a request on its way to a result.
type run struct {
	*Runs
	Request
	t    *ticket
	key  string // the same when its job is handled again
	past past
	id   int64 // of its record
	talk *conversation
	cut  cutOff

	answered *answered // a request that was decided after the restart that cut it off
	diverted bool      // another engine stands in for its own
	approved bool      // the owner has approved its plan
	reply    string    // the answer that one of its calls gave
	edits    *snapshot.Recording

	earlierTalk []chat.Content // see Active.Earlier
}

// Run waits for the lane, takes one turn and returns how it went. It yields the job's turn in its chat.
func (r *Runs) Run(job *inbox.Job, req Request) Result {
	_, finish := r.Begin(job, req)
	return finish()
}

// Begin is Run in two steps. It takes the run's place in line and says what it waits for; finish does the rest.
func (r *Runs) Begin(job *inbox.Job, req Request) (reason string, finish func() Result) {
	u := &run{Runs: r, Request: req.withDefaults(), key: job.RowKey("run")}
	if job.Resumed {
		u.past = r.earlier(job.ID, u.key)
		u.chore = u.past.settled // which keeps its result behind the earlier messages of its lane
		if u.cut = u.past.cut; u.past.held {
			u.Started = time.Time{}
		}
	}
	if u.t = r.enter(job, u.Request); u.Site != nil {
		u.attach(u.Access, nil) // its agent may be running already
	}
	tell := u.OnEvent
	u.OnEvent = func(event agent.Event) {
		u.noteStep(event)
		tell(event)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return u.t.reason, u.finish
}

func (u *run) finish() (result Result) {
	t, job := u.t, u.t.job
	defer func() {
		if result.Engine = cmp.Or(result.Engine, u.engineOf(u.Request)); !u.Listen {
			job.Outcome = result.Code
		}
	}()
	defer job.Shelter()()
	defer u.leave(t)
	if t.computer != "" && u.Site == nil {
		defer u.Computers.Forget(u.errand())
	}
	refusal := u.confine(job, &u.Request)
	if refusal == nil && u.past.asking != "" && !u.askAgain() {
		u.past = past{settled: true, result: Result{Code: CodeInterrupted, Started: true}, session: u.past.session}
	}
	u.wait(t, u.tellReason)
	u.divert() // before it enters the conversation, which the stand-in may have
	switch {
	case u.past.settled && (u.chore || t.ctx.Err() == nil):
		if u.hub != nil && u.past.session != "" {
			u.hub.in.OnSession(u.past.session) // it may not have heard before the crash
		}
		return u.withEarlierChanges(u.past.result)
	case refusal != nil:
		return NotStarted(refusal)
	case t.ctx.Err() == nil && u.Started.IsZero() && u.enterConversation():
		return Result{Code: CodeSteered}
	case t.ctx.Err() == nil && u.OnStart != nil && u.Started.IsZero():
		if refusal := u.OnStart(t.ctx, t.waited); refusal != "" && t.ctx.Err() == nil {
			return Result{Code: CodeRefused, Detail: refusal, Waited: t.waited}
		}
	}
	for {
		phase := map[bool]inbox.Phase{false: inbox.Begun, true: inbox.Acting}[u.cut.worked]
		if t.ctx.Err() != nil && u.Started.IsZero() || !job.Enter(phase) {
			started := u.past.result.Started || u.answered != nil || u.cut.worked
			return u.withEarlierChanges(Result{Code: t.code(), Waited: t.waited, Started: started})
		}
		if u.OnWaited != nil && t.waited && u.Started.IsZero() && !u.diverted {
			u.OnWaited(t.ctx, &u.Model, &u.Effort)
		}
		u.divert()
		result := u.work()
		if !u.backInLine(result) {
			if result.Started && !job.Interrupted() {
				job.AfterFlush(func() { u.Finished(t.Info, result) }) // the answer goes first
			}
			return result
		}
		u.wait(t, u.tellReason)
	}
}

func (u *run) tellReason(reason string) { u.OnEvent(agent.Event{Kind: reason}) }

// work takes the run's turn, and records it.
func (u *run) work() Result {
	t, job := u.t, u.t.job
	defer u.Host.Awake()()
	u.OnEvent(agent.Event{Kind: "started"})
	if u.Timeout > 0 && t.computer == "" { // another computer keeps the time itself, and may sleep meanwhile
		defer backoff.AfterFunc(u.Timeout, func() { t.cancel(fault.New(CodeTimeout, "the run took too long")) }).Stop()
	}
	result := u.converse()
	if u.Site != nil && job.Interrupted() {
		return result // it goes on, and the next daemon records it
	}
	result.Waited, result.Detail, result.Engine = t.waited, u.Redact(result.Detail), u.engineOf(u.Request)
	if result.Seconds == 0 {
		result.Seconds = time.Since(t.Started).Seconds()
	}
	if result.Code == agent.CodeStopped && t.ctx.Err() != nil {
		result.Code = t.code()
	}
	result.Started = result.Started && (!u.Listen || result.Usage != agent.Usage{})
	if u.record(&result); result.Started {
		u.Measured(t.Info, result)
	}
	return result
}

// enterConversation finds the conversation that the turn goes on from, and reports whether that has had its message already.
func (u *run) enterConversation() (steered bool) {
	if u.talk != nil {
		return false
	}
	for _, limit := range []*time.Duration{&u.Request.Resume.Idle, &u.Request.Resume.Age} {
		if *limit > 0 {
			*limit += max(time.Since(u.t.asked()), 0) // a conversation does not end because its next message had to wait
		}
	}
	u.talk = u.conversationFor(u.t.job, u.Request)
	switch {
	case u.answered != nil:
		u.edit(u.talk, func() { u.talk.moveTo(u.past.session) })
	case u.cut.session != "" && u.Request.Conversation == "":
		u.edit(u.talk, func() { u.talk.moveTo(u.cut.session) })
	case u.hub != nil && !u.Listen:
		u.followHub()
	case u.Session != nil:
		session := u.Session()
		u.edit(u.talk, func() { u.talk.Session, u.talk.Turns = session, 1 })
	}
	return u.steered()
}

// converse takes the turn in the request's conversation, starting a new one if the old cannot be resumed.
func (u *run) converse() Result {
	u.enterConversation()
	u.open()
	if err := u.beginChanges(); err != nil {
		return NotStarted(err)
	}
	result := u.turn()
	if result.Code == agent.CodeStaleResume {
		u.answered = nil // what it was about has gone with the session
		u.forget(u.talk)
		result = u.turn()
	}
	u.advance(u.talk, &result, u.Listen || u.Servers)
	u.endChanges(&result)
	if state, _ := u.talk.snapshot(u.Runs); state.Planning {
		result.Plan = "open"
	} else if u.approved {
		result.Plan = "approved"
	}
	return result
}

// input is what the agent gets for a turn that goes on from state. tells says that it includes the conversation's note.
func (u *run) input(state Conversation) (in agent.Input, tells bool) {
	in = agent.Input{
		Text: u.Prompt, Command: u.Command, Denial: u.Denial, Grants: &u.talk.grants, Stall: u.Stall,
		Plan: state.Planning, Screen: u.Screen || u.OnRequest != nil, Steering: u.steering, Linger: u.lingers(),
		OnSession: u.noteSession, OnEvent: u.OnEvent, OnRequest: u.decide, OnTick: func() { u.edits.Alive(); u.OnEvent(agent.Event{Kind: "tick"}) },
		Invoke: u.Invoke, Servers: u.Servers,
	}
	if u.edits != nil {
		in.OnTool = func(id string, runs bool) { u.edits.Tool(context.WithoutCancel(u.t.ctx), id, runs) }
	}
	if u.answered != nil {
		in.Text, in.Command, in.Invoke = u.answered.prompt(u.GoOn), false, nil
	} else if u.cut.worked && u.cut.session == state.Session && u.CutOff != "" && !u.Command {
		in.Text, in.Invoke = u.CutOff, nil
	}
	if tells = state.Note != "" && !in.Command && !u.Listen && !u.Servers; tells {
		in.Text += "\n" + state.Note
	}
	if u.earlierTalk = nil; state.Left != "" && !in.Command {
		in.Text, u.earlierTalk = in.Text+"\n"+u.HandOver, u.handOver(state.Left)
	}
	if u.t.job.ByOwner() {
		in.Grants.Begin(u.Granted(u.project()))
		in.Grants.AddLinks(ownersLinks(u.t.job)...)
	}
	return in, tells
}

// turn has the agent take one turn: at the run's Site, on its computer, or else in a process of the pool.
func (u *run) turn() Result {
	state, files := u.talk.snapshot(u.Runs)
	in, tells := u.input(state)
	if u.Site != nil {
		if u.t.computer == "" {
			u.pool.reserve()
			defer u.pool.release()
		}
		return u.Site.Turn(u.t.ctx, state.Session, in)
	} else if u.t.computer != "" {
		return u.turnThere(state, in)
	}
	w, err := u.pool.take(u.Request, state, files)
	if err != nil {
		return NotStarted(err)
	}
	if session := w.session.ID(); session != state.Session {
		u.noteSession(session)
	}
	u.useFiles(u.talk, w.files)
	active := u.attach(Access{Key: w.key, Allowed: u.Profile, Dir: u.Dir, Files: w.files, Sandboxed: w.sandbox != nil}, in.Grants)
	defer u.attach(Access{}, nil)
	defer u.yieldTo(&in)()
	noteTool := sync.OnceFunc(func() { u.noteTool(w.session.ID()) })
	in.OnEvent = func(event agent.Event) {
		if event.Kind == "tool" {
			noteTool()
		}
		u.OnEvent(event)
	}
	in.OnRequest = func(ctx context.Context, request agent.Request) agent.Decision {
		if !request.Early() {
			noteTool()
		}
		return u.decide(ctx, request)
	}
	stop := u.Host.Prepare(active)
	turn := w.session.Turn(u.t.ctx, in)
	stop()
	u.locked(func() {
		u.t.answered = turn.Code == "" && !turn.Unheard && u.cut == cutOff{}
		turn.Text = cmp.Or(u.reply, turn.Text)
	})
	if tells && turn.Code == "" {
		u.edit(u.talk, func() { u.talk.Note = "" })
	}
	u.pool.put(w, u.Request, turn)
	return ResultOf(turn)
}

// yieldTo has a turn that only listens end when another run wants its lane.
func (u *run) yieldTo(in *agent.Input) (done func()) {
	if !u.Listen {
		return func() {}
	}
	wanted, yield := context.WithCancel(context.Background())
	if in.Listen = wanted.Done(); u.hub != nil {
		in.Listen = u.hub.in.Listen
	}
	u.locked(func() { u.t.yield = yield; u.schedule() })
	return yield
}

// lingers reports whether the turn must wait for background work, because no later run will listen for it. A run
// with Trails is followed by a listener of its own, so the listeners that wait in its lane are ended.
func (u *run) lingers() (lingers bool) {
	listens := func(t *ticket) bool { return t.Listens && t.Lane == u.Lane && !t.running() }
	u.locked(func() {
		if u.Trails && u.Request.Conversation != "" {
			u.end(CodeTaken, listens)
		} else {
			lingers = !slices.ContainsFunc(u.tickets, listens)
		}
	})
	return lingers
}

// noteTool stores that the run uses a tool: it must then not be repeated silently, and must be there to continue.
// The agent gets leave to use the tool only after this returns.
func (u *run) noteTool(session string) {
	u.t.job.Enter(inbox.Acting)
	u.edit(u.talk, func() { u.talk.moveTo(session) })
	if u.hub != nil {
		u.hub.in.OnSession(session)
	}
	if err := u.DB.Do(store.Exec("UPDATE runs SET used_tool = 1 WHERE id = ?", u.id)); err != nil {
		u.t.cancel(fault.Or(agent.CodeFailed, err))
		u.Log.Error("cannot record that a run uses a tool, so it ends", "error", err)
	}
}

func (r *Runs) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}
