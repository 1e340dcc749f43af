-- What the host gives the state that tests run in.

---@class bridge.Harness
---@field dispatch fun(name: string, data: any, place: bridge.Place, changes: table): string? # Gives its error.
---@field setup fun(setup: function) # Adds a function to the top level of each event's state.
---@field check fun(changes: table) # Loads the scripts and the setups with the checks of a reload.
---@field reset fun() # Ends every fiber and forgets every setup.
---@field fiber fun(body: function): integer # Makes a coroutine that can be suspended below a host call.
---@field resume fun(fiber: integer)
---@field suspend fun()
---@field set_time fun(time: number)
---@field set_zone fun(zone: string)
---@field render fun(text: string, plain: boolean): string[] # The messages that a text takes, as the phone shows them.
---@field command fun(text: string): string[] # The word and the arguments of a /command, or nothing.
---@field shipped fun(name: string): table
---@field diff fun(expected: string, actual: string): string
local harness = bridge["harness"]

return harness
