-- Goes on with a terminal's conversation in a copy, and tells the terminal what happened there.

local conversation = require("conversation")
local format = require("format")
local projects = require("features.projects.projects")
local router = require("stdlib.router")
local session_text = require("features.sessions.text")
local terminals = require("features.sessions.terminals")

require("features.projects.work") -- for projects.uses.work

local copies = {}

--- How many characters of a message, and of an answer, a terminal is told.
local TOLD_WORDS, TOLD_ANSWER = 800, 2000

---@class bridge.Thread
---@field terminal? bridge.Terminal The terminal whose conversation it is a copy of.

---@class bridge.Project
---@field copy? bridge.Thread The copy of a terminal's conversation, which stands in for the project's own.

---@class bridge.RunOptions
---@field borrow? string A terminal's session, from a copy of which a new conversation begins.
---@field resume? bridge.ResumeLimits By default those of the settings.

--- Gives the copy of a terminal's conversation in a chat or topic. Each prompt that is typed there leads to a new one.
---@param place bridge.Replies
---@param known bridge.Terminal
---@return bridge.Thread
local function thread_of(place, known)
  local terminal = terminals.find(known.id) or known
  return {
    key = ("%s:%s:%d"):format(format.key("terminal", place), terminal.id, terminal.prompted or terminal.started),
    profile = "project",
    dir = terminal.dir,
    project = terminal.dir:match("[^/\\]+$") or terminal.name,
    terminal = terminal,
  }
end

--- Takes one turn in the copy of a terminal's conversation.
---@param msg bridge.Message
---@param terminal bridge.Terminal
---@param words? string What the sender asked, if not all that they typed.
function copies.talk(msg, terminal, words)
  if not msg.owner then
    return msg:reply(bridge.word("owner_only"))
  end
  conversation.talk(msg, { thread = thread_of(msg, terminal), words = words })
end

--- Does what /work does for a project, in a copy.
---@param msg bridge.Message
---@param thread bridge.Thread
---@param words string The first task, if any. The project's name may stand before it, as in any other /work.
function copies.work(msg, thread, words)
  local name = thread.project --[[@as string]]
  words = bridge.text.trim((words .. " "):sub(1, #name + 1) == name .. " " and words:sub(#name + 1) or words)
  projects.uses.work(msg, { act = "work", project = { name = name, path = thread.dir, copy = thread }, words = words })
end

--- Finds the copy that the owner means by swiping one of its answers, or a message of its terminal.
---@param msg bridge.Message
---@return bridge.Thread?
function copies.swiped(msg)
  local origin = router.about(msg.swiped)
  local thread = origin.kind == "terminal" and thread_of(msg, origin.terminal) or projects.swiped(msg)
  return msg.owner and thread and thread.terminal and thread or nil
end

--- Finds the terminals that a message names before a colon.
---@param msg bridge.Message
---@return { terminals: bridge.Terminal[], words: string }?
function copies.addressed(msg)
  local name, words = msg.typed:match("^([^:\n]+):(.*)$")
  if not name or not msg.owner or words:find("^//") then
    return nil
  end
  local wanted, found = bridge.text.lower(bridge.text.trim(name)), {}
  for _, terminal in ipairs(terminals.list()) do
    found[#found + 1] = format.among(terminal.aliases, wanted) and terminal or nil
  end
  -- A session of that name which listens now and then gets the message when it next does.
  local session = #found > 0 and bridge.sessions.find(name)
  if #found > 0 and not (session and session.recent and session.since) then
    return { terminals = found, words = bridge.text.trim(words) }
  end
end

--- Handles a message that names a terminal, or asks which one it means.
---@param msg bridge.Message
---@param found? { terminals: bridge.Terminal[], words: string }
function copies.send(msg, found)
  local chosen = msg.again and bridge.store.get("terminal:for:" .. msg.id)
  local words = found and found.words or bridge.text.trim(msg.typed:match(":(.*)") or "")
  local terminal = chosen or found and #found.terminals == 1 and found.terminals[1]
  local task = (words .. " "):match("^/work%s+(.*)")
  if not terminal and not found then
    msg:reply({ text = bridge.word("terminal_gone"), buttons = { { format.chat_button(msg) } } })
  elseif not terminal and found then
    msg:reply(terminals.menu(found.terminals, "terminal_which", function(candidate)
      return { action = "terminal_choice", data = { id = msg.id, terminal = candidate } }
    end))
  elseif task then
    copies.work(msg, thread_of(msg, terminal), task)
  elseif words == "" and format.bare(msg) and not msg.quote then
    terminals.show(msg, terminal)
  elseif format.among(bridge.settings.stop_words, (format.plain(words):gsub("^/", ""))) then
    msg:reply(terminals.word("terminal_no_stop", terminal))
  else
    copies.talk(msg, terminal, words)
  end
end

--- Handles the choice of a terminal for a message.
---@param press bridge.Press
---@param data { id: integer, terminal: bridge.Terminal }
function copies.chosen(press, data)
  assert(bridge.store.set("terminal:for:" .. data.id, data.terminal))
  format.retry(press, data.id, "terminal_name")
end

--- Leaves a note for a terminal. In strict mode no text of the chat's may reach a prompt.
---@param id string
---@param prompt string
---@param text string
local function tell(id, prompt, text)
  local note = bridge.settings.strict and bridge.prompt("terminal_told_strict")
    or session_text.as_data(prompt, { text })
  local told, problem, code = bridge.terminal.tell(id, note)
  assert(told or code == "no_computer", problem) -- the run itself says that
end

--- Finds the terminal that one of the owner's runs is in a copy of.
---@param options bridge.RunOptions
---@return bridge.Terminal?
local function copied(options)
  return options.msg and options.msg.owner and type(options.about) == "table" and options.about.terminal or nil
end

--- Readies a run in a copy. The terminal hears of it now, since a run that never answers may still change files.
---@param options bridge.RunOptions
function copies.prepare(options)
  local terminal, edits = copied(options), options.profile == "work"
  if terminal then
    options.borrow, options.resume = terminal.id, {} -- no limits: a new copy would lack what this one has done
    options.prompt = options.prompt .. "\n" .. bridge.prompt(edits and "terminal_copy_work" or "terminal_copy")
    local words = bridge.text.truncate(options.msg.typed, TOLD_WORDS)
    tell(terminal.id, edits and "terminal_told_work" or "terminal_told_words", words)
  end
end

---@param answered bridge.filter.answered
function copies.answered(answered)
  local terminal = answered.msg.owner and (answered.origin.thread or {}).terminal
  if terminal then
    tell(terminal.id, "terminal_told_answer", bridge.text.truncate(answered.text, TOLD_ANSWER))
  end
  if answered.msg.route == "terminal_name" then -- the choice was kept until now, for a Retry
    bridge.store.set("terminal:for:" .. answered.msg.id, nil)
  end
end

return copies
