package agent

import "sync"

// Grants holds the standing grants of one conversation. They are kept here, not in Claude Code's rules, so that
// they match exactly and can lapse. The zero value is ready, nil grants nothing, and it is safe for concurrent use.
type Grants struct {
	mu    sync.Mutex
	given map[grant]bool
	shell bool
}

// grant is one command of the shell tool, or one host of the fetch tool.
type grant struct{ tool, scope string }

// Clear ends every grant.
func (g *Grants) Clear() {
	g.locked(func() { g.given, g.shell = nil, false })
}

// AllowShell grants all shell commands, until Clear. Only a profile with AllShell honours it.
func (g *Grants) AllowShell() {
	g.locked(func() { g.shell = true })
}

func (g *Grants) add(one grant) {
	g.locked(func() {
		if g.given == nil {
			g.given = map[grant]bool{}
		}
		g.given[one] = true
	})
}

func (g *Grants) covers(profile Profile, one grant) (ok bool) {
	g.locked(func() { ok = g.given[one] || g.shell && profile.AllShell && one.tool == toolBash })
	return ok
}

// lapse ends the grants because web data came in, except the grant for its source. AllowShell outlasts it, since
// a shell that may run anything can fetch anything unseen.
func (g *Grants) lapse(source grant) {
	g.locked(func() {
		for one := range g.given {
			if one != source {
				delete(g.given, one)
			}
		}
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
