package loader

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"bridge/host/config"
	"bridge/host/script"
	"bridge/host/script/api"
)

// Check lists the mistakes in the user's scripts, each starting with its file and line where it has one.
func Check(ctx context.Context, user fs.FS, paths config.Paths) (problems []string, err error) {
	shipped, err := Shipped(nil)
	if err != nil {
		return nil, err
	}
	env := api.Offline(&config.Config{Paths: paths})
	g, err := Load(ctx, shipped, user, env, nil)
	if err != nil {
		return strings.Split(err.Error(), "\n"), ctx.Err()
	}
	state := trialState(ctx, g.Set, env)
	defer state.Close()
	if err := state.Load(BootModule, "load", g.Trial()); err != nil {
		return nil, err
	}
	problems = g.Warnings
	for _, name := range slices.Sorted(maps.Keys(g.Set.Texts())) {
		for _, use := range uses(g.Set.Texts()[name]) {
			var exists bool
			if use.table == "" {
				if g.Set.File(use.key) == "" {
					problems = append(problems, fmt.Sprintf("lua/%s:%d: there is no module %s; `bridge lua eject` lists them", name, use.line, use.key))
				}
			} else if err := state.Call("stdlib.checker", "exists", &exists, use.table+"s", use.key); err != nil {
				return nil, err
			} else if !exists {
				problems = append(problems, fmt.Sprintf("lua/%s:%d: bridge.%ss.%s does not exist", name, use.line, use.table, use.key))
			}
		}
	}
	return problems, nil
}

type use struct {
	line       int
	table, key string // setting, word or prompt, and "" for a module
}

// uses finds the settings, words, prompts and modules that a script names, also in handlers, which loading does not run.
func uses(source string) (found []use) {
	pattern := regexp.MustCompile(`\bbridge\.(?:(setting|word|prompt)s\.(\w+)|(word|prompt)\(\s*["'](\w+)["']\s*[,)])` +
		`|\brequire\(\s*["']([\w.]+)["']\s*\)`)
	for i, line := range strings.Split(source, "\n") {
		code, _, _ := strings.Cut(line, "--")
		for _, m := range pattern.FindAllStringSubmatch(code, -1) {
			found = append(found, use{i + 1, m[1] + m[3], m[2] + m[4] + m[5]})
		}
	}
	return found
}

// checkReplacements refuses a user's file that takes a shipped module's place and lacks its functions. Most often it
// is a helper of their own that happens to have the same name.
func checkReplacements(ctx context.Context, shipped, all *script.Set, env api.Env) (problems error) {
	for _, module := range shipped.Modules() {
		if all.File(module) == shipped.File(module) || slices.Contains(tables, module) {
			continue
		}
		wanted, _ := functionsOf(ctx, shipped, module, env) // the shipped modules load
		if len(wanted) == 0 {
			continue
		}
		has, err := functionsOf(ctx, all, module, env)
		if err != nil {
			return err
		}
		if missing := slices.DeleteFunc(wanted, func(name string) bool { return slices.Contains(has, name) }); len(missing) > 0 {
			problems = errors.Join(problems, fmt.Errorf("%s: this replaces the shipped module %s, and lacks its functions %s. "+
				"Rename the file if it is a helper of your own, or else start from `bridge lua eject %[2]s`",
				all.File(module), module, strings.Join(missing, ", ")))
		}
	}
	return problems
}

func functionsOf(ctx context.Context, set *script.Set, module string, env api.Env) (names []string, err error) {
	state := trialState(ctx, set, env)
	defer state.Close()
	if err = state.Load(BootModule, "load", Plan{User: []string{module}}); err == nil {
		err = state.Call("stdlib.checker", "functions", &names, module)
	}
	return names, err
}
