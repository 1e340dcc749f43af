package claude

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bridge/host/agent"
	"bridge/host/sys/files"
	"bridge/host/sys/secret"
)

// consent is what the owner's button covers of some programs: their settings, and the project's scripts that those name.
type consent struct {
	scope   string // of its grant
	scripts []string
}

var (
	pathInCommand = regexp.MustCompile(`[\pL\pN_./@+-]+`)
	projectVar    = regexp.MustCompile(`\$\{?CLAUDE_PROJECT_DIR(:-\.)?\}?(\\")?`)
	scriptTypes   = strings.Fields(".sh .bash .zsh .py .js .mjs .cjs .ts .mts .rb .pl .php .lua .go .jar .ps1 .bat .cmd")
)

func (e *extensions) consent(g programs) (c consent) {
	settings, _ := json.Marshal([]any{g.hooks, g.servers}) // it was JSON
	names := pathInCommand.FindAllString(strings.ReplaceAll(projectVar.ReplaceAllString(string(settings), "."), filepath.ToSlash(e.spec.Project()), "."), -1)
	if g.project && g.hooks != nil { // for the scripts that those use in turn
		dir := e.inProject(".claude/hooks")
		_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
			if names = append(names, ".claude/hooks/"+name); len(names) > maxEntries {
				return fs.SkipAll
			}
			return nil
		})
	}
	sum := sha256.New()
	_, _ = sum.Write(settings)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if !filepath.IsLocal(name) {
			continue
		}
		// Only scripts, since a hook may also name its log.
		path := e.inProject(name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && (info.Mode()&0o100 != 0 || slices.Contains(scriptTypes, filepath.Ext(name))) {
			_, _ = fmt.Fprintf(sum, "\n%q %d\n", name, info.Size())
			_ = files.CopyTo(sum, path) // what cannot be read cannot be run
			c.scripts = append(c.scripts, path)
		}
	}
	c.scope = fmt.Sprintf("%s %.16x", g.label, sum.Sum(nil))
	return c
}

// listing shows the programs to the owner, one a line, less their tokens.
func (g programs) listing() string {
	show := func(value object) string {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(value) // it was JSON
		return secret.Mask(strings.TrimSpace(text.String()))
	}
	lines := []string{"# " + g.label}
	for _, event := range slices.Sorted(maps.Keys(g.hooks)) {
		for _, group := range g.hooks[event] {
			for _, hook := range group.Hooks {
				command, ok := hook["command"].(string)
				if !ok || hook["type"] != "command" || hook["args"] != nil || secret.HasToken(command) {
					command = show(hook)
				}
				lines = append(lines, strings.TrimSpace(event+" "+group.Matcher)+": "+command)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(g.servers)) {
		lines = append(lines, name+": "+show(g.servers[name]))
	}
	return strings.Join(lines, "\n")
}

// sortPrograms returns the programs that may start, and a request for those that the owner has yet to decide on. A
// change to a script of the former then takes a button, as it would run outside the sandbox.
func (p *Process) sortPrograms() (started []programs, undecided agent.Request) {
	var scopes, listings []string
	given, _ := p.grants.All()
	for _, g := range p.own.programs {
		// Where the owner has had to decide, an agent has written, and what it wrote is there for a run that only reads too.
		written := !g.aside && slices.ContainsFunc(given, func(one agent.Grant) bool {
			return (one.Action == agent.Start || one.Action == agent.Skip) && strings.HasPrefix(one.Scope, g.label+" ")
		})
		if !g.asks && !written {
			started = append(started, g)
			continue
		}
		c := p.own.consent(g)
		has := func(action string) bool { return p.grants.Covers(agent.Request{Action: action, Scope: c.scope}, nil) }
		switch allowed, decided := p.decided[c.scope]; {
		case !p.spec.Profile.Trusted: // only the owner's runs have grants
		case allowed || has(agent.Start):
			started = append(started, g)
			for _, script := range c.scripts {
				p.limits.ask.add(p.spec, p.spec.Dir, fileRules(toolEdit, script))
			}
		case !decided && !has(agent.Skip):
			scopes, listings = append(scopes, c.scope), append(listings, g.listing())
		}
	}
	return started, agent.Request{
		Kind: agent.Start, Action: agent.Start, Tool: agent.Start, Subject: strings.Join(listings, "\n\n"), Grant: strings.Join(scopes, "\n"),
	}
}

// prepare configures the process for a turn, and first asks about programs that are new or have changed. Those that
// change again while the owner decides do not start before the next turn has asked.
func (p *Process) prepare(ctx context.Context, in agent.Input, anew bool) error {
	p.grants = in.Grants
	if err := p.configure(anew); err != nil || p.undecided.Grant == "" || in.OnRequest == nil {
		return err
	}
	d := in.OnRequest(ctx, p.undecided)
	if ctx.Err() != nil {
		return nil // the turn ends as stopped
	}
	if in.Grants.Add(p.undecided, d); !d.Always { // so that a grant that is revoked asks again
		for scope := range strings.SplitSeq(p.undecided.Grant, "\n") {
			p.decided[scope] = d.Allow
		}
	}
	return p.configure(false)
}
