package agent

import (
	"maps"
	"sync"
)

// Grants holds the standing grants of one conversation. They are kept here, not in the engine's rules, so that they
// match exactly and can lapse. The zero value is ready, nil grants nothing, and it is safe for concurrent use.
type Grants struct {
	mu    sync.Mutex
	given map[Grant]bool
	shell bool
}

// Grant is one shell command, or one host to fetch from.
type Grant struct{ Action, Scope string }

// Clear ends every grant.
func (g *Grants) Clear() {
	g.locked(func() { g.given, g.shell = nil, false })
}

// Add gives the standing grants that came with the decision on a request.
func (g *Grants) Add(r Request, d Decision) {
	g.locked(func() {
		if g.given == nil {
			g.given = map[Grant]bool{}
		}
		if d.Allow && d.Always && r.Grant != "" {
			g.given[Grant{r.Action, r.Grant}] = true
		}
		g.shell = g.shell || d.Allow && d.Shell
	})
}

// Covers reports whether a request needs no asking.
func (g *Grants) Covers(profile Profile, r Request) (ok bool) {
	g.locked(func() { ok = g.given[Grant{r.Action, r.Grant}] || g.shell && profile.AllShell && r.Action == Shell })
	return ok
}

// Lapse ends every grant but source's, because the agent has read a web page, which may have misled it. The grant of
// all shell commands stays, since a shell that may run anything can fetch anything unseen.
func (g *Grants) Lapse(source Grant) {
	g.locked(func() {
		maps.DeleteFunc(g.given, func(one Grant, _ bool) bool { return one != source })
	})
}

func (g *Grants) locked(f func()) {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	f()
}
