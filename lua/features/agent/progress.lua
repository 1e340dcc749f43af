-- Shows that a run is alive: typing, the tools and text so far, and a holding line when it takes long.

local router = require("stdlib.router")

local progress = {}

local TOOLS_SHOWN = 4
local TEXT_SHOWN = 1500

---@class bridge.Progress
---@field msg? bridge.Message
---@field told? boolean
---@field hold_after number
---@field seconds integer How long the agent has worked, not counting waits for the owner.
---@field tools string[]
---@field text string
---@field holding? integer The id of the holding line.
local methods = {}
local meta = { __index = methods }

---@param msg bridge.Message?
---@param slow boolean? The work is known to be slow.
---@param told boolean? The message has been told already that it waits.
---@return bridge.Progress
function progress.new(msg, slow, told)
  local hold_after = bridge.time.seconds(slow and bridge.settings.holding_after_slow or bridge.settings.holding_after)
  return setmetatable({ msg = msg, told = told, hold_after = hold_after, seconds = 0, tools = {}, text = "" }, meta)
end

---@param line string
function methods:add_line(line)
  if self.tools[#self.tools] ~= line then
    table.insert(self.tools, line)
  end
  if #self.tools > TOOLS_SHOWN then
    table.remove(self.tools, 1)
  end
  self.text = ""
end

--- Shows that a message waits, and says what for unless that is only the messages before it.
---@param msg bridge.Message
---@param reason string
function progress.waiting(msg, reason)
  msg:react(bridge.word("react_queued"))
  if reason == "paused" then
    msg:reply(bridge.word("waiting_for_resume"))
  elseif reason == "busy" then
    msg:reply({ text = bridge.word("waiting_for_agent", { n = bridge.settings.agent_limit }), silent = true })
  elseif not msg.again and router.is_open(msg.previous)
    and msg.previous.origin.kind == "question" and msg.previous.origin.typed == false then
    msg:reply({ text = bridge.word("waiting_for_button"), silent = true })
  end
end

function methods:tick()
  self.seconds = self.seconds + 1
  if self.seconds >= self.hold_after and not self.holding then
    self.holding = bridge.send({ text = bridge.word("holding"), silent = true })
  end
end

---@param event bridge.AgentEvent
function methods:on_event(event)
  local kind = event.kind
  if kind == "tick" then
    return self:tick()
  elseif kind == "started" or kind == "answered" then
    return bridge.chat.typing(true)
  elseif kind == "asking" then -- the question must be the last thing in the chat, and the bot is not at work meanwhile
    bridge.chat.typing(false)
    return bridge.chat.progress()
  elseif kind == "queued" or kind == "paused" or kind == "busy" then
    return self.msg and not self.told and progress.waiting(self.msg, kind)
  elseif not bridge.settings.progress then
    return
  elseif kind == "text" then
    self.text = bridge.text.tail(event.text or "", TEXT_SHOWN)
  elseif kind == "tool" then
    local detail = bridge.text.truncate(bridge.text.squeeze(event.detail or ""), 80)
    self:add_line(bridge.word("progress_tool", { tool = event.tool, detail = detail }))
  else
    self:add_line(bridge.word("progress_" .. kind))
  end
  bridge.chat.progress(table.concat(self.tools, "\n") .. "\n\n" .. self.text)
end

--- Ends what is showing. The holding line goes once the answer is out, and stays after a failure.
---@param failed boolean
function methods:finish(failed)
  bridge.chat.typing(false)
  bridge.chat.progress()
  local holding = self.holding
  if holding and not failed then
    bridge.finally(function()
      bridge.chat.delete(holding)
    end)
  end
end

return progress
