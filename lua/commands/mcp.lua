-- Lists the MCP servers of a conversation's agent, and logs in to those that need it.

local agent = require("features.agent.agent")
local changes = require("features.projects.changes")
local choices = require("features.agent.choices")
local conversation = require("conversation")
local projects = require("features.projects.projects")

---@param msg bridge.Message
---@param _ any
---@param run bridge.Run?
---@param problem string?
---@param failed bridge.Run?
function agent.finish.servers(msg, _, run, problem, failed)
  if not run then
    return conversation.report(msg, problem --[[@as string]], failed)
  end
  local lines = {}
  for _, server in ipairs(run.servers or {}) do
    lines[#lines + 1] = bridge.word("server_" .. server.state, server)
    lines[#lines + 1] = server.detail
      and bridge.word("server_detail", { detail = bridge.text.truncate(bridge.text.squeeze(server.detail), 200) })
  end
  msg:reply(lines[1] and table.concat(lines, "\n") or bridge.word("servers_none"))
end

bridge.command({
  name = "mcp",
  owner = true,
  run = projects.in_conversation(function(msg, thread)
    agent.start({
      prompt = "",
      servers = true,
      conversation = thread.key,
      profile = changes.profile(msg, thread),
      effort = choices.effort(thread),
      dir = thread.dir,
      model = conversation.model(thread),
      msg = msg,
    }, "servers", false)
  end),
})
