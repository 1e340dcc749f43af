package loader

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"bridge/host/config"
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
