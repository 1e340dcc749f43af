---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Runs of the coding agent.
---@class bridge.agent
bridge.agent = {}

---A table used by `bridge.agent.turn`.
---@class bridge.agent.TurnOptions
---@field prompt string # The instruction. Keep other people's words out of it: the agent gets those from bridge poll.
---@field profile? "chat"|"project"|"work"|"capture" # What the agent may do. By default chat.
---@field system? string # The system prompt. In a project it is added to the agent's own.
---@field denial? string # What the agent is told when its profile refuses a call, or a denial gives no reason.
---@field dir? string # The working folder. By default the workspace.
---@field model? string # A model's name or alias. By default the agent's own.
---@field engine? bridge.EngineChoice # Which agent runs. A conversation that was another's begins afresh.
---@field effort? string # How hard the model thinks, as the engine names it. By default the agent's own.
---@field plan? boolean # Change nothing until the owner has approved a plan, also in the conversation's later turns.
---@field screen? boolean # What needs no asking becomes a request too, marked as unasked.
---@field calls? table<string, string> # The descriptions of the bridge's calls by name, which make tools of them, and the other texts of those tools that an engine adds.
---@field shown? string[] # Secret files that commands in the sandbox may read, by their paths in the working folder.
---@field cut_off? string # The prompt with which it goes on after an outage has cut it off.
---@field steers? boolean # The owner's prompt may join the run ahead in its lane, after that run's current tool. The code is then steered.
---@field filed? bridge.Filed[] # Earlier messages of the same sender in this chat, which bridge poll shows too.
---@field trails? boolean # End with the answer even if background work goes on. Otherwise the turn waits for that.
---@field listen? boolean # Send no prompt, and follow a conversation's pending background work until it leads to an answer, or another run wants the lane.
---@field conversation? string # A name under which turns resume each other. Without it the run starts fresh.
---@field reopen? string # An earlier session of that conversation to go on with. Any other session is ignored.
---@field title? string # Lists the conversation in agent.history, under the first title that it gets.
---@field about? any # Plain data that agent.history gives with it.
---@field lane? string # Runs in one lane keep order and never overlap. By default the conversation, or script.
---@field borrow? string # A terminal's session. If the conversation begins with this turn, and not after a reset, it begins from a copy of that, once the terminal is idle.
---@field background? boolean # Let conversations go first, for up to 30 seconds.
---@field command? boolean # The prompt is one of the agent's commands, such as /compact. Never set it for a message's text.
---@field invoke? bridge.AgentInvocation # Runs one of agent.commands, and the prompt goes with it.
---@field servers? boolean # Send no prompt: ask for a login to each MCP server that needs one, and list them all.
---@field resume? bridge.ResumeLimits # When the conversation is too old to resume.
---@field warm? bridge.Duration # How long to keep the conversation's process, and a spare one.
---@field stall? bridge.Duration # How long the agent may be silent.
---@field timeout? bridge.Duration # How long the run may take.
---@field on_start? fun(): string? # Is called when the run's turn has come. A result refuses it, with the code refused and this as its detail.
---@field on_waited? fun(): { model: string?, effort: string? }? # Is called when the run has waited, also at a usage limit. A result replaces its model and effort.
---@field on_event? fun(event: bridge.AgentEvent) # Hears of progress. Kinds besides the agent's own are queued, busy, paused, held, terminal_busy, terminal_waiting, started, asking, answered and, each second, tick.
---@field on_request? fun(request: bridge.AgentRequest): bridge.AgentDecision? # Decides every request. Without it or ask, all that the profile leaves to the owner is denied.
---@field ask? boolean # Without on_request, each request becomes a request event, whose question outlives a restart.
---@field hand_over? string # What is added to the prompt if the conversation has been another engine's. bridge poll then shows its end.
---@field go_on? string # The prompt with which the turn then goes on. The request and its decision follow it, as JSON.

---An earlier message that went to the notes.
---@class bridge.Filed
---@field ids integer[] # The id of each of its parts.
---@field path? string # Its note, relative to the notes folder.

---A use of such a command.
---@class bridge.AgentInvocation
---@field name string # The command's name.
---@field arguments? string # The text after it, which no shell gets.

---When a conversation is too old to resume.
---@class bridge.ResumeLimits
---@field idle? bridge.Duration # The time since its latest turn.
---@field age? bridge.Duration # The time since it began.
---@field turns? integer # The number of turns.

---A thread of turns in one of the agent's sessions.
---@class bridge.Conversation
---@field session string # The agent's session id.
---@field dir string # The folder that it runs in.
---@field model string # The model that answered last.
---@field began number # When it began.
---@field last number # When its latest turn ended.
---@field turns integer # How many turns it has had.
---@field context? integer # How full the model's context is, in percent.
---@field borrowed? boolean # The session is a terminal's, so the next turn goes on in a copy.
---@field copy_of? string # The terminal's session that it went on from.
---@field reopened? boolean # It had ended once, and its age and turns count from its reopening.
---@field planning? boolean # Its turns change nothing until the owner has approved a plan.
---@field note? string # What the agent is told with its next prompt.
---@field left? string # The session of the engine that had it before, until the new one has answered.
---@field title? string # The title that its first turn gave.
---@field about? any # The data that its latest turn gave with a title.
---@field user? integer # Whose turn that was.
---@field chat integer # The chat's id.
---@field thread integer # The topic's id, or 0.

