-- Hands one stored message after another to the scripts, for `bridge lua replay`.

local harness = require("stdlib.testing.harness")
local world = require("stdlib.testing.world")

local replay = {}

--- Calls that tell a script nothing that it could not have been told at the time.
local FAITHFUL = {
  ["chat.send"] = true, ["chat.edit"] = true, ["chat.delete"] = true, ["chat.react"] = true, ["chat.typing"] = true,
  ["chat.progress"] = true, ["chat.home"] = true, ["chat.wait"] = true, ["inbox.note"] = true, ["inbox.said"] = true,
  ["store.get"] = true, ["store.set"] = true, ["store.keys"] = true, ["agent.reset"] = true, ["time.sleep"] = true,
  ["agent.queue"] = true, ["inbox.claim"] = true, ["agent.places"] = true, ["access.may"] = true,
  ["inbox.refused"] = true, ["agent.engine"] = true, ["agent.conversation"] = true,
  ["agent.outages"] = true, -- asked after each answer, only to bring back a notice
}

---@type { owner: integer, home: integer, store: table }
local setting

---@param given { owner: integer, home: integer, store: table }
function replay.open(given)
  setting, world.OWNER = given, given.home
end

--- Makes the recorded route say when its test begins and ends.
---@param name string
---@return function
local function marking(name)
  return function()
    local route = require("stdlib.registry").route(name) or {}
    local match = route.match
    route.match = function(msg)
      bridge.inbox.note("", "matching")
      local matched, why = match(msg)
      bridge.inbox.note("")
      return matched, why
    end
  end
end

--- Notes which calls the stored record cannot answer.
---@param found { to_match: string[], to_reply: string[] }
---@param runs bridge.Run[]
local function watch(found, runs)
  local seen, turns = { to_match = {}, to_reply = {} }, 0
  function world.on_call(name)
    if name == "agent.turn" then
      turns = turns + 1
      if runs[turns] then
        -- What led up to a run went into its prompt, and its answer is the recorded one whatever that was.
        seen.to_reply, found.to_reply = {}, {}
        return
      end
    end
    -- A transcript is not stored, and it decides the route as well as the reply.
    if name == "voice.hear" then
      found.to_match[#found.to_match + 1], found.to_reply[#found.to_reply + 1] = "bridge." .. name, "bridge." .. name
      return
    end
    local list = world.job.why == "matching" and "to_match" or (world.job.route or "") ~= "" and "to_reply"
    if list and not FAITHFUL[name] and not seen[list][name] then
      seen[list][name] = true
      table.insert(found[list], "bridge." .. name)
    end
  end
end

---@param past { message: bridge.MessageData, time: number, route: string, runs: bridge.Run[] }
---@return table
function replay.message(past)
  local bot, msg = world.reset(), past.message
  local found = { to_match = {}, to_reply = {}, replies = {} }
  bot.store, world.allow_errors = setting.store, true
  harness.people({ owner = setting.owner, home = setting.home, allowed = { msg.chat, msg.from.id } })
  world.set_time(past.time)
  for _, run in ipairs(past.runs) do
    bot.agent.answer(run --[[@as bridge.testing.Turn]])
  end
  harness.setup(marking(past.route))
  watch(found, past.runs)
  local id = assert(harness.send(msg))
  world.settle()
  local job = world.jobs[id]
  for _, message in ipairs(bot.messages) do
    local file = message.file
    if message.event == job.id then
      table.insert(found.replies, file and (file.name or file.path:match("[^/\\]*$")) or message.text)
    end
  end
  if #found.replies == 0 and #bot.agent.runs == 0 then
    found.replies[1] = bot.reactions[msg.message_id]
  end
  found.route, found.waiting = job.route or "", not job.done
  return found
end

return replay
