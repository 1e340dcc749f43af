package builds

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"time"

	"bridge/host/agent"
	"bridge/host/control"
	"bridge/host/sys/backoff"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
	"bridge/host/sys/sandbox"
)

// The agent gets the end of a step's output, and the report the end of that.
const logKept, outputKept = 256 << 10, 4000

// step runs a project's setup or check as the agent's own commands run: in the sandbox, or else with the owner's leave.
func (p *process) step(ctx context.Context, name, line string) *Step {
	step := &Step{Command: line, Result: NotRun}
	if step.Refused = p.Sandbox == nil && !p.permits(ctx, commandRequest(name, line), agent.Free); step.Refused {
		return step
	}
	p.status.Doing = &agent.Event{Kind: "tool", Tool: name, Detail: line}
	_ = p.folder.write(statusFile, p.status) // the next one may do better
	var output tail
	tree, release, err := p.start(name, line, &output)
	if err != nil {
		step.Output = err.Error()
		return step
	}
	var limit <-chan struct{}
	if p.StepTimeout > 0 {
		timer := backoff.NewTimer(p.StepTimeout)
		defer timer.Stop()
		limit = timer.C
	}
	select {
	case <-tree.Done():
	case <-ctx.Done():
	case <-limit:
		step.TimedOut = true
	}
	tree.Stop(time.Second)
	release()
	switch err := tree.Wait(); {
	case err == nil && !step.TimedOut && ctx.Err() == nil:
		step.Result = Passed
	case ctx.Err() == nil:
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			step.Exit = exit.ExitCode()
		}
		step.Result, step.Output = Failed, output.last(outputKept)
		_ = files.Write(p.log(name), []byte(output.last(logKept))) // or else the agent runs the command itself
	}
	return step
}

func (p *process) start(name, line string, output io.Writer) (_ *proc.Tree, release func(), err error) {
	// With CI, test runners neither watch nor ask.
	args, env := []string{"sh", "-c", line}, append(os.Environ(), "CI=true", "NO_COLOR=1")
	if runtime.GOOS == "windows" { // cmd.exe would misread the line as an argument, since that gets quoted
		args, env = []string{"cmd.exe", "/d", "/c", "%BRIDGE_STEP%"}, append(env, "BRIDGE_STEP="+line)
	} else if _, err := proc.LookPath("bash", env); err == nil {
		args[0] = "bash"
	}
	if p.Sandbox == nil {
		cmd, err := proc.Command(args, p.Worktree.Dir, env)
		if err != nil {
			return nil, nil, err
		}
		cmd.Stdout, cmd.Stderr = output, output
		tree, err := proc.Start(cmd, p.spec.Registry)
		return tree, func() {}, err
	}
	spec := p.spec
	spec.Contact, spec.ReadDirs = control.Contact{}, nil // our calls and the attachments are the agent's alone
	rules, err := p.engine.Rules(spec)
	if err != nil {
		return nil, nil, err
	}
	box, err := spec.Box(rules, files.RealPath(p.folder.path("box")), nil)
	if err != nil {
		return nil, nil, err
	}
	args[2], box.Script = ". "+sandbox.Quote(box.Script)+"; "+line, "" // its functions must be in the line's own shell
	running, err := box.Start(sandbox.Program{
		Args: args, Dir: spec.Dir, Env: env, Stdout: output, Stderr: output, Notes: agent.LitterNotes(spec.Home), Registry: spec.Registry,
		Allow: func(ctx context.Context, host string) bool {
			if _, asked := p.hosts[host]; !asked {
				allowed := p.permits(ctx, hostRequest(name, host), rules(agent.Fetch, "https://"+host))
				if ctx.Err() != nil {
					return false
				}
				p.hosts[host] = allowed
			}
			return p.hosts[host]
		},
	})
	if err != nil {
		return nil, nil, err
	}
	return running.Tree, running.Close, nil
}

func commandRequest(step, line string) agent.Request {
	r := agent.Request{Kind: "tool", Action: agent.Shell, Tool: step, Subject: line}
	if commands, plain := agent.Commands(line); plain {
		r.Commands, r.Grant = commands, agent.CommandGrant(commands)
	}
	return r
}

func hostRequest(step, host string) agent.Request {
	return agent.Request{Kind: "tool", Action: agent.Fetch, Tool: step, Subject: host, Scope: host, Grant: agent.HostGrant(host), Sandbox: agent.Leaves}
}

// permits decides a step's request by the grants, or else by asking. rule is what the owner's own rules leave of that.
func (p *process) permits(ctx context.Context, r agent.Request, rule agent.Leave) bool {
	switch r.Unasked = rule == agent.Free && p.grants.Covers(r, nil); {
	case rule == agent.Never:
		return false
	case rule == agent.Asked:
		r.Grant = ""
	case r.Unasked && !p.Screen:
		return true
	}
	decision := p.ask(ctx, r)
	p.grants.Add(r, decision)
	return decision.Allow
}

// tail keeps at least the last logKept bytes that are written to it.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	if t.data = append(t.data, p...); len(t.data) > 2*logKept {
		t.data = append(t.data[:0], t.data[len(t.data)-logKept:]...)
	}
	return len(p), nil
}

// last returns the end as plain text, without a terminal's colours.
func (t *tail) last(size int) string {
	text := regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]|\r").ReplaceAllString(string(t.data), "")
	return strings.ToValidUTF8(text[max(0, len(text)-size):], "")
}
