package loader

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bridge/host/script"
	"bridge/host/script/api"
)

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
