-- Shows the difference between any two commits or trees, in a way that suits a phone.

local format = require("format")
local held = require("features.computers.held")
local tables = require("stdlib.tables")

local diff = {}

--- A change within all three limits is shown whole in the chat. One file's hunks need only keep to the last.
local SMALL_FILES, SMALL_LINES, SMALL_TEXT = 5, 60, 3200
--- How many files a larger one lists at a time.
local LISTED = 12

--- What to show. It is plain data, and travels in the buttons, which are the owner's alone.
---@class bridge.DiffView
---@field range bridge.DiffRange The repository's folder, and the ids of the two commits or trees.
---@field title string What it is a diff of, as plain text.
---@field origin? table Where a swipe on any of its messages goes.

--- Words a file with its counts.
---@param file bridge.DiffFile
---@return string
local function entry(file)
  local line = bridge.word(file.binary and "build_binary_change" or "build_change", {
    path = format.path(file.path, 120), insertions = file.insertions, deletions = file.deletions,
  })
  return file.old_path and bridge.word("diff_renamed", { old = format.path(file.old_path, 120), new = line }) or line
end

---@param view bridge.DiffView
---@param listing bridge.DiffListing
---@return string
local function heading(view, listing)
  local totals = bridge.word(listing.total == 1 and "build_one_file" or "build_files", {
    files = listing.total, insertions = listing.insertions, deletions = listing.deletions,
  })
  return bridge.word("diff_heading", { title = view.title, totals = totals })
end

--- The view's origin, which also names the file if a message is about one.
---@param view bridge.DiffView
---@param file bridge.DiffFile?
---@return table?
local function origin(view, file)
  return view.origin and tables.merge({ diff_file = file and file.path }, view.origin)
end

---@param label string
---@param action string
---@param data table
---@return bridge.Button
local function button(label, action, data)
  return { text = label, action = action, data = data, owner = true, keep = true }
end

---@param view bridge.DiffView
---@param problem string?
---@param code string?
local function fail(view, problem, code)
  if not held.hold(code, view.range.dir) then
    bridge.send(bridge.word("diff_failed", { error = bridge.text.truncate(problem or "", 1000) }))
  end
end

--- Sends a file that the host has written, and removes it.
---@param view bridge.DiffView
---@param options bridge.chat.SendOptions
---@param name string
---@param path string?
---@param problem string? Why there is no path.
---@param code string?
local function send_written(view, options, name, path, problem, code)
  if not path then
    return fail(view, problem, code)
  end
  options.file = { path = path, name = (name:gsub("[%c%s/\\:*?\"<>|]+", "-")) }
  local sent, failure = pcall(bridge.send, options)
  bridge.fs.remove(path)
  if not sent then
    bridge.send(bridge.word("build_diff_unsent", { error = failure }))
  end
end

--- Sends the page of the whole change, or of one file.
---@param view bridge.DiffView
---@param file bridge.DiffFile?
function diff.page(view, file)
  bridge.chat.typing(true)
  local name = (file and format.path(file.path:match("[^/]*$"), 80) or bridge.text.truncate(view.title, 80)) .. ".html"
  local options = { text = file and entry(file), origin = origin(view, file), silent = true }
  send_written(view, options, name, bridge.diff.page(view.range, {
    title = view.title,
    number = file and file.number,
    binary = bridge.word("diff_page_binary"),
    secret = bridge.word("diff_secret"),
    too_large = bridge.word("diff_page_too_large"),
  }))
end

--- Sends the patch.
---@param view bridge.DiffView
function diff.patch(view)
  bridge.chat.typing(true)
  local name = bridge.text.truncate(view.title, 80) .. ".diff"
  send_written(view, { origin = origin(view), silent = true }, name, bridge.diff.patch(view.range))
end

--- Words a file with its hunks.
---@param view bridge.DiffView
---@param file bridge.DiffFile
---@return string? text Nil if they do not fit in a message, or cannot be read.
local function section(view, file)
  if file.secret then
    return entry(file) .. "\n" .. bridge.word("diff_secret")
  end
  local hunks = bridge.diff.text(view.range, file.number)
  if hunks and bridge.text.len(hunks) <= SMALL_TEXT then
    return entry(file) .. (hunks ~= "" and "\n" .. bridge.text.code_block(hunks, "diff") or "")
  end
