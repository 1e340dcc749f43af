-- What the host gives the state that tests run in.

---@class bridge.Harness
---@field people fun(people: { owner: integer, home: integer, allowed: integer[] }) # Says whom the bot obeys.
---@field change fun(changes: table) # Gives each later event the test's settings, words and prompts.
---@field setup fun(setup: function) # Adds a function to the top level of each event's state.
---@field check fun() # Loads the scripts and the setups with the checks of a reload.
---@field settle fun(): nil, string? # Returns when every handler has ended or waits, with the first failure.
---@field next_id fun(): integer # Gives Telegram's next id for a message.
---@field send fun(message: table): integer # Gives its id in the inbox.
---@field message_id fun(message: { id: integer, event: integer }): integer # Gives Telegram's id for one of the bot's.
---@field press fun(press: table)
---@field post fun(event: table)
---@field tell fun(event: bridge.AgentEvent) # Reports an event of the agent whose turn is being played.
---@field request fun(request: table): bridge.AgentDecision # Makes a request of that agent.
---@field rest fun(seconds: number): boolean # Waits for any change, and tells whether the caller has been ended.
---@field spawn fun(first: function, second: function) # Runs both beside the test, until one returns.
---@field command fun(command: table): table? # Runs a session's command, and gives its reply.
---@field set_time fun(time: number)
---@field set_zone fun(zone: string)
---@field render fun(text: string, plain: boolean): string[] # The messages that a text takes, as the phone shows them.
---@field shipped fun(name: string): table
---@field diff fun(expected: string, actual: string): string
local harness = bridge["harness"]

return harness
