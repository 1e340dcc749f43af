package builds

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/agent/worktree"
)

// The results of a Step.
const (
	Passed = "passed"
	Failed = "failed"
	NotRun = "not_run"
)

const (
	// maxReturns is how often a failed check goes back to the agent.
	maxReturns = 2
	// logMark stands in a prompt for the file with a command's output. That is data, and so never in a prompt itself.
	logMark = "{log}"
)

// Recipe says how a project is made ready, and how it is checked.
type Recipe struct {
	Copy                     []string // see Worktree.Supply
	Setup, Check             string   // shell lines
	SetupFailed, CheckFailed string   // what the agent is told then, with logMark
	StepTimeout              time.Duration
	Recheck                  bool // check even what has been checked, or has not changed
}

// Step is how a project's setup or check went.
type Step struct {
	Command  string `json:"command" doc:"The shell line."`
	Result   string `json:"result" enum:"passed,failed,not_run" doc:"What its exit status says. A check is not_run unless it ran on exactly the files that the branch now has."`
	Exit     int    `json:"exit,omitempty" doc:"Its exit status."`
	TimedOut bool   `json:"timed_out,omitempty" doc:"It failed by taking too long."`
	Refused  bool   `json:"refused,omitempty" doc:"There is no sandbox, and the owner did not allow it."`
	Output   string `json:"output,omitempty" doc:"The end of what a failure printed, or why it could not be run. It is data, not a prompt."`
	Returns  int    `json:"returns,omitempty" doc:"How often a failure went back to the agent."`
	Tree     string `json:"tree,omitempty" doc:"For a check, the git tree that the result is about."`
}

// Findings are what a build's process has seen for itself, whatever the agent says.
type Findings struct {
	Supplied *worktree.Supplied `json:"supplied,omitempty" doc:"What it has of the checkout's untracked files."`
	Setup    *Step              `json:"setup,omitempty" doc:"How the setup went, if it was due."`
	Check    *Step              `json:"check,omitempty" doc:"How the check went. Absent if none is set."`
	Commands []string           `json:"commands,omitempty" doc:"The last 100 simple commands that agents on its branch gave, each as it would run from the project's top."`
	AnyShell bool               `json:"any_shell,omitempty" doc:"The owner has allowed any command, which holds for follow-ups too."`
}

// inherit returns what a build starts with. An earlier check counts for as long as the files stay the same.
func (o Order) inherit() Findings {
	f := Findings{Commands: o.Earlier.Commands, AnyShell: o.Earlier.AnyShell}
	if earlier := o.Earlier.Check; earlier != nil && earlier.Command == o.Check && !o.Recheck {
		f.Check = earlier
	} else if o.Check != "" {
		f.Check = &Step{Command: o.Check, Result: NotRun}
	}
	return f
}

// prepare supplies the worktree and runs the setup. A build goes on without either, since its task may be to mend
// them. It returns what to add to the prompt.
func (p *process) prepare(ctx context.Context) (note string) {
	patterns := slices.Clone(p.Copy)
	for _, grant := range p.Granted {
		if grant.Action == agent.Read {
			patterns = append(patterns, worktree.Exactly(grant.Scope))
		}
	}
	supplied, err := p.Worktree.Supply(ctx, patterns)
	if err != nil && ctx.Err() == nil {
		supplied.Problem = err.Error()
	}
	p.status.Supplied, p.spec.Shown = &supplied, slices.Concat(p.Shown, supplied.Secrets)
	if p.Setup == "" || ctx.Err() != nil {
		return ""
	}
	err = p.Worktree.SetUp(ctx, p.Setup, func() bool {
		p.status.Setup = p.step(ctx, "setup", p.Setup)
		return p.status.Setup.Result == Passed
	})
	if err != nil && ctx.Err() == nil {
		p.status.Setup = &Step{Command: p.Setup, Result: NotRun, Output: err.Error()}
	}
	made := p.Worktree.SetupSecrets() // a contained command wrote them, so they hold nothing that others may not read
	p.spec.Shown = append(p.spec.Shown, made...)
	supplied.Withheld = slices.DeleteFunc(supplied.Withheld, func(name string) bool { return slices.Contains(made, name) })
	if p.status.Setup == nil || p.status.Setup.Result != Failed {
		return ""
	}
	return "\n" + strings.ReplaceAll(p.SetupFailed, logMark, p.log("setup"))
}

// verify checks the agent's work, and hands it failures.
func (p *process) verify(ctx context.Context, run runs.Result) runs.Result {
	for returns := 0; run.Code == "" && p.Check != ""; returns++ {
		checked := p.check(ctx, returns)
		if ctx.Err() != nil {
			run.Code = agent.CodeStopped
		} else if !checked || p.status.Check.Result != Failed || returns == maxReturns || p.CheckFailed == "" {
			break
		} else {
			run = followedBy(run, p.turn(ctx, strings.ReplaceAll(p.CheckFailed, logMark, p.log("check")), false))
		}
	}
	return run
}

// check runs the check unless there is nothing new to check, and reports whether it did. What it changes is undone,
// so the tree that it was given is the one that is committed.
func (p *process) check(ctx context.Context, returns int) (ran bool) {
	tree, err := p.Worktree.Tree(ctx)
	base, _, again := p.Worktree.Trees(ctx)
	switch same := tree == p.status.Check.Tree; {
	case err != nil || again != nil:
	case returns == 0 && !p.Recheck && (same || tree == base), returns > 0 && same && p.status.Check.TimedOut:
		return false
	default:
		err = p.Worktree.Protect(tree)
	}
	if err = errors.Join(err, again); err != nil {
		p.status.Check = &Step{Command: p.Check, Result: NotRun, Output: err.Error()}
		return false
	}
	step := p.step(ctx, "check", p.Check)
	if err := p.Worktree.Restore(context.WithoutCancel(ctx)); err != nil {
		step.Output = cmp.Or(step.Output, err.Error())
	}
	if ctx.Err() == nil {
		step.Tree, step.Returns, p.status.Check = tree, returns, step
	}
	return true
}

// followedBy makes one result of two turns.
func followedBy(first, second runs.Result) runs.Result {
	a, b := first.Usage, &second.Usage
	b.Input, b.Output, b.CostUSD = a.Input+b.Input, a.Output+b.Output, a.CostUSD+b.CostUSD
	b.CacheRead, b.CacheWrite = a.CacheRead+b.CacheRead, a.CacheWrite+b.CacheWrite
	second.Text, second.Session, second.Model = cmp.Or(second.Text, first.Text), cmp.Or(second.Session, first.Session), cmp.Or(second.Model, first.Model)
	second.Started, second.Overage = second.Started || first.Started, second.Overage || first.Overage
	if second.Limits == nil {
		second.Limits = first.Limits
	}
	return second
}

// log is the file in which the agent finds what a step printed.
func (p *process) log(step string) string { return filepath.Join(p.Files, step+".log") }

// settle takes back a check's result if it is not about what the branch holds in the end.
func (f *Findings) settle(ctx context.Context, w worktree.Worktree, work worktree.Result) {
	if f.Check == nil || f.Check.Tree == "" || f.Check.Result == Failed && work.Kept != "" {
		return
	}
	if _, tip, err := w.Trees(ctx); err != nil || tip != f.Check.Tree {
		f.Check = &Step{Command: f.Check.Command, Result: NotRun}
	}
}
