// Package loader loads the Lua that decides what the bot does and says, reloads it, and runs it for each event.
package loader

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"bridge/host/chat/access"
	"bridge/host/script"
	"bridge/host/script/api"
	"bridge/host/script/lua51"
	"bridge/lua"
	"bridge/stdlib"
)

// BootModule is the Lua module that the host calls.
const BootModule = "stdlib.boot"

// Generation is one set of scripts that is known to load. It never changes.
type Generation struct {
	Number int
	Set    *script.Set
	Plan   Plan
	Description
	Zone *time.Location // nil means the computer's
}

// Plan tells the boot module what to load.
type Plan struct {
	Shipped []string `json:"shipped"`           // routes and commands, some of which the user may have replaced
	User    []string `json:"user"`              // the user's further routes and commands, then init
	Tables  []string `json:"tables"`            // which of settings, words and prompts the user has replaced
	Events  []string `json:"events,omitempty"`  // set for the trial load, which checks more than each event's does
	Filters []string `json:"filters,omitempty"` // likewise
}

// Description is what the scripts declare.
type Description struct {
	Commands []Command                  `json:"commands"`
	Events   []string                   `json:"events"` // those with a handler
	Settings map[string]json.RawMessage `json:"settings"`
	Declared map[string]json.RawMessage `json:"declared"` // from the registry's describers
	Warnings []string                   `json:"warnings"`
}

// Command is an entry of the chat's "/" menu.
type Command struct {
	Name string `json:"name"`
	Help string `json:"help"`
}

// Setting decodes a setting into dest, and reports whether it could: one that is switched off is false.
func (d *Description) Setting(name string, dest any) bool {
	return json.Unmarshal(d.Settings[name], dest) == nil
}

// Shipped compiles the embedded scripts. cover may be nil.
func Shipped(cover *lua51.Coverage) (*script.Set, error) {
	return script.Compile([]script.Source{
		{Prefix: "stdlib.", Label: "stdlib", FS: stdlib.Files},
		{Prefix: "shipped.", Label: "shipped", FS: lua.Tables},
		{Label: "shipped", FS: lua.Files},
	}, cover)
}

// Load lays the user's scripts, if any, over the shipped ones and tries them out. env needs no services.
func Load(ctx context.Context, shipped *script.Set, user fs.FS, env api.Env, cover *lua51.Coverage) (g *Generation, err error) {
	g = &Generation{Set: shipped}
	if user != nil {
		if g.Set, err = shipped.With([]script.Source{{Label: "lua", FS: user}}, cover); err != nil {
			return nil, err
		}
	}
	if err := checkReplacements(ctx, shipped, g.Set, env); err != nil {
		return nil, err
	}
	g.Plan = plan(shipped, g.Set)
	state := trialState(ctx, g.Set, env)
	defer state.Close()
	if err := state.Load(BootModule, "load", g.Trial()); err != nil {
		return nil, err
	}
	if err := state.Call(BootModule, "describe", &g.Description); err != nil {
		return nil, err
	}
	if zone := ""; g.Setting("timezone", &zone) {
		if g.Zone, err = time.LoadLocation(zone); err != nil {
			return nil, fmt.Errorf("the setting timezone must be a name such as Europe/Paris: %w", err)
		}
	}
	var share []string
	g.Setting("share", &share) // an empty table is no list
	for _, what := range share {
		if !slices.Contains(access.Shareable, what) {
			return nil, fmt.Errorf("the setting share holds %q, and may hold only %s", what, strings.Join(access.Shareable, ", "))
		}
	}
	return g, nil
}

// trialState is a state for trying scripts out, in which print shows nothing.
func trialState(ctx context.Context, set *script.Set, env api.Env) *script.State {
	return set.NewState(ctx, script.Options{API: api.API(), Host: &env, Now: env.Now})
}

// Trial is the plan of a load that checks every declaration.
func (g *Generation) Trial() Plan {
	trial := g.Plan
	trial.Filters = g.Set.Filters()
	for _, event := range api.Events() {
		trial.Events = append(trial.Events, event.Name)
	}
	return trial
}

// tables are the modules of plain data that a user's file is laid over.
var tables = []string{"settings", "words", "prompts"}

func plan(shipped, all *script.Set) (p Plan) {
	for _, module := range all.Modules() {
		switch {
		case slices.Contains(tables, module):
			if all.File(module) != shipped.File(module) {
				p.Tables = append(p.Tables, module)
			}
		case !strings.HasPrefix(module, "routes.") && !strings.HasPrefix(module, "commands."):
		case shipped.File(module) != "":
			p.Shipped = append(p.Shipped, module)
		default:
			p.User = append(p.User, module)
		}
	}
	if all.File("init") != "" {
		p.User = append(p.User, "init")
	}
	return p
}
