---@meta
-- Where the core scripts apply filters, and to what. Further features describe theirs beside their own code.

--- Before any route sees a message. A result keeps it from all of them.
---@alias bridge.filter.received bridge.Message

--- A route has matched, and is about to run.
---@class bridge.filter.routed
---@field msg bridge.Message The message.
---@field route string The route's name.

--- A route's `match` raised an error, so that route is skipped.
---@class bridge.filter.route_error
---@field msg bridge.Message The message.
---@field route string The route's name.
---@field error string The error, with file and line.

--- A message's route has ended.
---@alias bridge.filter.handled bridge.Message

--- Before `bridge.send` or `msg:reply` sends anything.
---@alias bridge.filter.send bridge.chat.SendOptions

--- Before `bridge.agent.run` starts. A result refuses the run, and is the Markdown that says why.
--- For a build the profile is `build`, and `project` is set.
---@alias bridge.filter.run bridge.RunOptions

--- A run or a build has its turn, which may be long after the `run` filters. A result refuses it, as theirs does.
---@alias bridge.filter.start bridge.RunOptions

--- An agent asks for something. A result is the `bridge.AgentDecision`, and the owner is not asked.
--- One that is `unasked` goes ahead without a result. From a build it also has `project` and `build`.
---@alias bridge.filter.request bridge.AgentRequest

--- Decides which conversation a chat or topic has.
---@class bridge.filter.conversation
---@field place bridge.Place The chat or topic.
---@field thread bridge.Thread The conversation, to change in place.

--- A conversation's answer has been sent.
---@class bridge.filter.answered
---@field msg bridge.Message The message that it answers.
---@field text string The answer, as Markdown.
---@field origin table The origin that the answer was sent with.

--- Before /status answers.
---@class bridge.filter.status
---@field msg bridge.Message The command.
---@field lines string[] The Markdown to add to.

--- /stop found no run to end. A result is the Markdown that says what was stopped instead.
---@alias bridge.filter.stop bridge.Message

--- "Stop all" was sent.
---@class bridge.filter.stop_all
---@field msg bridge.Message The command.
---@field lines string[] Add a line of Markdown for whatever the filter stops.

--- Before /loops answers.
---@class bridge.filter.loops
---@field msg bridge.Message The command.
---@field lines string[] Add a short line of Markdown for each thing that is open.
