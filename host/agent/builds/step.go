package builds

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/toolkit"
	"bridge/host/control"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

// outputKept is how much of the end of a step's output the report gets.
const outputKept = 4000

// step runs a project's setup or check as the agent's own commands run: in the sandbox, or else with the owner's leave.
func (p *process) step(ctx context.Context, name, line string) *Step {
	step := &Step{Command: line, Result: NotRun}
	if step.Refused = p.Sandbox == nil && !p.permits(ctx, toolkit.CommandRequest(name, line), agent.Free); step.Refused {
		return step
	}
	p.status.Doing = &agent.Event{Kind: "tool", Tool: name, Detail: line}
	_ = p.folder.write(statusFile, p.status) // the next one may do better
	var output toolkit.Tail
	tree, release, err := p.start(name, line, &output)
	if err != nil {
		step.Output = err.Error()
		return step
	}
	step.TimedOut = errors.Is(tree.Await(ctx, p.StepTimeout, time.Second), proc.ErrTimeout)
	release()
	switch err := tree.Wait(); {
	case err == nil && !step.TimedOut && ctx.Err() == nil:
		step.Result = Passed
	case ctx.Err() == nil:
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			step.Exit = exit.ExitCode()
		}
		if step.TimedOut {
			_, _ = fmt.Fprintf(&output, "\n[it took longer than %s, and was ended]\n", p.StepTimeout)
		}
		step.Result, step.Output = Failed, output.Last(outputKept)
		_ = files.Write(p.log(name), []byte(output.Last(toolkit.TailKept))) // or else the agent runs the command itself
	}
	return step
}

func (p *process) start(name, line string, output io.Writer) (_ *proc.Tree, release func(), err error) {
	// With CI, test runners neither watch nor ask.
	command := toolkit.Command{Line: line, Env: append(os.Environ(), "CI=true", "NO_COLOR=1"), Output: output}
	if p.Sandbox == nil {
		return command.Start(p.spec)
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
	command.Box, command.Allow = &box, func(ctx context.Context, host string) bool {
		if _, asked := p.hosts[host]; !asked {
			allowed := p.permits(ctx, toolkit.HostRequest(name, host), rules(agent.Fetch, "https://"+host))
			if ctx.Err() != nil {
				return false
			}
			p.hosts[host] = allowed
		}
		return p.hosts[host]
	}
	return command.Start(spec)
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
