package member

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"bridge/host/agent"
	"bridge/host/agent/builds"
	"bridge/host/agent/runs"
	"bridge/host/chat/inbox"
	"bridge/host/remote"
	"bridge/host/remote/link"
	"bridge/host/store"
	"bridge/host/sys/fault"
)

// errand is a turn or a build while it is going, whether or not a hub is attached. Afterwards its end is in the run's
// record or the build's folder, where the same order finds it again. It is guarded by Member.state.
type errand struct {
	ctx     context.Context
	stop    context.CancelCauseFunc
	yield   func()
	status  remote.Status
	version int // of the status
	wishes  remote.Wishes
	steered map[string]bool // the messages that its agent has had
}

// Resume follows the builds that an earlier daemon left, so that their calls are served. Turns wait for the hub.
func (m *Member) Resume() {
	for id, order := range m.Builds.Orders() {
		m.begin(remote.Errand{ID: id, Build: &order})
	}
}

// follow tells the hub how an errand stands, until that has ended or the hub has gone.
func (m *Member) follow(ctx context.Context, s *link.Stream) (any, error) {
	var order remote.Errand
	if err := s.Receive(&order); err != nil {
		return nil, err
	} else if (order.Turn == nil) == (order.Build == nil) {
		return nil, errors.New("an errand is either a turn or a build")
	}
	_ = m.pause(order.Pause) // or else the run waits, which the hub can stop
	e := m.begin(order)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for wishes := (remote.Wishes{}); s.Receive(&wishes) == nil; wishes = (remote.Wishes{}) {
			m.state.Change(func() { e.hear(wishes) })
		}
	}()
	for seen := -1; ; {
		var status remote.Status
		if !m.state.Until(ctx, func() bool {
			if e.version == seen || ctx.Err() != nil {
				return false
			}
			seen, status, e.status.Events = e.version, e.status, nil
			status.Asking, status.Withdrawn = slices.Clone(status.Asking), maps.Clone(status.Withdrawn)
			return true
		}) {
			return nil, link.ErrLost
		} else if status.End != nil {
			return status, nil
		} else if err := s.Send(status); err != nil {
			return nil, err
		}
	}
}

func (e *errand) hear(w remote.Wishes) {
	if e.wishes = w; w.Stop != "" {
		e.stop(fault.New(w.Stop, "the hub has ended the run"))
	} else if w.Yield {
		e.yield()
	}
}

func (m *Member) update(e *errand, change func()) {
	m.state.Change(func() {
		change()
		e.version++
	})
}

// begin returns the errand of an order, which it starts unless that is going.
func (m *Member) begin(order remote.Errand) (e *errand) {
	m.state.Change(func() {
		if e = m.errands[order.ID]; e == nil {
			e = &errand{status: remote.Status{Withdrawn: map[string]string{}}, steered: map[string]bool{}}
			e.ctx, e.stop = context.WithCancelCause(context.WithoutCancel(m.Life)) // a shutdown is no stop
			wanted, yield := context.WithCancel(context.Background())
			m.errands[order.ID], e.yield = e, yield
			job, end := m.standin(order.ID)
			in := m.input(e, wanted.Done())
			carry := func() builds.End { return builds.End{Run: m.runs.Carry(e.ctx, job, *order.Turn, in)} }
			if order.Build != nil {
				carry = m.build(e, job, order, in)
			}
			m.tasks.Go(func() {
				ended := carry()
				end()
				m.finish(order, e, ended)
			})
		}
		e.hear(order.Wishes)
	})
	return e
}

func (m *Member) finish(order remote.Errand, e *errand, end builds.End) {
	var sending <-chan struct{}
	m.state.Look(func() { sending = m.sending })
	select { // the hub takes a run's files only until it has heard of its end
	case <-sending:
	case <-e.ctx.Done():
	case <-m.Life.Done():
	}
	if m.Life.Err() != nil {
		return // the next daemon tells how it went
	} else if order.Turn != nil {
		m.update(e, func() { e.status.End = &end })
		_ = m.runs.DB.CatchUp() // its record must be there before the same order comes again
	}
	m.update(e, func() {
		e.status.End = &end
		delete(m.errands, order.ID)
	})
}

