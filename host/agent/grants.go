package agent

import (
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"
	"sync"
)

// Grant is a standing leave: for a host, an MCP tool, a command, or every command that starts with some words.
type Grant struct {
	Action string `json:"action" enum:"shell,fetch,tool,read,start,skip" doc:"What it allows. read gives builds a copy of a secret file, and skip remembers a refusal to start."`
	Scope  string `json:"scope" doc:"The command, host, tool, path in the project or file of settings. A command that ends in * may have further arguments."`
}

// Grants is what a conversation need not ask for. The engine's own rules hold none of it, so it matches exactly and can
// lapse. The zero value is ready, nil grants nothing, and it is safe for concurrent use.
type Grants struct {
	mu    sync.Mutex
	given []Grant
	links map[string]bool // those that the owner sent or a search returned
	shell bool            // every command, for this turn
	wary  bool            // outside data has entered this turn
}

// Begin starts a turn with the grants that its project remembers.
func (g *Grants) Begin(remembered []Grant) {
	g.locked(func() { g.given, g.shell, g.wary = slices.Clone(remembered), false, false })
}

// All returns what Begin and AddLinks would take to make the same grants in another process.
func (g *Grants) All() (given []Grant, links []string) {
	g.locked(func() { given, links = slices.Clone(g.given), slices.Collect(maps.Keys(g.links)) })
	return given, links
}

// Clear ends every grant.
func (g *Grants) Clear() {
	g.locked(func() { g.given, g.links, g.shell = nil, nil, false })
}

// AddLinks lets these addresses be fetched, exactly as they are. Any other could carry data away.
func (g *Grants) AddLinks(links ...string) {
	g.locked(func() {
		if g.links == nil {
			g.links = map[string]bool{}
		}
		for _, link := range links {
			g.links[plainLink(link)] = true
		}
	})
}

// plainLink drops what makes no other page: the scheme, a fragment and a last slash.
func plainLink(link string) string {
	link, _, _ = strings.Cut(link, "#")
	return strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(link, "https://"), "http://"), "/")
}

// Add gives the grants that came with the decision on a request.
func (g *Grants) Add(r Request, d Decision) {
	g.locked(func() { g.given, g.shell = append(g.given, r.Granted(d)...), g.shell || d.Allow && d.Shell })
}

// Granted returns the standing grants that a decision on the request gives.
func (r Request) Granted(d Decision) (grants []Grant) {
	for scope := range strings.SplitSeq(r.Grant, "\n") {
		if d.Allow && d.Always && scope != "" {
			grants = append(grants, Grant{r.Action, scope})
		} else if d.Always && r.Action == Start {
			grants = append(grants, Grant{Skip, scope})
		}
	}
	return grants
}

// Covers reports whether a request needs no asking, by these grants or by more of the owner's own.
func (g *Grants) Covers(r Request, more []Grant) (ok bool) {
	g.locked(func() {
		has := func(match func(scope string) bool) bool {
			return slices.ContainsFunc(slices.Concat(g.given, more), func(one Grant) bool { return one.Action == r.Action && match(one.Scope) })
		}
		switch {
		case r.Action == Start || r.Action == Skip:
			ok = has(func(scope string) bool { return scope == r.Scope })
		case r.Action != Shell:
			ok = r.Action == Fetch && r.Sandbox == "" && g.links[plainLink(r.Subject)] || r.Scope != "" && has(func(scope string) bool {
				match, _ := path.Match(scope, r.Scope)
				return match
			})
		case r.Sandbox != Leaves:
			ok = g.shell || !g.wary && len(r.Commands) > 0 && !slices.ContainsFunc(r.Commands, func(words []string) bool {
				return !has(func(scope string) bool { return coversCommand(scope, words) })
			})
		}
	})
	return ok
}

// Lapse has granted commands ask again for the rest of the turn, because the agent has read outside data that may have
// misled it. The grant of every command stays, since a shell that may run anything can fetch anything unseen.
func (g *Grants) Lapse() { g.locked(func() { g.wary = true }) }

func (g *Grants) locked(f func()) {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	f()
}

// HostGrant returns the grant to offer for a host, which may have a port. It is "" for an address, and for a name of
// this computer or of a private network.
func HostGrant(host string) string {
	host = strings.ToLower(host)
	name, _, _ := strings.Cut(host, ":")
	name = strings.TrimSuffix(name, ".")
	_, notAddress := netip.ParseAddr(name)
	top := name[strings.LastIndexByte(name, '.')+1:]
	private := slices.Contains(strings.Fields("localhost local localdomain lan home internal intranet corp arpa"), top) || strings.HasSuffix(name, ".ts.net")
	if notAddress == nil || private || top == name || top == "" || top[0] <= '9' || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.:_-") != "" {
		return ""
	}
	return host
}
