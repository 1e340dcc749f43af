-- Gives the owner's standing orders to a run. They go into the system prompt, which then changes only when one is
-- recorded or retired, so the model's cache lasts and a retired order is gone from the next turn.

local agent = require("features.agent.agent")
local briefing = require("features.agent.briefing")

local standing = {}

--- More directives, or longer ones, would cost each request more than the round trip that they save.
local MOST, MOST_BYTES = 150, 12000

---@class bridge.RunOptions
---@field orders? { system: string?, prompt: string? } What the directives have added to those two.

---@param options bridge.RunOptions
---@param field "system"|"prompt"
---@param text string
local function append(options, field, text)
  options.orders[field], options[field] = text, options[field] .. text
end

--- Puts the directives that the ledger confirms into the system prompt. Acknowledgements are an agent's words, and
--- stay out of it.
---@param options bridge.RunOptions
---@param entries bridge.Directive[]
---@return string? note What to add to the prompt.
local function give(options, entries)
  local orders, new = {}, {}
  for _, entry in ipairs(entries) do
    if entry.received then
      local date = bridge.time.format("%Y-%m-%d", entry.at)
      orders[#orders + 1] = bridge.prompt("directives_order", { id = entry.id, date = date, text = entry.text })
      new[#new + 1] = not entry.acks and entry.id or nil
    end
  end
  if #orders > 0 then
    options.system = options.system or briefing.system(options.profile or "chat", options.dir)
    append(options, "system", "\n\n" .. bridge.prompt("directives_given", { orders = table.concat(orders, "\n") }))
  end
  return #new > 0 and bridge.prompt("directives_new", { ids = table.concat(new, ", ") }) or nil
end

--- Sends a run to read the directives itself, unless that would be a request spent on nothing new.
---@param options bridge.RunOptions
---@param count bridge.DirectiveCount? Nil when the file cannot be read. The agent then finds out why, and can say so.
---@return string? note
local function refer(options, count)
  if count and count.unacked > 0 then
    return bridge.prompt("directives_unacked", count)
  end
  local read = count and options.conversation and bridge.agent.conversation(options.conversation, agent.limits())
  return not read and bridge.prompt("directives_standing") or nil
end

--- The `run` filter.
---@param options bridge.RunOptions
function standing.tell(options)
  if options.profile == "capture" or not bridge.access.may("directives") then
    return
  end
  local count, note = bridge.directives.count(), nil
  options.orders = {}
  if not count or count.all > 0 then
    local fits = count and count.all <= MOST and count.bytes <= MOST_BYTES and not bridge.settings.strict
    local entries = fits and bridge.directives.list()
    if entries then
      note = give(options, entries)
    else
      note = refer(options, count)
    end
  end
  local paused = assert(bridge.system.status()).paused
  note = paused and bridge.prompt("directives_after_pause") or note
  if note and not options.command then
    append(options, "prompt", "\n" .. note)
  end
  options.orders = not paused and options.orders or nil -- it will read the latest itself
end

-- A wait for a reset takes hours, in which the owner may record or retire one.
table.insert(agent.refresh, function(options)
  if options.orders then
    for field, text in pairs(options.orders) do
      options[field] = bridge.text.replace(options[field] or "", text, "")
    end
    standing.tell(options)
  end
end)

return standing
