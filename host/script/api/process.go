package api

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"

	"bridge/host/script"
	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
)

const (
	defaultProcessTimeout = time.Minute
	maxProcessOutput      = 4 << 20
)

type processOptions struct {
	Args    []string          `json:"args" doc:"The program and its arguments. No shell reads them."`
	Dir     string            `json:"dir,omitempty" doc:"The folder to run in, as for bridge.fs; by default the workspace."`
	Env     map[string]string `json:"env,omitempty" doc:"Variables to add to the environment."`
	Stdin   string            `json:"stdin,omitempty" doc:"The standard input."`
	Timeout script.Duration   `json:"timeout,omitempty" doc:"When to end the program and its children; by default after a minute."`
}

var processModule = module("process",
	"Runs programs.",
	declare("run", script.Waits, `Runs a program to its end.

		Returns its exit code and output, also when it exits with an error. The code of a failure is "not_found",
		"timeout", "denied" or "failed".

		The first 4 MiB of each output are kept. The program gets the bridge's environment without the bridge's
		secrets, but it runs as the owner and can open whatever the owner can.`, processRun),
)

func processRun(c call, a struct {
	Options processOptions `json:"options" doc:"What to run."`
}) (proc.Result, error) {
	o := a.Options
	if len(o.Args) == 0 {
		return proc.Result{}, script.Misuse("options.args is empty: it must start with a program")
	}
	dir, err := c.openPath(cmp.Or(o.Dir, "."))
	if err != nil {
		return proc.Result{}, err
	}
	if _, err := os.Stat(dir); err != nil { // starting the program would blame the program
		return proc.Result{}, fsFailure(err)
	}
	variables := c.Config.ChildEnv()
	for name, value := range o.Env {
		if name == "" || strings.Contains(name, "=") {
			return proc.Result{}, script.Misuse("options.env has the key %.60q, which cannot name a variable", name)
		}
		variables = append(variables, name+"="+value)
	}
	result, err := proc.Run(c.Ctx, proc.Spec{
		Args: o.Args, Dir: dir, Env: variables, Stdin: o.Stdin,
		Timeout: cmp.Or(o.Timeout, defaultProcessTimeout), MaxOutput: maxProcessOutput,
	})
	switch {
	case errors.Is(err, proc.ErrTimeout):
		return result, fault.New("timeout", "%v", err)
	case errors.Is(err, exec.ErrNotFound):
		return result, fault.New("not_found", "%v", err)
	}
	return result, fsFailure(err)
}
