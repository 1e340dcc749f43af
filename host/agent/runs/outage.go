package runs

import (
	"maps"
	"path"
	"slices"
	"time"

	"bridge/host/agent"
	"bridge/host/chat/inbox"
	"bridge/host/store"
)

const (
	// OutageEvent is posted once for each Outage, with that as its data.
	OutageEvent = "outage"
	// Held is what a run waits for during an Outage.
	Held = "held"

	outages store.Space = "outage"
	// clockCheck bounds the wait for a reset, since Go's timers stand still while the computer sleeps.
	clockCheck = 30 * time.Second
)

// Outage is a spent usage limit or an expired login. It holds all runs of its engine until the owner lets them go on.
type Outage struct {
	Engine    string        `json:"engine" doc:"The engine's name. On another computer it starts with that one's, as in laptop/claude."`
	Code      string        `json:"code" enum:"usage_limit,login" doc:"What is wrong."`
	Detail    string        `json:"detail,omitempty" doc:"The agent's own words."`
	Since     time.Time     `json:"since" doc:"When a run first met it."`
	ResetsAt  time.Time     `json:"resets_at,omitempty,omitzero" doc:"When the limit resets, if that is known."`
	Continues bool          `json:"continues,omitempty" doc:"What waits goes on at the reset."`
	Instead   *agent.Choice `json:"instead,omitempty" doc:"The engine that takes its runs until the reset."`
}

type outage struct {
	Outage
	Seq int64 // of the latest event that had a run when the engine last refused
}

// IsOutage reports whether a turn that ended with code shows that no other turn of its engine can work.
func IsOutage(code string) bool { return code == agent.CodeUsageLimit || code == agent.CodeLogin }

// cutOff is where an outage has left a run.
type cutOff struct {
	session string
	worked  bool // the model had begun, so it is told to go on and does not get its prompt again
}

func (c *cutOff) add(session string, used agent.Usage) {
	if session != "" {
		*c = cutOff{session, used != agent.Usage{} || c.worked && session == c.session}
	}
}

// engineOf names the engine that would take a request's turn.
func (r *Runs) engineOf(req Request) string {
	if engine, err := r.Engine.Pick(req.Choice); err == nil {
		return engine.Name()
	}
	return req.Choice.Name
}

// loginOf names what an outage belongs to: an engine, on one computer.
func (r *Runs) loginOf(req Request) string { return path.Join(req.computer(), r.engineOf(req)) }

// asked is when the run's event came, also if that was before a restart.
func (t *ticket) asked() time.Time { return time.UnixMicro(t.job.Seq) }

// holding returns the test of whether an outage holds a run. The caller holds r.mu.
//
// After the reset, new work runs and only what was waiting needs leave. A new message takes along those ahead of it in
// its lane, and where no reset is known it is the way to find out whether the outage is over.
func (r *Runs) holding() func(*ticket) bool {
	now, opened := time.Now(), map[string]bool{}
	for _, t := range r.tickets {
		if o := r.outages[t.engine]; o != nil && t.job.Message != nil && t.job.Seq > o.Seq && !t.asked().Before(o.ResetsAt) {
			opened[t.Lane] = opened[t.Lane] || t.ctx.Err() == nil && !t.chore
		}
	}
	return func(t *ticket) bool {
		o := r.outages[t.engine]
		return o != nil && !o.diverts(now) && !t.chore && !t.Listens && !opened[t.Lane] &&
			(o.ResetsAt.IsZero() || now.Before(o.ResetsAt) || !o.Continues && t.asked().Before(o.ResetsAt))
	}
}

// wakeAtReset has the queue looked at again when the owner's leave takes effect. The caller holds r.mu.
func (r *Runs) wakeAtReset() {
	soonest := time.Duration(0)
	for _, o := range r.outages {
		if left := min(time.Until(o.ResetsAt), clockCheck); o.Continues && left > 0 && (soonest == 0 || left < soonest) {
			soonest = left
		}
	}
	if soonest > 0 {
		r.recheck.Reset(soonest)
	}
}

// backInLine has a run that met an outage wait in its old place, and reports whether it does.
func (u *run) backInLine(result Result) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	t := u.t
	if o := u.outages[t.engine]; o != nil && o.ResetsAt.IsZero() && result.Code == "" && result.Started && t.tries {
		u.setOutage(t.engine, nil)
		u.schedule()
	}
	if !IsOutage(result.Code) || u.Listen || u.Post == nil {
		return false
	}
	u.meet(t, result)
	u.cut.add(result.Session, result.Usage)
	u.Started, u.past.open = time.Time{}, 0
	t.Started, t.waited = time.Time{}, true
	u.schedule()
	return true
}

