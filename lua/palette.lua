-- Short answers that need no agent, each of which fits a phone's screen.

local palette = {}

local LIMIT = 500
local LINE = 110
local CHANGES = 5

--- Joins as many whole lines of Markdown as fit, and says how many are left out.
---@param lines string[]
---@param total? integer How many there are, if not all were worded.
---@return string
function palette.fit(lines, total)
  total = total or #lines
  local whole = table.concat(lines, "\n")
  if total == #lines and bridge.text.len(whole) <= LIMIT then
    return whole
  end
  local kept, room = {}, LIMIT - bridge.text.len(bridge.word("palette_more", { n = total }))
  for i, line in ipairs(lines) do
    line = i == 1 and bridge.text.truncate(line, room - 1) or line
    room = room - bridge.text.len(line) - 1
    if room < 0 then
      break
    end
    kept[i] = line
  end
  kept[#kept + 1] = total > #kept and bridge.word("palette_more", { n = total - #kept }) or nil
  return table.concat(kept, "\n")
end

---@param text string
---@param length? integer
---@return string
local function item(text, length)
  return bridge.word("palette_item", { text = bridge.text.truncate(bridge.text.squeeze(text), length or LINE) })
end

---@param path string
---@return string
local function short(path)
  return bridge.text.tail(path, 60)
end

---@param setting string
---@param example string
---@return string
local function unset(setting, example)
  local line = "bridge.settings." .. setting .. " = " .. example
  return bridge.word("palette_unset", { setting = setting, example = line })
end

--- Reads a Markdown file, less its front matter.
---@param path string
---@param setting string The setting that names it.
---@return string? text
---@return string problem
local function read(path, setting)
  local text = bridge.fs.read(path)
  if not text then
    return nil, bridge.word("palette_unreadable", { file = short(path), setting = setting })
  end
  local preamble = bridge.re.match(text:sub(1, 8192), [[\A\x{FEFF}?(?:---\r?\n(?s:.*?)\n---\r?\n)?]])
  return text:sub(#assert(preamble).text + 1), ""
end

--- The top of the to-do file, less what is ticked off.
---@return string
function palette.now()
  local path = bridge.settings.todo_file
  if not path then
    return unset("todo_file", '"~/todo.md"')
  end
  local text, problem = read(path, "todo_file")
  if not text then
    return problem
  end
  local lines, left = {}, 0
  for _, line in ipairs(bridge.text.lines(text)) do
    if line:find("%S") and not line:find("^%s*[-*+] %[[xX]%]") then
      left = left + 1
      if left <= 10 then
        local task = line:match("^%s*[-*+] %[ %](.*)") or line:match("^%s*[-*+] (.*)")
        local plain = bridge.text.truncate(bridge.text.squeeze(line:match("^#+ (.*)") or line), LINE)
        lines[left] = task and item(task) or bridge.word("now_line", { text = plain })
      end
    end
  end
  return left > 0 and palette.fit(lines, left) or bridge.word("palette_empty", { file = short(path) })
end

--- The open checkboxes of the task files.
---@return string
function palette.tasks()
  local settings = bridge.settings
  local setting, paths = "task_files", settings.task_files
  if #paths == 0 and not settings.todo_file then
    return unset(setting, '{ "~/todo.md" }')
  elseif #paths == 0 then
    setting, paths = "todo_file", { settings.todo_file }
  end
  local lines, items, count = {}, {}, 0
  for _, path in ipairs(paths) do
    local text, problem = read(path, setting)
    lines[#lines + 1] = not text and problem or nil
    for task in ("\n" .. (text or "")):gmatch("\n[ \t]*[-*+%d.)]+ %[ %][ \t]+(%S[^\n]*)") do
      count = count + 1
      items[count] = count <= 40 and item(task) or nil
    end
  end
  if count > 0 or #lines < #paths then
    lines[#lines + 1] = bridge.word(count > 0 and "tasks_heading" or "tasks_none", { n = count })
  end
  local total = #lines + count
  for _, line in ipairs(items) do
    lines[#lines + 1] = line
  end
  return palette.fit(lines, total)
end

--- Splits a changelog into entries: its `##` sections, each with its first point; else its points or lines.
---@param text string
---@return string[]
local function entries(text)
  local sections, points, plain, open = {}, {}, {}, false
  for _, line in ipairs(bridge.text.lines(text)) do
    local heading, point = line:match("^## +(%S.*)"), line:match("^[-*+] +(%S.*)")
    if heading then
      sections[#sections + 1], open = heading, true
    elseif line:find("^[^#%s]") then
      table.insert(point and points or plain, point or line)
      if open then
        sections[#sections], open = sections[#sections] .. ": " .. (point or line), false
      end
    end
  end
  return #sections > 1 and sections or #points > 0 and points or #sections > 0 and sections or plain
end

--- The changelog's latest entries. They are at its top, unless its dates grow downwards.
---@return string
function palette.changes()
  local path = bridge.settings.changelog_file
  if not path then
    return unset("changelog_file", '"~/project/CHANGELOG.md"')
  end
  local text, problem = read(path, "changelog_file")
  if not text then
    return problem
  end
  local all, first, last = entries(text), nil, nil
  for _, entry in ipairs(all) do
    last = entry:match("%d%d%d%d%-%d%d%-%d%d[ T]?[%d:]*") or last
    first = first or last
  end
  local appended, lines = first and first < last, {}
  for i = 1, math.min(#all, CHANGES) do
    -- Escaping makes a line longer than it shows, so these are cut to fit rather than counted.
    lines[i] = item(all[appended and #all + 1 - i or i], LIMIT / CHANGES - 4)
  end
  return #lines > 0 and table.concat(lines, "\n") or bridge.word("palette_empty", { file = short(path) })
end

---@param bytes number
---@return string
local function size(bytes)
  local units, unit = { "MB", "GB", "TB", "PB" }, 1
  bytes = bytes / 1024 / 1024
  while bytes >= 1000 and unit < #units do
    bytes, unit = bytes / 1024, unit + 1
  end
  return string.format(bytes < 10 and "%.1f %s" or "%.0f %s", bytes, units[unit])
end

---@param word string
---@param space bridge.Space|bridge.Disk
---@return string
local function fullness(word, space)
  return bridge.word(word, {
    path = space.path and short(space.path),
    percent = math.floor(space.percent + 0.5),
    free = size(space.free),
    total = size(space.total),
  })
end

---@param lines string[]
---@param most number
---@return string
local function with_disks(lines, most)
  local disks, problem = bridge.machine.disks(bridge.settings.disks)
  if not disks or #disks == 0 then
    lines[#lines + 1] = bridge.word(disks and "disks_none" or "system_failed", { error = problem })
  end
  for i, disk in ipairs(disks or {}) do
    lines[#lines + 1] = i <= most and fullness("system_disk", disk) or nil
  end
  return palette.fit(lines)
end

--- How full each disk is.
---@return string
function palette.disk()
  return with_disks({}, math.huge)
end

--- The processor, the memory and the first disk.
---@return string
function palette.system()
  local load, problem = bridge.machine.load()
  return with_disks(not load and { bridge.word("system_failed", { error = problem }) } or {
    bridge.word("system_cpu", { percent = math.floor(load.cpu + 0.5), cores = load.cores }),
    fullness("system_memory", load.memory),
  }, 1)
end

--- Whatever is open, as the `loops` filters tell it.
---@param msg bridge.Message
---@return string
function palette.loops(msg)
  local open = { msg = msg, lines = {} }
  local questions, taken = bridge.chat.open_questions() or 0, bridge.terminal.unanswered() or 0
  open.lines[1] = questions > 0 and bridge.word("loops_questions", { n = questions }) or nil
  open.lines[#open.lines + 1] = taken > 0 and bridge.word("loops_taken", { n = taken }) or nil
  bridge.apply("loops", open)
  return #open.lines > 0 and palette.fit(open.lines) or bridge.word("loops_none")
end

--- The directives that no agent has acknowledged, newest first.
---@return string
function palette.directives()
  local list, lines = assert(bridge.directives.list(true)), {}
  for i = 1, math.min(#list, 30) do
    local entry = list[#list + 1 - i]
    local text = bridge.text.truncate(bridge.text.squeeze(entry.text), LINE)
    local word = entry.received and "directives_line" or "directives_line_edited"
    lines[i] = bridge.word(word, { id = entry.id, text = text })
  end
  return #list > 0 and palette.fit(lines, #list) or bridge.word("directives_none")
end

return palette
