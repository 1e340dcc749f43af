-- Short answers that need no agent, each of which fits a phone's screen.

local palette = {}

local LIMIT = 500
local LINE = 110
local TOP = 10
local CHANGES = 5
--- Line ends, a tab, and no-break, narrow, thin, wide and zero-width spaces, each with what it stands for.
local PLAIN = {
  { "\r\n", "\n" }, { "\r", "\n" }, { "\226\128\168", "\n" }, { "\t", " " }, { "\194\160", " " },
  { "\226\128\175", " " }, { "\226\128\137", " " }, { "\227\128\128", " " }, { "\226\128\139", "" },
}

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

--- Reads a Markdown file, less its front matter, with plain line ends and spaces whatever the editor wrote.
---@param path string|false
---@param setting string The setting that names it.
---@param example string A value for that setting.
---@return string? text
---@return string otherwise Why there is no text, or else what to say if it has no entries.
local function read(path, setting, example)
  if not path then
    local line = "bridge.settings." .. setting .. " = " .. example
    return nil, bridge.word("palette_unset", { setting = setting, example = line })
  end
  local text = bridge.fs.read(path)
  if not text then
    return nil, bridge.word("palette_unreadable", { file = short(path), setting = setting })
  end
  text = bridge.text.decode(text)
  for _, odd in ipairs(PLAIN) do
    text = bridge.text.replace(text, odd[1], odd[2])
  end
  local preamble = bridge.re.match(text:sub(1, 8192), [[\A(?:--- *\n(?s:.*?)\n--- *\n)?]])
  return text:sub(#assert(preamble).text + 1), bridge.word("palette_empty", { file = short(path) })
end

--- The top of the to-do file, less what is ticked off.
---@return string
function palette.now()
  local text, otherwise = read(bridge.settings.todo_file, "todo_file", '"~/todo.md"')
  if not text then
    return otherwise
  end
  local lines, total = {}, 0
  for line in text:gmatch("%S[^\n]*") do
    local open = not line:find("^[-*+%d.)]+ +%[[xX]%]")
    total = open and total + 1 or total
    if open and total <= TOP then
      local task = line:match("^[-*+%d.)]+ +%[ %](.*)") or line:match("^[-*+] (.*)")
      local plain = bridge.text.truncate(bridge.text.squeeze(line:match("^#+ (.*)") or line), LINE)
      lines[#lines + 1] = task and item(task) or bridge.word("now_line", { text = plain })
    end
  end
  return #lines > 0 and palette.fit(lines, total) or otherwise
end

--- The open checkboxes of the task files.
---@return string
function palette.tasks()
  local setting, paths, todo = "task_files", bridge.settings.task_files, bridge.settings.todo_file
  if #paths == 0 then
    setting, paths = todo and "todo_file" or setting, { todo --[[@as string]] }
  end
  local lines, items, count = {}, {}, 0
  for _, path in ipairs(paths) do
    local text, problem = read(path, setting, '{ "~/todo.md" }')
    lines[#lines + 1] = not text and problem or nil
    for task in ("\n" .. (text or "")):gmatch("\n[ >]*[-*+%d.)]+ +%[ %] +(%S[^\n]*)") do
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

--- Finds a changelog's entries: its `##` sections, else its list items, else its lines.
---@param text string
---@return string[]
local function entries(text)
  text = "\n" .. text
  local sections = bridge.text.split(text, "\n## ")
  table.remove(sections, 1)
  if #sections > 1 then
    return sections
  end
  local found = {}
  for _, pattern in ipairs({ "\n[-*+] +(%S[^\n]*)", "\n([^#%s][^\n]*)" }) do
    for entry in text:gmatch(pattern) do
      found[#found + 1] = entry
    end
    if #found > 0 then
      break
    end
  end
  return found
end

--- Gives an entry's first line, and of a section also its first point.
---@param entry string
---@return string
local function gist(entry)
  local title, point = bridge.text.trim(entry:match("^[^\n]*")), entry:match("\n([^#%s][^\n]*)")
  return point and title .. ": " .. point:gsub("^[-*+] ", "") or title
end

---@param entry string?
---@return string?
local function date(entry)
  return entry and entry:match("^[^\n]*"):match("%d%d%d%d%-%d%d%-%d%d[ T]?[%d:]*")
end

--- The changelog's latest entries. They are at its top, unless its dates grow downwards.
---@return string
function palette.changes()
  local text, otherwise = read(bridge.settings.changelog_file, "changelog_file", '"~/project/CHANGELOG.md"')
  if not text then
    return otherwise
  end
  local all, lines = entries(text), {}
  local first, last = date(all[1]), date(all[#all])
  local appended = first and last and first < last
  for i = 1, math.min(#all, CHANGES) do
    -- Escaping makes a line longer than it shows, so these are cut to fit rather than counted.
    lines[i] = item(gist(all[appended and #all + 1 - i or i]), LIMIT / CHANGES - 4)
  end
  return #lines > 0 and table.concat(lines, "\n") or otherwise
end

---@param bytes number
---@return string
local function size(bytes)
  local units, unit = { "size_mb", "size_gb", "size_tb", "size_pb" }, 1
  bytes = bytes / 1024 / 1024
  while bytes >= 1000 and unit < #units do
    bytes, unit = bytes / 1024, unit + 1
  end
  return bridge.word(units[unit], { n = string.format(bytes < 10 and "%.1f" or "%.0f", bytes) })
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
  if not load then
    return with_disks({ bridge.word("system_failed", { error = problem }) }, 1)
  end
  return with_disks({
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

return palette
