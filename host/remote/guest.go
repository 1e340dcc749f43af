package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"bridge/host/agent"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/content/capture"
	"bridge/host/remote/link"
	"bridge/host/sessions"
	"bridge/host/store"
	"bridge/host/sys/fault"
)

// guest serves all that one computer can call on the hub. Each name and id that comes from there gets the computer's
// name in front, so it can reach nothing but its own. Nothing here answers a question, or chooses a chat.
type guest struct {
	*Hub
	name string
}

func (g guest) handlers() map[string]link.Handler {
	return map[string]link.Handler{
		CallMethod:            stored(g.call),
		TurnMethod:            stored(link.Handle(g.turn)),
		sessions.NotifyMethod: stored(link.Handle(g.notify)),
		sessions.ReplyMethod:  stored(link.Handle(g.reply)),
		sessions.WaitMethod:   link.Handle(g.wait),
		sessions.TakenMethod:  stored(link.Handle(g.taken)),
		sessions.PromptMethod: link.Handle(g.prompt),
	}
}

func (g guest) own(name string) string { return g.name + "/" + name }

func (g guest) caller(c sessions.Caller) sessions.Caller {
	if c.Name == "" {
		return sessions.Caller{Computer: g.name} // it speaks as the computer, and as none of its sessions
	}
	return sessions.Caller{Name: g.own(fmt.Sprintf("%.200s", c.Name)), Dir: c.Dir, Computer: g.name}
}

// stored is a handler whose caller keeps what the hub's database cannot take just now.
func stored(handler link.Handler) link.Handler {
	return func(ctx context.Context, s *link.Stream) (any, error) {
		result, err := handler(ctx, s)
		if store.Failed(err) {
			err = fault.New(link.CodeLater, "%v", err)
		}
		return result, err
	}
}

// call serves an agent of one of the errands that the hub is following on this computer.
func (g guest) call(ctx context.Context, s *link.Stream) (any, error) {
	var call Call
	if err := s.Receive(&call); err != nil {
		return nil, err
	}
	var key string
	known := false
	g.state.Look(func() {
		for _, e := range g.errands {
			if e.Computer == g.name && e.ID == call.Errand {
				key, known = e.calls, true
			}
		}
	})
	active := g.services.Runs.ByKey(key)
	if active == nil && known {
		return nil, fault.New(CodeNotYet, "the hub has yet to take up this run again")
	} else if active == nil && call.Name == "send" {
		return link.Handle(g.sendLate)(ctx, s)
	} else if active == nil {
		return nil, errors.New("the hub has no such run in progress")
	}
	// Its folder here holds only the files that come with the call. Whatever its profile, it has a project's calls at
	// most. The hub has seen no command of its, so any other is asked about as from a sandbox.
	run := *active
	run.Dir, run.Checkout, run.Sandboxed = s.Dir, "", true
	run.Allowed = agent.Profile{Asks: run.Allowed.Asks, Calls: agent.Project.Calls}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return g.services.Serve(ctx, &run, call.Name, func(args any) error {
		err := cmp.Or(s.Receive(args), os.MkdirAll(run.Files, 0o700))
		context.AfterFunc(s.UntilHungUp(ctx), cancel)
		return err
	})
}

// sendLate makes a notice of what a run has sent, and the hub hears of only after it has stopped that run.
func (g guest) sendLate(ctx context.Context, r capture.SendRequest) (any, error) {
	if sent, err := inbox.First(g.DB, inbox.ByKey(r.Key())); err != nil || sent.ID != 0 && sent.Error == "" {
		return nil, err // only the receipt was lost
	}
	notice := sessions.Notice{File: r.Path, Text: cmp.Or(r.Say, r.Caption), Voice: r.Say != ""}
	_, err := g.notify(ctx, sessions.NotifyRequest{ID: r.ID, Notice: notice})
	return nil, err
}

func (g guest) notify(_ context.Context, r sessions.NotifyRequest) (string, error) {
	r.ID, r.Caller = g.own(r.ID), g.caller(r.Caller)
	return g.services.Sessions.Notify(g.Life, nil, r) // its file must last until the scripts have it
}

// reply answers none of the messages that were taken at the hub's keyboard.
func (g guest) reply(ctx context.Context, r sessions.ReplyRequest) (string, error) {
	if r.Fallback == nil {
		return g.notify(ctx, sessions.NotifyRequest{ID: r.ID, Notice: sessions.Notice{Text: r.Text, Markdown: true}})
	} else if !strings.HasPrefix(r.Fallback.Session, g.own("")) {
		r.Fallback.Session = g.own("keyboard")
	}
	return g.services.Sessions.Reply(ctx, sessions.ReplyRequest{ID: g.own(r.ID), Replied: sessions.Replied{Text: r.Text, Fallback: r.Fallback}})
}

func (g guest) wait(ctx context.Context, w Wait) (r Replied, err error) {
	r.Reply, err = g.services.Sessions.Wait(ctx, sessions.WaitRequest{
		ID: g.own(w.ID), Caller: g.caller(w.Caller), Deadline: time.Now().Add(w.Left), Question: w.Question,
	})
	if r.Reply == nil {
		return r, err
	}
	r.Reply.Place = chat.Place{}
	dir := sessions.Attachments(g.Settings.Paths, cmp.Or(r.Reply.Message, r.Reply.Answer))
	entries, _ := os.ReadDir(dir) // most messages have none
	for _, entry := range entries {
		r.Files = append(r.Files, filepath.Join(dir, entry.Name()))
	}
	r.Named = r.Files
	return r, err
}

func (g guest) taken(_ context.Context, r sessions.Receipt) (any, error) {
	if s := g.services.Sessions.Find(r.Session); s == nil || s.Computer != g.name || !strings.HasPrefix(r.Wait, g.own("")) {
		return nil, errors.New("that is no session of this computer's")
	}
	return nil, g.services.Sessions.Taken(r)
}

func (g guest) prompt(ctx context.Context, p sessions.Prompt) (*agent.Decision, error) {
	return g.services.Prompt(ctx, sessions.Prompt{Prompted: sessions.Prompted{ID: g.own(p.ID), Dir: p.Dir}, Request: p.Request})
}

func (g guest) turn(ctx context.Context, t Turn) (any, error) {
	hub := g.services.Sessions
	if t.Terminal = named(g.name, t.Terminal); !hub.Away(ctx) {
		return nil, nil
	}
	_, err := hub.Inbox.Deliver(ctx, inbox.Event{Name: sessions.TurnEvent, From: inbox.Owner, Key: sessions.TurnEvent + g.own(t.ID), Data: t.Turned})
	return nil, err
}
