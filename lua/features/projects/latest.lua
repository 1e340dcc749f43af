-- Which conversation gets unswiped text. Each chat or topic has a home conversation. `@project` or a swipe makes a
-- detour to another, which lasts while that one is the last to have been spoken to or to have answered.

local format = require("format")

local latest = {}

---@class bridge.Detour
---@field thread bridge.Thread
---@field home bridge.Thread The home conversation then. A change of that ends the detour.
---@field time number When it was last spoken to, or answered.
---@field left? boolean The home conversation has had a turn since, while this one was still at work.

--- Each user has conversations of their own, and so a detour of their own. An event that nobody sent has none.
---@param place bridge.Place|bridge.Replies
---@return string?
local function key_of(place)
  local from = (place --[[@as bridge.Message]]).from
  return type(from) == "table" and format.key("detour", place) .. ":" .. from.id or nil
end

--- A run that only waits does not count: that may take hours.
---@param thread bridge.Thread
---@return boolean
local function is_running(thread)
  for _, run in ipairs(assert(bridge.system.status()).runs) do
    if run.lane == thread.key and run.started and not run.listens then
      return true
    end
  end
  return false
end

--- Finds the home conversation of a chat or topic. The `conversation` filters may change it.
---@param place bridge.Place|bridge.Replies
---@return bridge.Thread
function latest.home(place)
  local thread = { key = "chat:" .. place.chat .. ":" .. place.thread }
  bridge.apply("conversation", { place = place, thread = thread })
  return thread
end

--- Tells whether a conversation has a turn now, or had one within a time.
---@param thread bridge.Thread
---@param within string|number
---@return boolean
function latest.is_going(thread, within)
  local talk = bridge.agent.conversation(thread.key)
  return talk and bridge.time.now() - talk.last <= bridge.time.seconds(within) or is_running(thread)
end

--- The conversation that gets a sender's text in place of the home one, if any.
---@param place bridge.Place|bridge.Replies
---@return bridge.Thread?
function latest.detour(place)
  local key, within = key_of(place), bridge.settings.follow_within
  ---@type bridge.Detour?
  local detour = key and bridge.store.get(key)
  if not detour or detour.thread.project and not bridge.access.may("projects") then
    return nil
  end
  local home = latest.home(place)
  if home.key ~= detour.home.key or home.profile ~= detour.home.profile then
    return nil
  elseif detour.left then
    return is_running(detour.thread) and not latest.is_going(home, within) and detour.thread or nil
  end
  local fresh = bridge.time.now() - detour.time <= bridge.time.seconds(within)
  return (fresh or latest.is_going(detour.thread, within)) and detour.thread or nil
end

--- Ends a sender's detour.
---@param place bridge.Place|bridge.Replies
function latest.forget(place)
  local key = key_of(place)
  if key and bridge.store.get(key) then
    bridge.store.set(key, nil)
  end
end

--- Notes that a conversation has been spoken to, or has answered.
---@param msg bridge.Message
---@param thread bridge.Thread
function latest.note(msg, thread)
  local key = key_of(msg)
  if not key then
    return
  end
  local home = latest.home(msg)
  if thread.key ~= home.key then
    bridge.store.set(key, { thread = thread, home = home, time = bridge.time.now() })
    return
  end
  local detour = bridge.store.get(key)
  if detour then
    detour.left = true
    bridge.store.set(key, is_running(detour.thread) and detour or nil)
  end
end

return latest