---A kind of coding agent.
---@class bridge.Engine
---@field name string # What picks it.
---@field title string # What people call it.
---@field installed boolean # Its program is there.
---@field install? string # The command that installs it.
---@field login? string # The command that logs it in.
---@field variable? string # The variable in .env that names its program.
---@field lacks? string[] # What it cannot do or guarantee, as codes.

---A model that the agent offers.
---@class bridge.Model
---@field name string # What the option model takes.
---@field default? boolean # It answers unless another is chosen.
---@field efforts? string[] # What the option effort takes with it, least first.

---A table used by `bridge.agent.release`.
---@class bridge.agent.ReleaseResult
---@field session string # The agent's session id.
---@field dir string # The folder that it ran in.
---@field command string # The line that resumes it: for PowerShell on Windows, and for sh elsewhere.

---A table used by `bridge.agent.adopt`.
---@class bridge.agent.AdoptOptions
---@field conversation string # The conversation's name.
---@field session string # The session's id.
---@field dir string # The folder that it was started in, which the conversation's turns must use too.

---A table used by `bridge.agent.places`.
---@class bridge.agent.PlacesResult
---@field workspace string # The chat's working folder.
---@field notes? string # The notes folder, if the user may read it.
---@field projects string[] # The folders that hold projects, likewise.
---@field sandbox boolean # Commands run unasked, in a sandbox.

---One of the owner's or a project's own commands or skills.
---@class bridge.AgentCommand
---@field name string # What the agent's terminal calls it, without the slash.
---@field word string # What a chat calls it: up to 32 small letters, digits and underscores. It may be empty.
---@field description string # What it does, in one line.

---A standing leave that a project remembers.
---@class bridge.Grant
---@field action "shell"|"fetch"|"tool"|"read"|"start"|"skip" # What it allows. read gives builds a copy of a secret file, and skip remembers a refusal to start.
---@field scope string # The command, host, tool, path in the project or file of settings. A command that ends in * may have further arguments.
---@field dir string # The project's folder, or the workspace.

---Something that an agent asks of the owner.
---@class bridge.AgentRequest
---@field kind string # One of tool, question and plan; start, for hooks and MCP servers; or an MCP server's form or login.
---@field action? "shell"|"read"|"edit"|"fetch"|"tool"|"start" # What a tool would do, whichever engine asks. fetch includes a web search.
---@field tool string # The engine's name for the tool.
---@field subject string # The exact command, path, URL, query or plan.
---@field detail? string # Every other input, such as the content to write.
---@field description? string # The agent's own account of the purpose. It may be untrue.
---@field diff? string # For an edit, what it would change, as a unified diff.
---@field sandbox? "inside"|"leaves" # Whether a command stays in the sandbox, where there is one. A fetch that leaves it is a command's connection to a host.
---@field unasked? boolean # The profile or a grant allows it, so it goes ahead unless a filter refuses.
---@field ruled? boolean # An ask rule names it, so no grant would cover it.
---@field grant? string # The host, tool or commands, one a line, that a standing grant would cover, if one is offered.
---@field questions? bridge.AgentQuestion[] # What the agent asks.

---A question of an agent's, or a field of an MCP server's form.
---@class bridge.AgentQuestion
---@field question string # The question, which is also the key of its answer.
---@field header? string # A short title.
---@field multi_select? boolean # Whether several options may be chosen, joined by commas.
---@field options bridge.AgentQuestionOptions[] # The choices.
---@field type? "text"|"number"|"integer"|"boolean"|"choice" # In a form, what the answer must be. A boolean is true or false, and several choices are one a line.
---@field optional? boolean # In a form, whether it may stay unanswered.

---A table used by `bridge.AgentQuestion`.
---@class bridge.AgentQuestionOptions
---@field label string # The answer.
---@field description? string # What choosing it means.

---The answer to an agent's request.
---@class bridge.AgentDecision
---@field allow? boolean # Whether the agent may go ahead.
---@field always? boolean # With allow, also gives the standing grant that was offered, which its project remembers. Without, a refusal to start is remembered.
---@field shell? boolean # With allow, lets every command of this turn run unasked, unless it leaves a sandbox.
---@field message? string # What the agent is told about a denial.
---@field answers? table<string, string> # With allow, the answers by question.
---@field unanswered? boolean # It is a denial only because nobody answered.

---Waits for the lane and takes one turn, showing nothing in the chat.
---
---bridge.agent.run adds the settings, prompts, typing, progress and approval buttons, and is usually what you want.
---@param options bridge.agent.TurnOptions # What to run.
---@return bridge.Run? result How it ended, also when it failed.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.turn(options) end

