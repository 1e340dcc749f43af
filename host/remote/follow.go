package remote

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/builds"
	"bridge/host/agent/runs"
	"bridge/host/remote/link"
	"bridge/host/sys/backoff"
	"bridge/host/sys/fault"
	"bridge/host/sys/wake"
)

// stopPatience is how long a turn that was told to stop may keep its lane.
const stopPatience = 30 * time.Second

// MaxEvents is how many signs of progress are kept for a side that is not looking. Older ones are dropped.
const MaxEvents = 50

// following is the hub's side of an errand. The run's own goroutine passes on what is new, and may be held up by a
// question for hours. Another keeps the errand attached meanwhile, through any number of connections.
type following struct {
	*Hub
	errand *errand
	order  Errand
	in     agent.Input
	wished wake.Signal
	store  func(change func(*errand))

	news     wake.State // guards the rest
	status   Status
	wishes   Wishes
	offline  bool
	asked    string // the id of the request that is being decided
	withdraw context.CancelCauseFunc
}

// follow sends an errand, or takes it up again, and returns its end.
func (h *Hub) follow(ctx context.Context, key string, fresh errand, calls string, order Errand, in agent.Input) builds.End {
	f := &following{Hub: h, order: order, in: in, wished: wake.New(), wishes: Wishes{Decisions: map[string]agent.Decision{}}}
	f.store = func(change func(*errand)) { _, _ = h.change(key, fresh, change) } // this daemon acts on it all the same
	var err error
	if f.errand, err = h.change(key, fresh, func(e *errand) {
		e.calls, e.ended, e.End, f.wishes.Stop, f.status.Asking = calls, false, nil, e.Stop, e.Asked
		maps.Copy(f.wishes.Decisions, e.Decisions)
	}); err != nil {
		return builds.End{Run: runs.NotStarted(err)}
	}
	attached, detach := context.WithCancel(h.Life)
	defer detach()
	stopped := make(chan struct{})
	stop := func() {
		if code := fault.Code(fault.Or(agent.CodeStopped, context.Cause(ctx))); h.Life.Err() == nil {
			f.store(func(e *errand) { e.Stop = cmp.Or(e.Stop, code) })
			f.wish(func() { f.wishes.Stop = cmp.Or(f.wishes.Stop, code) })
		}
		close(stopped)
	}
	if ctx.Err() != nil {
		stop() // so that it does not begin
	} else {
		spare := context.AfterFunc(ctx, stop)
		defer func() {
			if !spare() {
				<-stopped
			}
		}()
	}
	go f.attach(attached)
	return f.passOn(ctx)
}

func (f *following) wish(change func()) {
	f.news.Change(change)
	f.wished.Send()
}

// passOn calls the run's callbacks until the errand has ended. A turn that is stopped does not wait for a computer that
// is offline. A build does, since its report tells what it has committed.
func (f *following) passOn(ctx context.Context) builds.End {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	var seen Status
	var stoppedAt time.Time
	for listen, wasOffline := f.in.Listen, false; f.Life.Err() == nil; {
		var s Status
		var offline, stopping bool
		changed := f.news.Look(func() { s, offline, stopping, f.status.Events = f.status, f.offline, f.wishes.Stop != "", nil })
		var l *link.Link
		moved := f.state.Look(func() {
			if c := f.all[f.errand.Computer]; c != nil {
				l, offline = c.link, offline || c.slept || c.link.Silent()
			}
		})
		if s.Session != seen.Session && s.Session != "" {
			f.in.OnSession(s.Session)
		}
		if seen = s; stopping && stoppedAt.IsZero() {
			stoppedAt = time.Now()
		}
		f.show(s.Events)
		switch {
		case s.End != nil:
			if len(f.errand.Decisions)+len(f.errand.Asked) > 0 { // a build that begins again numbers its requests anew
				f.store(func(e *errand) { e.Asked, e.Decisions = nil, nil })
			}
			return *s.End
		case stopping && f.order.Turn != nil && (offline || time.Since(stoppedAt) > stopPatience):
			return builds.End{Run: runs.Result{Code: agent.CodeStopped, Started: true, Detail: runs.Offline}}
		case offline != wasOffline:
			wasOffline = offline
			f.in.OnEvent(agent.Event{Kind: map[bool]string{true: runs.Offline, false: "started"}[offline]})
		}
		tick := ticker.C
		if f.decide(ctx, l); offline {
			tick = nil
		}
		select {
		case <-changed:
		case <-moved:
		case <-f.Life.Done():
		case <-tick:
			f.in.OnTick()
		case <-listen:
			listen = nil
			f.wish(func() { f.wishes.Yield = true })
		}
	}
	return builds.End{Run: runs.Result{Code: agent.CodeStopped}}
}

// show passes on the events that an agent can have, and none of those with which the queue speaks.
func (f *following) show(events []agent.Event) {
	for _, event := range events {
		if event.Kind == "tool" {
			f.state.Look(func() { f.errand.doing = &event })
		}
		if slices.Contains(strings.Fields("text tool tool_done todo retry compact"), event.Kind) {
			f.in.OnEvent(event)
		}
	}
}

