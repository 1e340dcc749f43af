package api

import (
	"cmp"
	"context"
	"encoding/json"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/chat/access"
	"bridge/host/script"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

type turnOptions struct {
	Prompt  string `json:"prompt" doc:"The instruction. Keep other people's words out of it: the agent gets those from bridge poll."`
	Profile string `json:"profile,omitempty" enum:"chat,project,work,capture" doc:"What the agent may do. By default chat."`
	System  string `json:"system,omitempty" doc:"The system prompt. In a project it is added to the agent's own."`
	Denial  string `json:"denial,omitempty" doc:"What the agent is told when its profile refuses a call, or a denial gives no reason."`
	Dir     string `json:"dir,omitempty" doc:"The working folder. By default the workspace."`
	Model   string `json:"model,omitempty" doc:"A model's name or alias. By default the agent's own."`
	agentOptions
	Filed        []runs.Filed      `json:"filed,omitempty" doc:"Earlier messages of the same sender in this chat, which bridge poll shows too."`
	Trails       bool              `json:"trails,omitempty" doc:"End with the answer even if background work goes on. Otherwise the turn waits for that."`
	Listen       bool              `json:"listen,omitempty" doc:"Send no prompt, and follow a conversation's pending background work until it leads to an answer, or another run wants the lane."`
	Conversation string            `json:"conversation,omitempty" doc:"A name under which turns resume each other. Without it the run starts fresh."`
	Reopen       string            `json:"reopen,omitempty" doc:"An earlier session of that conversation to go on with. Any other session is ignored."`
	Title        string            `json:"title,omitempty" doc:"Lists the conversation in agent.history, under the first title that it gets."`
	About        json.RawMessage   `json:"about,omitempty" doc:"Plain data that agent.history gives with it."`
	Lane         string            `json:"lane,omitempty" doc:"Runs in one lane keep order and never overlap. By default the conversation, or script."`
	Borrow       string            `json:"borrow,omitempty" doc:"A terminal's session. If the conversation begins with this turn, and not after a reset, it begins from a copy of that, once the terminal is idle."`
	Background   bool              `json:"background,omitempty" doc:"Let conversations go first, for up to 30 seconds."`
	Command      bool              `json:"command,omitempty" doc:"The prompt is one of the agent's commands, such as /compact. Never set it for a message's text."`
	Invoke       *agent.Invocation `json:"invoke,omitempty" doc:"Runs one of agent.commands, and the prompt goes with it."`
	Servers      bool              `json:"servers,omitempty" doc:"Send no prompt: ask for a login to each MCP server that needs one, and list them all."`
	Resume       resumeLimits      `json:"resume,omitempty" doc:"When the conversation is too old to resume."`
	Warm         script.Duration   `json:"warm,omitempty" doc:"How long to keep the conversation's process, and a spare one."`
	Stall        script.Duration   `json:"stall,omitempty" doc:"How long the agent may be silent."`
	Timeout      script.Duration   `json:"timeout,omitempty" doc:"How long the run may take."`
	OnStart      script.Callback   `json:"on_start,omitempty" lua:"fun(): string?" doc:"Is called when the run's turn has come. A result refuses it, with the code refused and this as its detail."`
	OnWaited     script.Callback   `json:"on_waited,omitempty" lua:"fun(): { model: string?, effort: string? }?" doc:"Is called when the run has waited, also at a usage limit. A result replaces its model and effort."`
	OnEvent      script.Callback   `json:"on_event,omitempty" lua:"fun(event: bridge.AgentEvent)" doc:"Hears of progress. Kinds besides the agent's own are queued, busy, paused, held, terminal_busy, terminal_waiting, started, asking, answered and, each second, tick."`
	OnRequest    script.Callback   `json:"on_request,omitempty" lua:"fun(request: bridge.AgentRequest): bridge.AgentDecision?" doc:"Decides every request. Without it or ask, all that the profile leaves to the owner is denied."`
	Ask          bool              `json:"ask,omitempty" doc:"Without on_request, each request becomes a request event, whose question outlives a restart."`
	HandOver     string            `json:"hand_over,omitempty" doc:"What is added to the prompt if the conversation has been another engine's. bridge poll then shows its end."`
	GoOn         string            `json:"go_on,omitempty" doc:"The prompt with which the turn then goes on. The request and its decision follow it, as JSON."`
}

// agentOptions are those that a turn and a build share.
type agentOptions struct {
	Engine agent.Choice      `json:"engine,omitempty" doc:"Which agent runs. A conversation that was another's begins afresh."`
	Effort string            `json:"effort,omitempty" doc:"How hard the model thinks, as the engine names it. By default the agent's own."`
	Plan   bool              `json:"plan,omitempty" doc:"Change nothing until the owner has approved a plan, also in the conversation's later turns."`
	Screen bool              `json:"screen,omitempty" doc:"What needs no asking becomes a request too, marked as unasked."`
	Calls  map[string]string `json:"calls,omitempty" doc:"The descriptions of the bridge's calls by name, which make tools of them, and the other texts of those tools that an engine adds."`
	Shown  []string          `json:"shown,omitempty" doc:"Secret files that commands in the sandbox may read, by their paths in the working folder."`
	CutOff string            `json:"cut_off,omitempty" doc:"The prompt with which it goes on after an outage has cut it off."`
	Steers bool              `json:"steers,omitempty" doc:"The owner's prompt may join the run ahead in its lane, after that run's current tool. The code is then steered."`
}

type resumeLimits struct {
	Idle  script.Duration `json:"idle,omitempty" doc:"The time since its latest turn."`
	Age   script.Duration `json:"age,omitempty" doc:"The time since it began."`
	Turns int             `json:"turns,omitempty" doc:"The number of turns."`
}

func (l resumeLimits) limits() runs.Limits {
	return runs.Limits{Idle: l.Idle, Age: l.Age, Turns: l.Turns}
}

type conversationArg struct {
	Conversation string `json:"conversation" doc:"The conversation's name."`
}

var agentModule = module("agent",
	"Runs of the coding agent.",
	script.DeclareClass[agent.Event]("AgentEvent", "A sign of progress in a run."),
	script.DeclareClass[agent.Todo]("AgentTodo", "One entry of an agent's to-do list."),
	script.DeclareClass[agent.Request]("AgentRequest", "Something that an agent asks of the owner."),
	script.DeclareClass[agent.Question]("AgentQuestion", "A question of an agent's, or a field of an MCP server's form."),
	script.DeclareClass[agent.Decision]("AgentDecision", "The answer to an agent's request."),
	script.DeclareClass[agent.Choice]("EngineChoice", "Picks an engine."),
	script.DeclareClass[agent.Command]("AgentCommand", "One of the owner's or a project's own commands or skills."),
	script.DeclareClass[agent.Invocation]("AgentInvocation", "A use of such a command."),
	script.DeclareClass[agent.Server]("AgentServer", "The state of an MCP server."),
	script.DeclareClass[agent.Model]("Model", "A model that the agent offers."),
	script.DeclareClass[resumeLimits]("ResumeLimits", "When a conversation is too old to resume."),
	script.DeclareClass[runs.Conversation]("Conversation", "A thread of turns in one of the agent's sessions."),
	script.DeclareClass[runs.Remembered]("Grant", "A standing leave that a project remembers."),
	script.DeclareClass[runs.Filed]("Filed", "An earlier message that went to the notes."),
	script.DeclareClass[runs.Info]("RunInfo", "A run that is going or waiting."),
	script.DeclareClass[agent.Usage]("Usage", "What one turn cost."),
	script.DeclareClass[agent.Limit]("AgentLimit", "A reading of one quota."),
	script.DeclareClass[runs.Result]("Run", "How a run ended."),
	// Not Waits: it must take its place in the lane before it gives up the chat's turn.
	declare("turn", script.Effect, "Waits for the lane and takes one turn, showing nothing in the chat.\n\n"+
		"Returns how it ended, also when it failed.\n\n"+
		"bridge.agent.run adds the settings, prompts, typing, progress and approval buttons, and is usually what you want.", turn).AtMost(maxRuns),
	declare("queue", script.Effect, "Takes a place in line for a turn, so that the message can wait for it with no handler.\n\n"+
		"Returns what it waits for: queued, busy, paused, held by an outage, terminal_busy or terminal_waiting. With nil it may start now.\n\n"+
		"If it has to wait, the handler should end. The event turn then comes with data, also after a restart, and its handler "+
		"calls this again. Either way, agent.turn with the same lane takes up the place.", queue).AtMost(maxRuns),
	declare("decide", script.Effect, "Decides what a request, terminal_prompt or build_due event asks.\n\n"+
		"The function is not called if the asker has stopped waiting, and its questions are withdrawn when that happens. "+
		"Without a decision a run's request is denied, and a terminal shows its usual prompt.", decide),
	declare("stop", script.Effect, "Ends the runs that were started in this event's chat or topic.\n\nReturns how many there were.",
		func(c call, a everywhereArg) (int, error) {
			return c.Runs.Stop(c.Job.AsStop(a.Everywhere)), nil
		}),
	declare("conversation", script.Effect, "Looks up a conversation.\n\nReturns it, or nil if the next turn would begin a new one.",
		func(c call, a struct {
			conversationArg
			Resume resumeLimits `json:"resume,omitempty" doc:"When it is too old to resume."`
		}) (*runs.Conversation, error) {
			return c.Runs.Conversation(c.own(a.Conversation), a.Resume.limits()), nil
		}),
	declare("reset", script.Effect, "Ends a conversation for this event and later ones. Earlier messages finish in the old one.",
		func(c call, a conversationArg) (none, error) {
			c.Runs.Reset(c.own(a.Conversation), c.Job.Seq)
			return none{}, nil
		}),
	declare("history", script.Effect, "Lists the titled conversations that this event's user has had in its chat or topic.\n\nReturns them, latest first.",
		func(c call, _ none) ([]runs.Conversation, error) { return c.Runs.History(c.Job) }),
	declare("reopen", script.Effect, "Makes an earlier session of a conversation its current one.\n\n"+
		"The code is busy while the conversation has a run, and gone for a session that is not in its history.",
		func(c call, a struct {
			conversationArg
			Session string `json:"session" doc:"The session's id."`
		}) (none, error) {
			return none{}, c.Runs.Reopen(c.Job, c.own(a.Conversation), a.Session)
		}),
	declare("stop_planning", script.Effect, "Lets a conversation's later turns act although no plan was approved.",
		func(c call, a conversationArg) (none, error) {
			c.Runs.StopPlanning(c.own(a.Conversation))
			return none{}, nil
		}),
	// Not Waits: the chat's next message must find the choice that follows from it.
	script.DeclareClass[agent.About]("Engine", "A kind of coding agent."),
	declare("engines", script.Effect, "Lists the engines that need no declaring.\n\nReturns them, the usual default first.", listEngines),
	declare("engine", script.Effect, "Describes an engine.\n\nReturns that. The code is no_engine for an unknown name.", describeEngine),
	declare("models", script.Effect, "Asks an engine which models it offers, which takes about a second and no request.\n\nReturns them in its order.", listModels),
	declare("divert", script.Effect, "Gives the runs of an engine whose limit is spent to another, until the reset or else for an hour.\n\n"+
		"The code is owner_only, or over if it has no such limit.", divertRuns),
	declare("release", script.Effect, "Ends a conversation and its process, so that a terminal can take its session.\n\n"+
		"Returns how to go on there. The code is none without a conversation, and busy while it has a run.", release),
	declare("adopt", script.Effect, "Makes a conversation go on from a copy of a session that a terminal may have open.\n\n"+
		"The code is busy while the conversation has a run.", adopt),
	declare("places", script.Effect, "Tells where an agent of this event's user finds things, and whether its commands have a sandbox.\n\nReturns that.", places),
	declare("commands", script.Effect, "Lists the owner's own commands and skills, and a project's.\n\n"+
		"Returns them. For a user with whom they are not shared the list is empty.", agentCommands),
	declare("grants", script.Effect, "Lists what the projects remember that they may do unasked.\n\nReturns the grants. For another user the list is empty.",
		func(c call, _ none) ([]runs.Remembered, error) {
			if !c.Job.ByOwner() {
				return []runs.Remembered{}, nil
			}
			return c.Runs.Grants()
		}),
	declare("grant", script.Effect, "Has a project remember a grant, from the next turn on.\n\nThe code is owner_only for another user's message or press.", grant),
	declare("revoke", script.Effect, "Ends a remembered grant, from the next turn on.\n\nThe code is owner_only for another user's message or press.", revoke),
	declare("pause", script.Effect, "Interrupts everything that runs, and lets nothing start until agent.resume.\n\n"+
		"Returns how many runs and builds it interrupted.",
		func(c call, _ none) (int, error) { return c.Pause(c.Job.AsStop(true)) }),
	declare("resume", script.Effect, "Ends a pause.\n\nThe code is owner_only for another user's message or press.", resume),
	declare("outages", script.Effect, "Lists the spent usage limits and expired logins that hold runs.\n\nReturns at most one for each engine.",
		func(c call, _ none) ([]runs.Outage, error) { return c.Runs.Outages(), nil }),
	declare("continue", script.Effect, "Lets all that an outage holds go on in order: at the reset, or at once if none is to come.\n\n"+
		"The code is owner_only for another user's message or press.", continueRuns),
)

func (o turnOptions) request(c call) runs.Request {
	if !c.Job.ByOwner() {
		o.Borrow = ""
	}
	return runs.Request{
		Prompt: o.Prompt, Command: o.Command, Profile: agent.Profiles[cmp.Or(o.Profile, agent.Chat.Name)], System: o.System,
		Denial: o.Denial, Model: o.Model, Conversation: c.own(o.Conversation), Lane: o.Lane, Background: o.Background, Resume: o.Resume.limits(),
		Warm: o.Warm, Stall: o.Stall, Timeout: o.Timeout, Ask: o.Ask, GoOn: o.GoOn, HandOver: o.HandOver, CutOff: o.CutOff, Trails: o.Trails, Listen: o.Listen,
		Choice: o.Engine, Effort: o.Effort, Plan: o.Plan, Screen: o.Screen, Calls: o.Calls, Shown: o.Shown, Steers: o.Steers,
		Invoke: o.Invoke, Servers: o.Servers, Borrow: o.Borrow,
		Reopen: o.Reopen, Title: o.Title, About: o.About, Filed: o.Filed,
	}
}

func queue(c call, a struct {
	Options turnOptions     `json:"options" doc:"The turn. Only its lane, engine, conversation, reopen, borrow, profile, dir, background and steers count, and with that its prompt and filed."`
	Data    json.RawMessage `json:"data" doc:"Plain data for the turn event."`
}) (*string, error) {
	req := a.Options.request(c)
	if a.Options.Dir != "" {
		req.Dir, _ = c.folder(a.Options.Dir) // agent.turn reports a bad one
	}
	if reason := c.Runs.Queue(c.Job, req, a.Data); reason != "" {
		return &reason, nil
	}
	return nil, nil
}

func turn(c call, a struct {
	Options turnOptions `json:"options" doc:"What to run."`
}) (_ runs.Result, failure error) {
	o := a.Options
	req := o.request(c)
	if o.Dir != "" {
		if req.Dir, failure = c.folder(o.Dir); failure != nil {
			return runs.Result{}, failure
		}
	}
	// A mistake in a callback must not cost the answer: the turn goes on without that callback.
	req.OnEvent = func(event agent.Event) {
		if o.OnEvent.IsSet() && failure == nil {
			defer c.Job.Expose()()
			if failure = o.OnEvent.Notify(event); event.Kind == "tick" {
				c.Job.Yield() // what it said goes out now
			}
		}
	}
	call := func(ctx context.Context, f script.Callback, result any, args ...any) {
		failure = cmp.Or(failure, c.callWithin(ctx, f, result, args...))
		c.Job.Yield()
	}
	if o.OnStart.IsSet() {
		req.OnStart = func(ctx context.Context, _ bool) (refusal string) {
			call(ctx, o.OnStart, &refusal)
			return refusal
		}
	}
	if o.OnWaited.IsSet() {
		req.OnWaited = func(ctx context.Context, model, effort *string) {
			var anew *struct {
				Model  string `json:"model,omitempty"`
				Effort string `json:"effort,omitempty"`
			}
			if call(ctx, o.OnWaited, &anew); anew != nil {
				*model, *effort = anew.Model, anew.Effort
			}
		}
	}
	if o.OnRequest.IsSet() {
		req.OnRequest = func(ctx context.Context, request agent.Request) (decision agent.Decision) {
			call(ctx, o.OnRequest, &decision, request)
			return decision
		}
	}
	result := c.Runs.Run(c.Job, req)
	if failure != nil && c.Ctx.Err() == nil {
		c.Log.Error("a run's callback failed", "error", failure)
		c.Inbox.Post(ScriptError(failure, false))
	}
	return result, c.Ctx.Err()
}

func resume(c call, _ none) (none, error) {
	if !c.Job.ByOwner() {
		return none{}, fault.New("owner_only", "only the owner may resume")
	}
	return none{}, c.Runs.Resume(c.Job.Seq)
}

func continueRuns(c call, a struct {
	Engine string `json:"engine" doc:"The outage's engine."`
	AtOnce bool   `json:"at_once,omitempty" doc:"Do not wait for the reset."`
}) (none, error) {
	if !c.Job.ByOwner() {
		return none{}, fault.New("owner_only", "only the owner may continue")
	}
	c.Runs.Continue(a.Engine, a.AtOnce)
	return none{}, nil
}

func grant(c call, a struct {
	Grant runs.Remembered `json:"grant" doc:"What to allow, and where."`
}) (none, error) {
	if !c.Job.ByOwner() {
		return none{}, fault.New("owner_only", "only the owner may grant")
	}
	return none{}, c.Runs.Grant(a.Grant)
}

func revoke(c call, a struct {
	Grant runs.Remembered `json:"grant" doc:"One that agent.grants gave."`
}) (none, error) {
	if !c.Job.ByOwner() {
		return none{}, fault.New("owner_only", "only the owner may revoke")
	}
	return none{}, c.Runs.Revoke(a.Grant)
}

type agentPlaces struct {
	Workspace string   `json:"workspace" doc:"The chat's working folder."`
	Notes     string   `json:"notes,omitempty" doc:"The notes folder, if the user may read it."`
	Projects  []string `json:"projects" doc:"The folders that hold projects, likewise."`
	Sandbox   bool     `json:"sandbox" doc:"Commands run unasked, in a sandbox."`
}

func places(c call, a struct {
	Dir string `json:"dir,omitempty" doc:"The run's folder, whose computer decides about the sandbox."`
}) (agentPlaces, error) {
	sandbox, _ := c.Host.Sandbox() // system.status has the reason
	p := agentPlaces{Workspace: c.Config.Workspace, Projects: []string{}, Sandbox: sandbox != nil && c.Job.ByOwner()}
	if computer := files.Computer(a.Dir); computer != "" {
		p.Sandbox = c.reachesComputers() && c.Computers.HasSandbox(computer)
	}
	if c.Job.May(access.Notes) {
		p.Notes = c.Config.NotesDir
	}
	if c.Job.May(access.Projects) {
		p.Projects = append(p.Projects, c.Config.ProjectRoots...)
	}
	return p, nil
}

type handOff struct {
	Session string `json:"session" doc:"The agent's session id."`
	Dir     string `json:"dir" doc:"The folder that it ran in."`
	Command string `json:"command" doc:"The line that resumes it: for PowerShell on Windows, and for sh elsewhere."`
}

func release(c call, a conversationArg) (handOff, error) {
	old, err := c.Runs.Release(c.Job, c.own(a.Conversation))
	if err != nil {
		return handOff{}, err
	} else if old == nil {
		return handOff{}, fault.New("none", "there is no such conversation")
	}
	return handOff{old.Session, old.Dir, c.resumeCommand(old.Dir, old.Session)}, nil
}

func adopt(c call, a struct {
	Options struct {
		conversationArg
		Session string `json:"session" doc:"The session's id."`
		Dir     string `json:"dir" doc:"The folder that it was started in, which the conversation's turns must use too."`
	} `json:"options" doc:"The conversation and the session."`
}) (none, error) {
	o := a.Options
	dir, err := c.folder(o.Dir)
	if err != nil {
		return none{}, err
	}
	return none{}, c.Runs.Adopt(c.Job, c.own(o.Conversation), o.Session, dir)
}