// meet stores the outage that a run has met, and announces it unless it is known. The caller holds r.mu.
func (r *Runs) meet(t *ticket, result Result) {
	now := time.Now().Round(0)
	o := &outage{Outage: Outage{Engine: t.engine, Code: result.Code, Detail: result.Detail, Since: now}}
	if result.Code == agent.CodeUsageLimit {
		o.ResetsAt = result.ResetsAt
	}
	for _, other := range r.tickets {
		o.Seq = max(o.Seq, other.job.Seq)
	}
	// Our clock may be ahead of the service's. The pauses between further tries grow.
	overdue := !o.ResetsAt.IsZero() && (!o.ResetsAt.After(t.Started) || t.tries && !o.ResetsAt.After(now))
	if overdue {
		o.ResetsAt = now.Add(min(max(now.Sub(o.ResetsAt), time.Minute), time.Hour))
	}
	if old := r.outages[t.engine]; old != nil && old.Code == o.Code && (old.ResetsAt.Equal(o.ResetsAt) || overdue && old.Continues ||
		now.Before(old.ResetsAt) && o.ResetsAt.Sub(old.ResetsAt) < time.Minute) {
		o.Since, o.Continues = old.Since, old.Continues
		o.ResetsAt = slices.MaxFunc([]time.Time{o.ResetsAt, old.ResetsAt}, time.Time.Compare)
		r.setOutage(t.engine, o)
		return
	}
	event := inbox.Event{Name: OutageEvent, From: inbox.Owner, Data: o.Outage, With: outages.Set(t.engine, o)}
	if t.job.ByOwner() {
		event.Place = t.Place
	}
	r.outages[t.engine] = o
	r.Post(event)
}

// setOutage stores an engine's outage, or with nil ends it. The caller holds r.mu.
func (r *Runs) setOutage(engine string, o *outage) {
	if r.outages[engine] = o; o == nil {
		delete(r.outages, engine)
	}
	r.DB.Queue(outages.Set(engine, o), nil)
}

func (o *outage) diverts(now time.Time) bool {
	return o != nil && o.Instead != nil && now.Before(o.ResetsAt)
}

// Divert gives an engine's runs to another, until its limit resets. It reports whether there is such a limit.
// Where no reset is known, the engine is tried again after an hour.
func (r *Runs) Divert(engine string, to agent.Choice) (diverted bool) {
	r.locked(func() {
		o := r.outages[engine]
		if o != nil && o.Code == agent.CodeUsageLimit && o.ResetsAt.IsZero() {
			o.ResetsAt = time.Now().Add(time.Hour).Round(0)
		}
		if o != nil && time.Now().Before(o.ResetsAt) {
			diverted, o.Instead, o.Continues = true, &to, true
			r.setOutage(engine, o)
			r.schedule()
		}
	})
	return diverted
}

// divert has the run take its turn with the engine that stands in for its own. That starts from the prompt.
func (u *run) divert() {
	u.mu.Lock()
	defer u.mu.Unlock()
	if o := u.outages[u.t.engine]; o.diverts(time.Now()) && !u.Listen && u.Started.IsZero() {
		u.Choice, u.Model, u.Effort, u.Invoke, u.cut, u.talk = *o.Instead, "", "", nil, cutOff{}, nil
		if u.t.engine, u.diverted = u.loginOf(u.Request), true; u.OnDivert != nil {
			u.OnDivert(u.Choice)
		}
	}
}

// Continue lets what waits for an engine go on at the reset, or at once if none is to come or atOnce is set.
func (r *Runs) Continue(engine string, atOnce bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	o := r.outages[engine]
	if o == nil || atOnce || o.ResetsAt.IsZero() {
		o = nil
	} else {
		o.Continues = true
	}
	r.setOutage(engine, o)
	r.schedule()
}

// Outages lists those that last, or that still hold a run.
func (r *Runs) Outages() []Outage {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := []Outage{}
	for _, engine := range slices.Sorted(maps.Keys(r.outages)) {
		holds := func(t *ticket) bool { return t.engine == engine && t.reason == Held && t.ctx.Err() == nil }
		if o := r.outages[engine]; o.ResetsAt.IsZero() || time.Now().Before(o.ResetsAt) || slices.ContainsFunc(r.tickets, holds) {
			list = append(list, o.Outage)
		}
	}
	return list
}

func (r *Runs) loadOutages() error {
	r.outages = map[string]*outage{}
	engines, err := outages.Keys(r.DB, "")
	for _, engine := range engines {
		r.outages[engine] = &outage{}
		if _, err := outages.Get(r.DB, engine, r.outages[engine]); err != nil {
			return err
		}
	}
	return err
}
