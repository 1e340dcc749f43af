-- Says where the agent edits a checkout, and words what a turn has changed there.

local format = require("format")
local tables = require("stdlib.tables")

local changes = {}

---@class bridge.Project
---@field work? boolean Set in a binding under which the agent edits the checkout.

--- Gives the profile of a message's turn. A project's conversation edits only for the owner, and only while /work
--- holds, whichever of its answers the message swipes.
---@param msg bridge.Message
---@param thread bridge.Thread
---@return "chat"|"project"|"work"|nil
function changes.profile(msg, thread)
  local bound = thread.profile == "project" and msg.owner and bridge.store.get(format.key("bound", msg))
  return bound and bound.work and bound.path == thread.dir and "work" or thread.profile
end

--- Words a list of files in one line, unless it is empty.
---@param word string
---@param paths bridge.Paths
---@return string?
function changes.names(word, paths)
  local names = {}
  for i, name in ipairs(paths.names or {}) do
    names[i] = bridge.text.code(format.path(name))
  end
  names[#names + 1] = paths.count > #names and bridge.word("work_more", { n = paths.count - #names }) or nil
  return paths.count > 0 and bridge.word(word, { files = table.concat(names, ", ") }) or nil
end

--- Adds a line for each thing that no undo reaches.
---@param lines string[]
---@param made bridge.Changes|bridge.Undone
function changes.add_limits(lines, made)
  lines[#lines + 1] = changes.names("work_beyond", made.beyond)
  lines[#lines + 1] = made.commits and bridge.word("work_commits") or nil
  lines[#lines + 1] = made.error and bridge.word("work_unknown", { error = bridge.text.truncate(made.error, 300) })
end

--- Makes a button for one turn's changes.
---@param what "diff"|"undo"|"redo"
---@param thread bridge.Thread
---@param id string
---@return bridge.Button
function changes.button(what, thread, id)
  local data = { thread = thread, id = id, redo = what == "redo" }
  local action = what == "diff" and "work_diff" or "work_undo"
  return { text = bridge.word("button_" .. what), action = action, data = data, owner = true, keep = true }
end

--- Makes the button that does what /work does.
---@param name string
---@param path string
---@return bridge.Button
function changes.offer(name, path)
  local label = bridge.word("button_work", { project = name })
  return { text = label, action = "work", data = { name = name, path = path }, owner = true }
end

--- Words what a turn has changed, and gives its message the buttons for that.
---@param made bridge.Changes
---@param options bridge.chat.SendOptions With the origin of a conversation.
---@return string
function changes.describe(made, options)
  local listing, lines, thread = made.listing, {}, options.origin.thread
  if listing.total > 0 then
    lines[1] = bridge.word(listing.total == 1 and "work_changed_one" or "work_changed", listing)
    options.buttons = { { changes.button("diff", thread, made.id), changes.button("undo", thread, made.id) } }
  end
  for _, file in ipairs(listing.files or {}) do
    local values = tables.merge(tables.merge({}, file), { path = format.path(file.path) })
    local line = bridge.word(file.binary and "build_binary_change" or "build_change", values)
    local renamed = file.old_path and bridge.word("diff_renamed", { old = format.path(file.old_path), new = line })
    lines[#lines + 1] = renamed or line
  end
  local unlisted = listing.total - #(listing.files or {})
  lines[#lines + 1] = unlisted > 0 and bridge.word("build_more", { n = unlisted }) or nil
  changes.add_limits(lines, made)
  options.origin.changes = made.id
  return table.concat(lines, "\n")
end

--- Tells what a turn that gave no answer has changed all the same.
---@param run bridge.Run
---@param thread bridge.Thread
function changes.tell(run, thread)
  local options = { origin = { kind = "conversation", thread = thread, session = run.session }, silent = true }
  options.text = changes.describe(run.changes, options)
  bridge.send(options)
end

return changes