end

--- Sends one file's hunks, in the chat if they fit and else as a page.
---@param view bridge.DiffView
---@param file bridge.DiffFile
function diff.file(view, file)
  local text = section(view, file)
  if not text then
    return diff.page(view, file)
  end
  bridge.send({ text = text, origin = origin(view, file), silent = true })
end

--- Words a whole change, if it is small.
---@param view bridge.DiffView
---@param listing bridge.DiffListing
---@return string?
local function whole(view, listing)
  if listing.total > SMALL_FILES or listing.insertions + listing.deletions > SMALL_LINES then
    return nil
  end
  local text = heading(view, listing)
  for _, file in ipairs(listing.files) do
    local part = section(view, file)
    if not part then
      return nil
    end
    text = text .. "\n\n" .. part
  end
  return bridge.text.len(text) <= SMALL_TEXT and text or nil
end

--- Makes the message that lists files, each with its button.
---@param view bridge.DiffView
---@param listing bridge.DiffListing
---@param skip integer How many files come before these.
---@return bridge.chat.SendOptions
local function list(view, listing, skip)
  local lines, rows, last = { heading(view, listing), "" }, {}, {}
  for i, file in ipairs(listing.files) do
    lines[#lines + 1] = entry(file)
    rows[i] = { button(format.path(file.path, 36), "diff_file", { view = view, file = file }) }
  end
  if skip > 0 then
    last[1] = button(bridge.word("button_diff_back"), "diff_list", { view = view, skip = skip - LISTED })
  end
  if listing.total > skip + LISTED then
    lines[#lines + 1] = bridge.word("build_more", { n = listing.total - skip - LISTED })
    last[#last + 1] = button(bridge.word("button_diff_more"), "diff_list", { view = view, skip = skip + LISTED })
  end
  last[#last + 1] = button(bridge.word("button_diff_patch"), "diff_patch", { view = view })
  rows[#rows + 1] = last
  return { text = table.concat(lines, "\n"), buttons = rows }
end

--- Turns a list to other files.
---@param view bridge.DiffView
---@param skip integer
---@param id integer The list's message.
function diff.turn(view, skip, id)
  local listing, problem, code = bridge.diff.files(view.range, { skip = skip, limit = LISTED })
  if not listing then
    return fail(view, problem, code)
  end
  bridge.chat.edit(tables.merge({ id = id }, list(view, listing, skip)))
end

--- Shows a change where the event came from: a small one whole, and a larger one as its files and a page.
---@param view bridge.DiffView
function diff.show(view)
  local listing, problem, code = bridge.diff.files(view.range, { limit = LISTED })
  if not listing then
    return fail(view, problem, code)
  elseif listing.total == 0 then
    bridge.send({ text = bridge.word("diff_none", view), origin = origin(view) })
    return
  end
  local text, about = whole(view, listing), origin(view, listing.total == 1 and listing.files[1] or nil)
  if not text then
    bridge.send(tables.merge({ origin = about }, list(view, listing, 0)))
    return diff.page(view)
  end
  local row = {
    button(bridge.word("button_diff_page"), "diff_page", { view = view }),
    button(bridge.word("button_diff_patch"), "diff_patch", { view = view }),
  }
  bridge.send({ text = text, buttons = { row }, origin = about })
end

--- Tells the agent which file's diff a message swipes. A name that could pass for words is left to `bridge poll`.
---@param run bridge.RunOptions
function diff.name_swiped(run)
  local swiped = run.msg and run.msg.swiped and run.msg.swiped.origin
  local path = type(swiped) == "table" and swiped.diff_file
  if path and not run.command then
    local plain = #path <= 200 and path:find("^[%w_./@+%[%]()-]+$") and not bridge.settings.strict
    run.prompt = run.prompt .. "\n" .. bridge.prompt(plain and "diff_swiped" or "diff_swiped_quoted", { path = path })
  end
end

return diff