// build completes a build's order with what is this computer's own, and returns the work of following it.
func (m *Member) build(e *errand, job *inbox.Job, order remote.Errand, in agent.Input) func() builds.End {
	o, earlier := *order.Build, m.Builds.Orders()[order.ID]
	o.RunKey, o.Files = cmp.Or(earlier.RunKey, rand.Text()), filepath.Join(m.runs.Media, fmt.Sprint("build-", order.ID))
	o.Tools = m.runs.Host.Tools(agent.Build, o.Calls)
	o.Sandbox, _ = m.runs.Host.Sandbox() // without one, commands ask
	leave := m.runs.Lodge(job, runs.Access{
		Key: o.RunKey, Allowed: agent.Build, Dir: o.Worktree.Dir, Checkout: o.Worktree.Repo, Files: o.Files, Sandboxed: o.Sandbox != nil,
	})
	return func() builds.End {
		defer leave()
		if code := map[bool]string{true: builds.CodeStale}[order.Stale]; earlier.RunKey == "" && cmp.Or(order.Stop, code) != "" {
			return builds.End{Run: runs.Result{Code: cmp.Or(order.Stop, code)}}
		}
		return m.Builds.Turn(e.ctx, order.ID, o, in)
	}
}

// input has an agent's turn go into an errand's status, and follow its wishes.
func (m *Member) input(e *errand, listen <-chan struct{}) agent.Input {
	return agent.Input{
		Listen: listen, OnTick: func() {},
		OnSession: func(session string) { m.update(e, func() { e.status.Session = session }) },
		OnRequest: func(ctx context.Context, r agent.Request) agent.Decision { return m.ask(ctx, e, r.ID, r) },
		OnEvent: func(event agent.Event) {
			if event.Kind != "tick" && len(store.Encode(event)) < link.MaxFrame/remote.MaxEvents/2 {
				m.update(e, func() { e.note(event) })
			}
		},
		Steering: func() (fresh []agent.Message) {
			m.state.Look(func() {
				for _, message := range e.wishes.Steering {
					if !e.steered[message.ID] {
						e.steered[message.ID], fresh = true, append(fresh, message)
					}
				}
			})
			return fresh
		},
	}
}

// note keeps an event for the hub. Each text holds the one before it.
func (e *errand) note(event agent.Event) {
	events := e.status.Events
	if last := len(events) - 1; last >= 0 && event.Kind == "text" && events[last].Kind == "text" {
		events = events[:last]
	}
	e.status.Events = append(events[max(0, len(events)+1-remote.MaxEvents):], event)
}

// ask waits for the hub's decision on a request. Nothing on this computer can make one.
func (m *Member) ask(ctx context.Context, e *errand, id string, r agent.Request) (decision agent.Decision) {
	if len(store.Encode(r)) > link.MaxFrame/4 {
		return agent.Decision{Message: fmt.Sprintf("The request is over %d MB, which is too much to put to the owner.", link.MaxFrame/4>>20)}
	}
	m.update(e, func() { e.status.Asking = append(e.status.Asking, remote.Asked{ID: id, Request: r}) })
	decided := m.state.Until(ctx, func() (decided bool) {
		decision, decided = e.wishes.Decisions[id]
		return decided
	})
	if m.Life.Err() == nil {
		m.update(e, func() {
			if e.status.Asking = slices.DeleteFunc(e.status.Asking, func(a remote.Asked) bool { return a.ID == id }); !decided {
				e.status.Withdrawn[id] = fault.Code(context.Cause(ctx))
			}
		})
	}
	return decision
}

// forget stops an errand, and removes what is left of it.
func (m *Member) forget(ctx context.Context, id int64) error {
	if !m.state.Until(ctx, func() bool {
		if e := m.errands[id]; e != nil {
			e.hear(remote.Wishes{Stop: agent.CodeStopped})
		}
		return m.errands[id] == nil
	}) {
		return ctx.Err()
	}
	m.Builds.Forget(id)
	return nil
}