---Takes a place in line for a turn, so that the message can wait for it with no handler.
---
---If it has to wait, the handler should end. The event turn then comes with data, also after a restart, and its handler calls this again. Either way, agent.turn with the same lane takes up the place.
---@param options bridge.agent.TurnOptions # The turn. Only its lane, engine, conversation, reopen, borrow, profile, dir, background and steers count, and with that its prompt and filed.
---@param data any # Plain data for the turn event.
---@return string? result What it waits for: queued, busy, paused, held by an outage, terminal_busy or terminal_waiting. With nil it may start now.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.queue(options, data) end

---Decides what a request, terminal_prompt or build_due event asks.
---
---The function is not called if the asker has stopped waiting, and its questions are withdrawn when that happens. Without a decision a run's request is denied, and a terminal shows its usual prompt.
---@param id string # The id in the event's data.
---@param decide fun(request: bridge.AgentRequest): bridge.AgentDecision? # Gets what is asked.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.decide(id, decide) end

---Ends the runs that were started in this event's chat or topic.
---@param everywhere? boolean # Also end those of every other place. Only the owner ends other people's.
---@return integer? result How many there were.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.stop(everywhere) end

---Looks up a conversation.
---@param conversation string # The conversation's name.
---@param resume? bridge.ResumeLimits # When it is too old to resume.
---@return bridge.Conversation? result It, or nil if the next turn would begin a new one.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.conversation(conversation, resume) end

---Ends a conversation for this event and later ones. Earlier messages finish in the old one.
---@param conversation string # The conversation's name.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.reset(conversation) end

---Lists the titled conversations that this event's user has had in its chat or topic.
---@return bridge.Conversation[]? result Them, latest first.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.history() end

---Makes an earlier session of a conversation its current one.
---
---The code is busy while the conversation has a run, and gone for a session that is not in its history.
---@param conversation string # The conversation's name.
---@param session string # The session's id.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.reopen(conversation, session) end

---Lets a conversation's later turns act although no plan was approved.
---@param conversation string # The conversation's name.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.stop_planning(conversation) end

---Lists the engines that need no declaring.
---@return bridge.Engine[]? result Them, the usual default first.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.engines() end

---Describes an engine.
---@param engine? bridge.EngineChoice # Which one.
---@param session? string # A session, whose engine is then meant.
---@return bridge.Engine? result That. The code is no_engine for an unknown name.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.engine(engine, session) end

---Asks an engine which models it offers, which takes about a second and no request.
---@param engine? bridge.EngineChoice # Which one.
---@return bridge.Model[]? result Them in its order.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.models(engine) end

---Gives the runs of an engine whose limit is spent to another, until the reset or else for an hour.
---
---The code is owner_only, or over if it has no such limit.
---@param from string # The outage's engine.
---@param to bridge.EngineChoice # The one that stands in.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.divert(from, to) end

---Ends a conversation and its process, so that a terminal can take its session.
---@param conversation string # The conversation's name.
---@return bridge.agent.ReleaseResult? result How to go on there. The code is none without a conversation, and busy while it has a run.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.release(conversation) end

---Makes a conversation go on from a copy of a session that a terminal may have open.
---
---The code is busy while the conversation has a run.
---@param options bridge.agent.AdoptOptions # The conversation and the session.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.adopt(options) end

---Tells where an agent of this event's user finds things, and whether its commands have a sandbox.
---@param dir? string # The run's folder, whose computer decides about the sandbox.
---@return bridge.agent.PlacesResult? result That.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.places(dir) end

---Lists the owner's own commands and skills, and a project's.
---@param dir? string # The project's folder.
---@param engine? bridge.EngineChoice # Which one.
---@return bridge.AgentCommand[]? result Them. For a user with whom they are not shared the list is empty.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.commands(dir, engine) end

---Lists what the projects remember that they may do unasked.
---@return bridge.Grant[]? result The grants. For another user the list is empty.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.grants() end

---Has a project remember a grant, from the next turn on.
---
---The code is owner_only for another user's message or press.
---@param grant bridge.Grant # What to allow, and where.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.grant(grant) end

---Ends a remembered grant, from the next turn on.
---
---The code is owner_only for another user's message or press.
---@param grant bridge.Grant # One that agent.grants gave.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.revoke(grant) end

---Interrupts everything that runs, and lets nothing start until agent.resume.
---@return integer? result How many runs and builds it interrupted.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.pause() end

---Ends a pause.
---
---The code is owner_only for another user's message or press.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.resume() end

---Lists the spent usage limits and expired logins that hold runs.
---@return bridge.Outage[]? result At most one for each engine.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.outages() end

---Lets all that an outage holds go on in order: at the reset, or at once if none is to come.
---
---The code is owner_only for another user's message or press.
---@param engine string # The outage's engine.
---@param at_once? boolean # Do not wait for the reset.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.agent.continue(engine, at_once) end
