package remote

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/project"
)

// The hub asks about projects, terminals and keyboards only when it needs to know, and never waits long: a computer that
// does not answer in time is taken to be as it last said.
const (
	lookPatience = 500 * time.Millisecond
	freshFor     = time.Second
	maxListed    = 5000
)

// look is one such question to a computer.
type look struct {
	began time.Time
	done  bool
}

// gather asks every computer that is online and has not just been asked. It calls keep with the lock held.
func gather[T any](h *Hub, method string, keep func(*computer, T)) {
	var open []*look
	var latest time.Time
	h.state.Look(func() {
		for _, c := range h.all {
			l, asked := c.link, c.looks[method]
			if !c.online() {
				continue
			} else if asked == nil || asked.done && time.Since(asked.began) > freshFor {
				asked = &look{began: time.Now()}
				c.looks[method] = asked
				go func() {
					answer := new(T)
					err := l.Call(h.Life, method, "", answer, nil)
					h.state.Change(func() {
						if asked.done = true; err == nil && h.all[c.Name] == c {
							keep(c, *answer)
						}
					})
				}()
			}
			if time.Since(asked.began) < lookPatience {
				open, latest = append(open, asked), slices.MaxFunc([]time.Time{latest, asked.began}, time.Time.Compare)
			}
		}
	})
	ctx, cancel := context.WithDeadline(h.Life, latest.Add(lookPatience))
	defer cancel()
	h.state.Until(ctx, func() bool { return !slices.ContainsFunc(open, func(l *look) bool { return !l.done }) })
}

// learn stores what a computer says of itself, so that its projects are known while it is offline. The caller holds the lock.
func (h *Hub) learn(c *computer, about About) {
	about.Claim, about.Version = "", printable(about.Version, 40)
	about.Projects, about.Missing = about.Projects[:min(len(about.Projects), maxListed)], about.Missing[:min(len(about.Missing), 10)]
	for i, missing := range about.Missing {
		about.Missing[i] = printable(missing, 500)
	}
	for i, p := range about.Projects {
		about.Projects[i].Name = printable(p.Name, 255)
	}
	about.Engines = about.Engines[:min(len(about.Engines), 50)]
	if !reflect.DeepEqual(c.About, about) {
		if c.About = about; h.all[c.Name] == c {
			h.DB.Soon(computers.Set(c.Name, c))
		}
	}
}

// Projects returns those of all computers, as they last said or, with afresh, as they say now.
func (h *Hub) Projects(afresh bool) (all []project.Project) {
	if afresh {
		gather(h, AboutMethod, h.learn)
	}
	h.state.Look(func() {
		for _, c := range h.all {
			all = append(all, c.About.Projects...)
		}
	})
	return all
}

// HasSandbox reports whether a computer has said that commands get one there.
func (h *Hub) HasSandbox(name string) (has bool) {
	h.state.Look(func() { has = h.all[name] != nil && h.all[name].About.Sandbox })
	return has
}

// keyboards returns the terminals that are open on all computers, and the time of the latest input at any.
func (h *Hub) keyboards() (terminals []agent.Terminal, typed time.Time) {
	gather(h, KeyboardMethod, func(c *computer, k Keyboard) {
		if c.terminals = k.Terminals[:min(len(k.Terminals), maxListed)]; k.IdleSeconds != nil {
			c.typed = time.Now().Add(-time.Duration(min(max(*k.IdleSeconds, 0), 1e6)) * time.Second)
		}
	})
	h.state.Look(func() {
		for _, name := range slices.Sorted(maps.Keys(h.all)) {
			for _, t := range h.all[name].terminals {
				terminals = append(terminals, named(name, t))
			}
			typed = slices.MaxFunc([]time.Time{typed, h.all[name].typed}, time.Time.Compare)
		}
	})
	return terminals, typed
}

// named makes a terminal of a computer's one of the hub's.
func named(computer string, t agent.Terminal) agent.Terminal {
	t.ID, t.Aliases = computer+"/"+t.ID, nil
	t.Name = computer + "/" + printable(cmp.Or(t.Name, t.Dir[strings.LastIndexAny(t.Dir, `/\`)+1:]), 100)
	if t.State != agent.Busy && t.State != agent.Waiting {
		t.State = agent.Idle
	}
	return t
}

// Typed returns the time of the latest input at any computer.
func (h *Hub) Typed() time.Time {
	_, typed := h.keyboards()
	return typed
}

// Terminals implements runs.Computers.
func (h *Hub) Terminals() []agent.Terminal {
	terminals, _ := h.keyboards()
	return terminals
}
