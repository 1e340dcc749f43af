-- What every agent is told besides its task, and the options that runs and builds share.

local registry = require("stdlib.registry")

local briefing = {}

--- Makes the system prompt of a profile.
---@param profile string
---@param dir string? The run's folder.
---@return string
function briefing.system(profile, dir)
  local parts = { bridge.prompts[profile] and bridge.prompt(profile) or "" }
  local places = assert(bridge.agent.places(dir))
  if profile ~= "capture" then
    parts[#parts + 1] = bridge.prompt("calls")
    parts[#parts + 1] = bridge.prompt(places.sandbox and "shell_contained" or "shell_asks")
  end
  if profile == "chat" then
    parts[#parts + 1] = places.notes and bridge.prompt("where_notes", { dir = places.notes })
    parts[#parts + 1] = places.projects[1]
      and bridge.prompt("where_projects", { dirs = table.concat(places.projects, ", ") })
  elseif profile ~= "capture" then
    parts[#parts + 1] = bridge.prompt("subfolders")
  end
  return table.concat(parts, "\n\n")
end

--- Tells whether any filter wants to see requests. If none does, what needs no asking costs no event.
---@return boolean
local function screened()
  for _, filter in ipairs(registry.filters) do
    if filter.on == "request" then
      return true
    end
  end
  return false
end

--- The options that come from the settings and prompts alone.
---@param profile string
---@return table
function briefing.options(profile)
  local calls = {}
  for name in pairs(bridge.prompts) do
    local call = name:match("^tool_(.+)")
    if call then
      calls[call] = bridge.prompt(name)
    end
  end
  if profile == "capture" then
    calls.poll, calls.note = bridge.prompt("capture_poll"), bridge.prompt("capture_note")
  end
  local cut_off = bridge.prompt("cut_off") .. "\n" .. bridge.prompt("data_rule")
  return { calls = calls, cut_off = cut_off, screen = screened(), stall = bridge.settings.stall_after }
end

return briefing
