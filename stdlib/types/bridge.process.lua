---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Runs programs.
---@class bridge.process
bridge.process = {}

---A table used by `bridge.process.run`.
---@class bridge.process.RunOptions
---@field args string[] # The program and its arguments. No shell reads them.
---@field dir? string # The folder to run in, as for bridge.fs; by default the workspace.
---@field env? table<string, string> # Variables to add to the environment.
---@field stdin? string # The standard input.
---@field timeout? bridge.Duration # When to end the program and its children; by default after a minute.

---A table used by `bridge.process.run`.
---@class bridge.process.RunResult
---@field code integer # The exit code, or -1 if a signal ended the program.
---@field stdout string # The standard output.
---@field stderr string # The standard error.
---@field truncated boolean # Whether output past the limit was dropped.

---Runs a program to its end.
---
---The first 4 MiB of each output are kept. The program gets the bridge's environment without the bridge's secrets, but it runs as the owner and can open whatever the owner can.
---@param options bridge.process.RunOptions # What to run.
---@return bridge.process.RunResult? result Its exit code and output, also when it exits with an error. The code of a failure is "not_found", "timeout", "denied" or "failed".
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.process.run(options) end
