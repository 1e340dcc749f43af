package api

import (
	"bridge/host/agent"
	"bridge/host/agent/builds"
	"bridge/host/chat/access"
	"bridge/host/script"
	"bridge/host/sys/fault"
)

type buildOptions struct {
	Task     string `json:"task" doc:"What is to be done, for lists and reports."`
	Title    string `json:"title,omitempty" doc:"The words to name a new branch after."`
	Prompt   string `json:"prompt" doc:"The instruction. The agent gets the event's message from bridge poll. If it is empty, only the check runs."`
	Data     string `json:"data,omitempty" doc:"Others' text, such as a log, which the agent gets from bridge poll in place of the event's message."`
	Commit   string `json:"commit" doc:"The message for the commit of what the agent leaves uncommitted, unless its answer has a code block of the kind commit. {files} stands for the changed files."`
	Project  string `json:"project,omitempty" doc:"The name to show for the repository."`
	Dir      string `json:"dir,omitempty" doc:"The checkout to branch from."`
	From     string `json:"from,omitempty" doc:"With dir, the local or fetched branch to start from. By default the checkout's HEAD."`
	Context  int64  `json:"context,omitempty" doc:"An event that a conversation answered. bridge poll then also shows that conversation's latest exchanges."`
	After    int64  `json:"after,omitempty" doc:"Instead of dir, a build whose branch and session to go on with."`
	Replaces int64  `json:"replaces,omitempty" doc:"An open build to end with the code replaced. This one gets its message too."`
	System   string `json:"system,omitempty" doc:"Text to add to the agent's system prompt."`
	Model    string `json:"model,omitempty" doc:"A model's name or alias. By default the agent's own."`
	agentOptions
	recipeOptions
	Denial     string          `json:"denial,omitempty" doc:"What the agent is told when its profile refuses a call, or a denial gives no reason."`
	Unanswered string          `json:"unanswered,omitempty" doc:"What the agent is told when a request expires."`
	Timeout    script.Duration `json:"timeout,omitempty" doc:"How long the build may take."`
	Stall      script.Duration `json:"stall,omitempty" doc:"How long the agent may be silent."`
	AskTimeout script.Duration `json:"ask_timeout,omitempty" doc:"How long a request waits before it is denied."`
	MaxWait    script.Duration `json:"max_wait,omitempty" doc:"How long it may wait for its turn before it ends as stale."`
}

type recipeOptions struct {
	Copy        []string        `json:"copy,omitempty" doc:"More to copy from the checkout than its ignored dependency folders and what its .worktreeinclude names, as lines of a .gitignore. !NAME leaves a dependency folder out."`
	Setup       string          `json:"setup,omitempty" doc:"A shell line that prepares the worktree. It runs as the agent's commands do."`
	Check       string          `json:"check,omitempty" doc:"A shell line that checks the final tree, likewise."`
	SetupFailed string          `json:"setup_failed,omitempty" doc:"What is added to the prompt if setup fails. {log} stands for the file with its output."`
	CheckFailed string          `json:"check_failed,omitempty" doc:"The prompt with which a failed check goes back to the agent, twice at most, likewise."`
	StepTimeout script.Duration `json:"step_timeout,omitempty" doc:"How long setup, and each check, may take."`
	Recheck     bool            `json:"recheck,omitempty" doc:"Run the check even if nothing has changed."`
}

type buildArg struct {
	ID int64 `json:"id" doc:"The build's number."`
}

var buildModule = module("build",
	"Agents that write code on a branch of their own, each in a process that outlives the daemon.",
	script.DeclareClass[builds.Build]("Build", "One task for an agent on one branch."),
	script.DeclareClass[builds.Step]("BuildStep", "How a project's setup or check went."),
	declare("start", script.Effect, "Starts a build, or puts it in line, and does not wait for it.\n\n"+
		"Returns the build. The code is owner_only, gone, too_many, or one of bridge.worktree's.\n\n"+
		"Its events come where this event came from. However it ends, its work is committed and build_finished follows.", startBuild).AtMost(maxRuns),
	declare("list", script.Effect, "Lists the running and waiting builds.\n\nReturns them, oldest first.", listBuilds),
	declare("stop", script.Effect, "Asks a build to stop.\n\nThe code is gone when it is not running or waiting.",
		func(c call, a buildArg) (none, error) {
			return none{}, c.Builds.End(a.ID, agent.CodeStopped)
		}),
)

func startBuild(c call, a struct {
	Options buildOptions `json:"options" doc:"What to build."`
}) (build builds.Build, err error) {
	o := a.Options
	switch {
	case (o.Dir == "") == (o.After == 0):
		return build, script.Misuse("options needs either dir or after")
	case !c.Job.ByOwner():
		return build, fault.New("owner_only", "only the owner may build")
	case o.Dir != "":
		if o.Dir, err = c.folder(o.Dir); err != nil {
			return build, err
		}
	}
	return c.Builds.Start(c.Job, builds.Task{
		Project: o.Project, Repo: o.Dir, Title: o.Title, From: o.From, Context: o.Context,
		After: o.After, Replaces: o.Replaces, Text: o.Task, Data: o.Data, Brief: o.brief(),
	})
}

func (o buildOptions) brief() builds.Brief {
	return builds.Brief{
		Prompt: o.Prompt, System: o.System, Model: o.Model, Commit: o.Commit, CutOff: o.CutOff, Denial: o.Denial, Unanswered: o.Unanswered,
		Timeout: o.Timeout, Stall: o.Stall, AskTimeout: o.AskTimeout, MaxWait: o.MaxWait,
		Choice: o.Engine, Effort: o.Effort, Plan: o.Plan, Screen: o.Screen, Calls: o.Calls, Shown: o.Shown, Steers: o.Steers,
		Recipe: builds.Recipe{
			Copy: o.Copy, Setup: o.Setup, Check: o.Check, SetupFailed: o.SetupFailed, CheckFailed: o.CheckFailed,
			StepTimeout: o.StepTimeout, Recheck: o.Recheck,
		},
	}
}

func listBuilds(c call, a struct {
	Finished int `json:"finished,omitempty" doc:"How many of the latest finished builds to add, up to 100."`
}) ([]builds.Build, error) {
	if !c.Job.May(access.Builds) {
		return []builds.Build{}, nil
	}
	return c.Builds.List(min(max(a.Finished, 0), 100))
}
