package remote

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"bridge/host/remote/link"
	"bridge/host/sys/backoff"
	"bridge/host/sys/fault"
	"bridge/host/sys/wake"
)

// A computer cannot reach the hub, so only trying shows that it is back. These are the longest pauses between attempts.
const (
	soonest   = 10 * time.Second // something waits, and the owner has written within attentive
	unhurried = time.Minute      // something waits
	seldom    = 15 * time.Minute // nothing does, and it has been away for long
	attentive = 10 * time.Minute
)

// connection is a link that is attached.
type connection struct {
	*link.Link
	ended   chan struct{} // closed once it has broken and its calls have ended
	errands []int64       // those that the computer had then
}

// connect opens a link, and has the computer serve it. fresh says that the computer is being added.
func (h *Hub) connect(ctx context.Context, c *computer, fresh bool) (_ *connection, err error) {
	streams, err := h.dial(ctx, c.Address)
	if err != nil {
		return nil, err
	}
	conn := &connection{ended: make(chan struct{}), Link: link.New(h.Life, streams, link.Config{
		Computer: c.Name, Dir: filepath.Join(h.Settings.Media, "computers"), Redact: h.Settings.Redact, Handlers: guest{h, c.Name}.handlers(),
		OnSilence: func() {
			h.state.Change(func() {})
			h.services.Runs.Schedule()
		},
	})}
	go func() {
		defer close(conn.ended)
		conn.Serve()
	}()
	ctx, cancel := context.WithTimeout(ctx, greetingPatience)
	defer cancel()
	var about About
	if err = conn.Call(ctx, AboutMethod, "", &about, nil); err == nil && fresh {
		h.state.Look(func() {
			for _, other := range h.all {
				if other.Claim == about.Claim && other.Name != c.Name {
					err = fmt.Errorf("that is the computer called %s", other.Name)
				}
			}
		})
	}
	if err == nil {
		err = conn.Call(ctx, AttachMethod, "", &conn.errands, Attach{Claim: c.Claim, New: fresh, Pause: h.pause()})
	}
	if err != nil {
		conn.Close()
		<-conn.ended
		return nil, fault.New(fault.Code(err), "%s", printable(err.Error(), 1000))
	}
	h.state.Change(func() { h.learn(c, about) })
	return conn, nil
}

// keep has a computer connected until it is removed, beginning with conn if there is one. The caller holds the lock.
func (h *Hub) keep(c *computer, conn *connection) {
	if c.kept || h.closed {
		return
	}
	ctx := c.life
	c.kept = true
	h.passKept(c)
	h.tasks.Go(func() {
		for failures := 0; ; failures, conn = failures+1, nil {
			var err error
			if conn == nil {
				conn, err = h.connect(ctx, c, false)
			}
			if began := time.Now(); err != nil {
				h.failed(c, err)
			} else if h.use(ctx, c, conn); time.Since(began) > blip {
				failures = 0
			}
			if !h.rest(ctx, c, failures, err) {
				return
			}
		}
	})
}

func (h *Hub) failed(c *computer, err error) {
	h.state.Change(func() {
		if c.problem != err.Error() && h.Life.Err() == nil {
			h.Log.Info("cannot reach a computer", "computer", c.Name, "error", err)
		}
		c.tries, c.problem = c.tries+1, h.Settings.Redact(err.Error())
	})
	h.services.Runs.Schedule()
	if h.services.Sessions.Owes(c.Name) {
		c.wanted.Send()
	}
}

// use returns when the connection has ended.
func (h *Hub) use(ctx context.Context, c *computer, conn *connection) {
	defer context.AfterFunc(ctx, conn.Close)()
	set := func(l *link.Link) {
		h.state.Change(func() {
			c.slept = l == nil && c.link.Silent()
			c.link, c.since, c.tries, c.problem, c.terminals = l, time.Now(), c.tries+1, "", nil
		})
		h.Log.Info("a computer came or went", "computer", c.Name, "online", l != nil)
		h.services.Runs.Schedule()
	}
	set(conn.Link)
	h.services.Sessions.Back(c.Name)
	_ = conn.Call(ctx, PauseMethod, "", nil, h.pause()) // it may have changed since the attaching
	h.state.Look(func() {
		for _, e := range h.errands {
			conn.errands = slices.DeleteFunc(conn.errands, func(id int64) bool { return id == e.ID })
		}
	})
	for _, id := range conn.errands { // they were stopped, or reported, while it was away
		if errors.Is(conn.Call(ctx, ForgetMethod, "", nil, id), link.ErrLost) {
			break
		}
	}
	<-conn.ended
	set(nil)
}

// OwnerWrote has the computers that are offline tried again, each once a minute at most. The owner may have opened one.
func (h *Hub) OwnerWrote() {
	h.state.Look(func() {
		for _, c := range h.all {
			if !c.link.Works() && (time.Since(c.tried) > unhurried || time.Since(h.wrote) > attentive) {
				c.urged.Send()
			}
		}
		h.wrote = time.Now()
	})
}

// pauses returns how long to wait before the next attempt if something waits for the computer, and if nothing does.
func pauses(failures int, away, sinceOwner time.Duration, refused bool) (least, most time.Duration) {
	if refused { // servers ban those who are refused often
		return unhurried, seldom
	} else if least = backoff.Delay(failures, unhurried); sinceOwner < attentive {
		least = backoff.Delay(failures, soonest)
	}
	return least, min(max(backoff.Delay(failures, unhurried), away/10), seldom)
}

// rest waits before the next attempt, and reports false if ctx ends first.
func (h *Hub) rest(ctx context.Context, c *computer, failures int, err error) bool {
	var least, most time.Duration
	h.state.Look(func() {
		c.tried = time.Now()
		least, most = pauses(failures, time.Since(c.since), time.Since(h.wrote), fault.Code(err) == codeRefused)
	})
	soon, late := time.After(least), time.After(most)
	for wanted := wake.Signal(nil); ; wanted = c.wanted {
		select {
		case <-soon:
			continue
		case <-late:
		case <-wanted:
		case <-c.urged:
		case <-ctx.Done():
		}
		return ctx.Err() == nil
	}
}
