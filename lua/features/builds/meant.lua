-- Text that goes to a conversation, but may have been meant for a build. Nothing is guessed: a button offers the build.

local router = require("stdlib.router")
local spelling = require("stdlib.spelling")

local meant = {}

--- How many finished builds are looked through.
local RECENT = 10

--- Reads `build shop add a till` and `biuld shop: add a till`.
---@param msg bridge.Message
---@return bridge.ProjectUse?
---@return string? label
local function mistyped(msg)
  local verb, name, task = msg.typed:match("^(%a+) +([^%s:]+):? +(%S.*)")
  local match = verb and (verb:lower() == "build" or spelling.near(verb, { "build" })) and bridge.project.resolve(name)
  if match and match.exact and match.project then
    local label = bridge.word("button_build", { project = match.project.name })
    return { act = "build", words = task, project = match.project }, label
  end
end

--- Reads text that is typed right below a message of a build that is still going, or has only just spoken.
---@param msg bridge.Message
---@return bridge.ProjectUse?
---@return string? label
local function unswiped(msg)
  local origin = router.about(msg.previous)
  for _, b in ipairs(origin.kind == "build" and bridge.build.list(RECENT) or {}) do
    local fresh = msg.time - msg.previous.time <= bridge.time.seconds(bridge.settings.follow_within)
    if b.id == origin.id and not b.fate and (fresh or b.state ~= "finished") then
      local project = { name = origin.project, path = origin.dir }
      return { act = "build", words = msg.typed, after = b.id, project = project }, bridge.word("button_to_build", b)
    end
  end
end

--- Makes the button that gives a message to a build after all, if its form or place suggests one.
---@param msg bridge.Message
---@return bridge.Button?
function meant.button(msg)
  if not msg.owner or msg.swiped or msg.again or msg.opened or not msg.typed:find("^[^@/]") then
    return nil
  end
  local use, label = mistyped(msg)
  if not use then
    use, label = unswiped(msg)
  end
  return use and { text = label, action = "project_choice", data = { id = msg.id, use = use }, owner = true }
end

return meant
