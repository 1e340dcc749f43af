-- Sends the owner a file, or a folder as a zip.

local computers = require("features.computers.computers")
local held = require("features.computers.held")
local projects = require("features.projects.projects")

local get = {}

--- A project's name has at most this many parts, as in `work/org/api`.
local NAME_PARTS = 3

--- Takes off the quotation marks that people put around a path with spaces, as a phone may have curled them.
---@param text string
---@return string
local function unquoted(text)
  for _, pair in ipairs({ '^"(.+)"$', "^'(.+)'$", "^`(.+)`$", "^“(.+)”$", "^‘(.+)’$" }) do
    text = text:match(pair) or text
  end
  return text
end

--- Adds the paths that a text can mean if it starts with a project's whole name: `shop/a.txt` or `shop a.txt`.
---@param paths string[]
---@param text string
local function add_named(paths, text)
  local parts = 0
  for at in text:gmatch("()[/\\]") do
    parts = parts + 1
    local match = parts <= NAME_PARTS and bridge.project.resolve(text:sub(1, at - 1))
    if match and match.exact and match.project then
      paths[#paths + 1] = match.project.path .. text:sub(at --[[@as integer]])
    end
  end
  local split = bridge.project.split(text)
  if split and split.match.exact and split.match.project then
    paths[#paths + 1] = split.match.project.path .. "/" .. unquoted(split.rest)
  end
end

--- Lists what a path can mean, likeliest first. The host tries the last in the notes and the workspace.
---@param msg bridge.Message
---@param path string
---@return string[]
local function meanings(msg, path)
  local paths = {}
  if not (path == "~" or path:find("^~?[/\\]") or path:find("^%a:[/\\]")) then
    local project = projects.swiped_project(msg) or projects.bound(msg)
    paths[1] = project and project.path .. "/" .. path
    add_named(paths, (path:gsub("^@", "")))
  end
  paths[#paths + 1] = path
  return paths
end

---@param packed bridge.Packed
---@return string
local function caption(packed)
  local lines = { bridge.word(packed.files and "get_folder" or "get_file", packed) }
  if packed.left_out then
    local names = table.concat(packed.named, ", ") .. (packed.left_out > #packed.named and ", …" or "")
    lines[2] = bridge.word("get_left_out", { n = packed.left_out, names = bridge.text.truncate(names, 300) })
  end
  return table.concat(lines, "\n")
end

---@param msg bridge.Message
function get.command(msg)
  local path = unquoted(msg.args)
  if path == "" then
    return msg:reply(bridge.word("get_usage"))
  end
  bridge.chat.typing(true)
  local paths = meanings(msg, path)
  local packed, problem, code = bridge.search.pack(paths)
  for _, meant in ipairs(code == "offline" and paths or {}) do
    if computers.of(meant) and held.hold(code, meant) then
      return bridge.chat.typing(false)
    end
  end
  if not packed then
    local word = bridge.words["get_" .. code] and "get_" .. code or "get_failed"
    return msg:reply(bridge.word(word, { path = bridge.text.truncate(path, 200), error = problem }))
  end
  msg:reply({ file = { path = packed.path, name = packed.name }, text = caption(packed) })
end

return get
