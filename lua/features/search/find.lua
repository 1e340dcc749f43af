-- Searches the notes and past conversations with no agent, and opens what was found.

local conversation = require("conversation")

local find = {}

---@class bridge.FindQuery
---@field words string
---@field skip integer How many hits earlier pages have shown.
---@field user integer Whose search it is.

local PAGE = 5
--- How long a search may keep silent.
local PATIENCE = 1
--- A note of more characters comes as a file.
local SHOWN = 3500

---@param hit bridge.Hit
---@return string
local function date(hit)
  return bridge.time.format(bridge.word("find_date"), hit.time)
end

---@param hit bridge.Hit
---@param n integer
---@return string
local function describe(hit, n)
  local title = hit.kind == "note" and bridge.text.tail(hit.title, 100) or bridge.text.truncate(hit.title, 50)
  local lines = { bridge.word("find_hit_" .. hit.kind, { n = n, title = title, time = date(hit) }) }
  for _, line in ipairs(hit.lines or {}) do
    lines[#lines + 1] = line ~= title and bridge.word("find_line", { text = line }) or nil
  end
  return table.concat(lines, "\n")
end

---@param to bridge.Message|bridge.Press
---@param query bridge.FindQuery
---@param found bridge.Found
local function show(to, query, found)
  local parts, buttons = {}, {}
  for i, hit in ipairs(found.hits) do
    local name = hit.kind == "note" and hit.title:match("([^/]*)%.%a+$") or hit.title
    name = name:match("^%d%d%d%d%-%d%d%-%d%d %d%d%d%d (.+)") or name -- the date would leave no room for the title
    local label = bridge.word("button_found", { n = query.skip + i, title = bridge.text.truncate(name, 40) })
    parts[i] = describe(hit, query.skip + i)
    buttons[i] = { { text = label, action = "find_open", data = hit.id, owner = to.owner, keep = true } }
  end
  if found.more then
    local label = bridge.word("button_more_found")
    local further = { words = query.words, skip = query.skip + PAGE, user = query.user }
    buttons[#buttons + 1] = { { text = label, action = "find_more", data = further, owner = to.owner, keep = true } }
  end
  parts[1] = parts[1] or bridge.word("find_none", { words = bridge.text.truncate(query.words, 100) })
  parts[#parts + 1] = found.no_notes and bridge.word("find_no_notes", { error = found.no_notes })
  to:reply({ text = table.concat(parts, "\n\n"), buttons = buttons })
end

--- Answers with one page of hits.
---@param to bridge.Message|bridge.Press
---@param query bridge.FindQuery
function find.page(to, query)
  if to.from.id ~= query.user then -- in a group, a tap must not show the tapper's own things for another's words
    return to:reply(bridge.word("find_gone"))
  end
  local options = { words = query.words, skip = query.skip, limit = PAGE, patience = PATIENCE }
  local found, problem, code = bridge.search.find(options)
  if code == "indexing" then
    to:reply({ text = bridge.word("find_indexing"), silent = true })
    bridge.chat.typing(true)
    options.patience = nil
    found, problem, code = bridge.search.find(options)
  end
  if not found then
    return to:reply(bridge.word(code == "bad_words" and "find_usage" or "find_failed", { error = problem }))
  end
  show(to, query, found)
end

--- Sends a note. A swipe on it discusses the note.
---@param hit bridge.Hit
local function send_note(hit)
  local text, origin = hit.text or "", { kind = "note", path = hit.title }
  if bridge.text.len(text) > SHOWN then
    local file = { name = hit.title:match("[^/]*$"), content = text }
    return bridge.send({ file = file, text = bridge.word("find_note", { title = hit.title }), origin = origin })
  end
  -- As Markdown, front matter would turn into a heading.
  local front, body = text:match("^%-%-%-\r?\n(.-)\r?\n%-%-%-\r?\n(.*)$")
  text = front and bridge.text.code_block(front) .. "\n" .. body or text
  bridge.send({ text = bridge.word("find_note", { title = hit.title, text = text }), origin = origin })
end

--- Sends a question with its answer. A swipe on it goes on with that conversation.
---@param hit bridge.Hit
local function send_exchange(hit)
  local asked = bridge.text.truncate(bridge.text.squeeze(hit.asked or ""), 1000)
  conversation.deliver(bridge.word("find_exchange", {
    time = date(hit),
    project = hit.thread and hit.thread.project,
    asked = asked ~= "" and bridge.word("find_line", { text = asked }) or nil,
    text = hit.text,
  }), { origin = hit.thread and { kind = "conversation", thread = hit.thread, session = hit.session } })
end

---@param press bridge.Press
---@param id string
function find.open(press, id)
  local hit, problem, code = bridge.search.open(id)
  if not hit then
    press:reply(bridge.word(code == "gone" and "find_gone" or "find_unreadable", { error = problem }))
  elseif hit.kind == "note" then
    send_note(hit)
  else
    send_exchange(hit)
  end
end

return find
