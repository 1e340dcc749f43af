-- What the bridge adds below an agent's answer: the files that it changed, and how its planning stands.

local changes = require("features.projects.changes")
local meant = require("features.builds.meant")

local footer = {}

--- Words what goes below an answer, if anything, and gives that its buttons.
---@param msg bridge.Message
---@param run bridge.Run
---@param options bridge.chat.SendOptions The answer's.
---@return string?
function footer.make(msg, run, options)
  local thread, lines = options.origin.thread, {}
  local profile = changes.profile(msg, thread)
  if run.changes then
    lines[1] = changes.describe(run.changes, options)
  elseif profile == "work" and run.plan ~= "open" then
    lines[1] = bridge.word("work_no_changes")
  end
  if run.plan == "open" then
    lines[#lines + 1] = bridge.word("plan_open")
  elseif run.plan == "approved" and profile == "project" and thread.project and msg.owner then
    local project = { name = thread.project, path = thread.dir, copy = thread.terminal and thread }
    local data = { id = msg.id, use = { act = "work", project = project, words = bridge.prompt("plan_carry_out") } }
    local label = bridge.word("button_carry_out", project)
    options.buttons = { { { text = label, action = "project_choice", data = data, owner = true } } }
  end
  local to_build = profile ~= "work" and not options.buttons and meant.button(msg)
  options.buttons = to_build and { { to_build } } or options.buttons
  return lines[1] and table.concat(lines, "\n")
end

--- Puts our words below an agent's, outside any code block that it has left open.
---@param text string
---@param below string
---@return string
function footer.join(text, below)
  local open
  for fence, rest in ("\n" .. text):gmatch("\n([`~][`~][`~]+)([^\n]*)") do
    if not open then
      open = not rest:find("`") and fence or nil
    elseif fence:sub(1, #open) == open and not rest:find("%S") then
      open = nil
    end
  end
  return text .. (open and "\n" .. open or "") .. "\n\n" .. below
end

return footer