// decide has the oldest open request decided, if there is one. What the owner has said meanwhile goes along,
// unless the computer may be away: a message that waits for it can still be cancelled.
func (f *following) decide(ctx context.Context, l *link.Link) {
	open, withdraw := context.WithCancelCause(ctx)
	defer withdraw(nil)
	var next Asked
	f.news.Look(func() {
		if i := slices.IndexFunc(f.status.Asking, f.isOpen); i >= 0 && ctx.Err() == nil && f.wishes.Stop == "" && f.status.End == nil {
			next, f.asked, f.withdraw = f.status.Asking[i], f.status.Asking[i].ID, withdraw
		}
	})
	var decision agent.Decision
	if next.Request.ID = next.ID; next.ID != "" {
		number, _ := strconv.Atoi(next.ID) // a build's own requests have one
		f.state.Look(func() { f.errand.asking = max(number, 1) })
		decision = f.put(ctx, open, next)
		f.state.Look(func() { f.errand.asking = 0 })
	}
	var steering []agent.Message
	if l.Fresh() || next.ID != "" && l.Probe(ctx) {
		steering = f.in.Steering()
	}
	if next.ID != "" || len(steering) > 0 {
		f.wish(func() {
			if f.wishes.Steering, f.asked = append(f.wishes.Steering, steering...), ""; next.ID != "" && ctx.Err() == nil {
				f.wishes.Decisions[next.ID] = decision
			}
		})
	}
}

// put has a request decided. One for the owner is stored, and so is its decision, since the hub may be restarted before
// the computer is back.
func (f *following) put(ctx, open context.Context, a Asked) agent.Decision {
	if a.Request.Unasked {
		return f.in.OnRequest(open, a.Request)
	}
	f.store(func(e *errand) { e.Asked = []Asked{a} })
	decision := f.in.OnRequest(open, a.Request)
	if ctx.Err() == nil && f.Life.Err() == nil {
		var decisions map[string]agent.Decision
		f.news.Look(func() { decisions = maps.Clone(f.wishes.Decisions) })
		decisions[a.ID] = decision
		f.store(func(e *errand) { e.Asked, e.Decisions = nil, decisions })
	}
	return decision
}

func (f *following) isOpen(a Asked) bool {
	_, decided := f.wishes.Decisions[a.ID]
	return !decided && a.ID != "" && len(a.ID) < 100
}

// hear takes in a status. The caller holds f.news.
func (f *following) hear(s Status) {
	s.Events = append(f.status.Events, s.Events...)
	s.Events = s.Events[max(0, len(s.Events)-MaxEvents):]
	// A daemon that has just started may not have found its requests again, so an empty list withdraws none.
	passed := func(id string) bool {
		return len(s.Asking) > 0 && !slices.ContainsFunc(s.Asking, func(a Asked) bool { return a.ID == id })
	}
	maps.DeleteFunc(f.wishes.Decisions, func(id string, _ agent.Decision) bool { return passed(id) })
	if code, withdrawn := s.Withdrawn[f.asked]; f.asked != "" && (withdrawn || s.End != nil || passed(f.asked)) {
		f.withdraw(fault.New(code, "the request was withdrawn"))
	}
	if f.status = s; s.End != nil {
		run := &s.End.Run
		run.Limits = ownLimits(f.errand.Computer, run.Limits)
		if run.Waited, run.Plan = false, ""; min(run.Usage.Input, run.Usage.Output, run.Usage.CacheRead, run.Usage.CacheWrite) < 0 || run.Usage.CostUSD < 0 {
			run.Usage = agent.Usage{} // it must not make room in the budget
		}
	}
}

// attach follows the errand over one connection after another, until it has ended or ctx has.
func (f *following) attach(ctx context.Context) {
	for failures := 0; ; failures++ {
		l, err := f.reach(ctx, f.errand.Computer, blip)
		if fault.Code(err) == link.CodeOffline {
			f.news.Change(func() { f.offline = true })
			l, err = f.reach(ctx, f.errand.Computer, 0)
			f.news.Change(func() { f.offline, failures = false, 0 })
		}
		if err == nil {
			err = f.exchange(ctx, l)
		}
		if err != nil && ctx.Err() == nil && !errors.Is(err, link.ErrLost) {
			f.news.Change(func() { f.hear(Status{End: &builds.End{Run: runs.NotStarted(err)}}) })
		}
		if !errors.Is(err, link.ErrLost) || !backoff.Sleep(ctx, backoff.Delay(failures, time.Second)) {
			return
		}
	}
}

// exchange sends the wishes and takes in each status, for as long as one connection lasts.
func (f *following) exchange(ctx context.Context, l *link.Link) error {
	wishes := func() (w Wishes) {
		f.news.Look(func() { w, w.Decisions = f.wishes, maps.Clone(f.wishes.Decisions) })
		return w
	}
	order := f.order
	order.ID, order.Pause, order.Wishes = f.errand.ID, f.pause(), wishes()
	order.Stale = order.Build != nil && order.Build.MaxWait > 0 && time.Now().Round(0).Sub(f.errand.Since) > order.Build.MaxWait
	s, err := l.Open(FollowMethod, order)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer s.Close()
		defer f.wished.Send() // it may have taken one that the next connection needs
		for sent := error(nil); sent == nil; sent = s.Send(wishes()) {
			select {
			case <-f.wished:
			case <-ctx.Done():
				if w := wishes(); w.Stop != "" {
					_ = s.Send(w) // a computer that wakes up with the order finds this right behind it
				}
				return
			}
		}
	}()
	for {
		var status Status
		if err := s.Receive(&status); err != nil {
			return err
		} else if status.End != nil {
			f.state.Look(func() { f.errand.ended = order.Turn != nil })
		}
		if f.news.Change(func() { f.hear(status) }); status.End != nil {
			return nil
		}
	}
}
