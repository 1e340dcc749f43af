-- Goes on with a terminal's conversation in a copy, and tells the terminal what happened there.

local conversation = require("conversation")
local format = require("format")
local router = require("stdlib.router")
local session_text = require("features.sessions.text")
local terminals = require("features.sessions.terminals")

local copies = {}

--- How many characters of a message, and of an answer, a terminal is told.
local TOLD_WORDS, TOLD_ANSWER = 800, 2000

---@class bridge.Thread
---@field terminal? bridge.Terminal The terminal whose conversation it is a copy of.

---@class bridge.Message
---@field borrows? string The id of the terminal that it is addressed to.

---@class bridge.RunOptions
---@field borrow? string A terminal's session, from a copy of which a new conversation begins.
---@field resume? bridge.ResumeLimits By default those of the settings.

--- Names the copy of a terminal in a chat or topic. Each prompt that is typed there leads to a new one.
---@param place bridge.Replies
---@param terminal bridge.Terminal
---@return string
local function key_of(place, terminal)
  return ("%s:%d:%s"):format(format.key("terminal", place), terminal.prompted or terminal.started, terminal.id)
end

--- Finds the id of the terminal that one of the owner's runs is in a copy of.
---@param options bridge.RunOptions
---@return string?
local function copied(options)
  return options.msg and options.msg.owner and (options.conversation or ""):match("^terminal:.*:(.+)$") or nil
end

--- Takes one turn in the copy of a terminal's conversation.
---@param msg bridge.Message
---@param known bridge.Terminal
---@param words? string What the sender asked, if not all that they typed.
---@param key? string The copy, if not that of the terminal as it is now.
function copies.talk(msg, known, words, key)
  if not msg.owner then
    return msg:reply(bridge.word("owner_only"))
  end
  local terminal = terminals.find(known.id) or known
  key, msg.borrows = key or key_of(msg, terminal), terminal.id
  local profile = bridge.store.get("edits:" .. key) and "work" or "project"
  conversation.talk(msg, {
    thread = {
      key = key, profile = profile, dir = terminal.dir, project = terminal.dir:match("[^/\\]+$"), terminal = terminal,
    },
    words = words,
    note = bridge.prompt("terminal_copy_" .. profile),
  })
end

--- Lets a copy edit its folder from now on, and takes a turn if there are words for one.
---@param msg bridge.Message
---@param known bridge.Terminal
---@param words string
---@param key? string
function copies.work(msg, known, words, key)
  if not msg.owner then
    return msg:reply(bridge.word("owner_only"))
  end
  local terminal = terminals.find(known.id) or known
  assert(bridge.store.set("edits:" .. (key or key_of(msg, terminal)), true))
  if words ~= "" then
    return copies.talk(msg, terminal, words, key)
  end
  local origin = terminals.origin(terminal)
  origin.key = key
  msg:reply({ text = terminals.word("terminal_edits", terminal), origin = origin, reply_box = true })
end

--- Finds the terminal, and perhaps the copy, that a swiped message is from.
---@param msg bridge.Message
---@return { terminal: bridge.Terminal, key: string? }?
function copies.swiped(msg)
  local origin = router.about(msg.swiped)
  local about = origin.kind == "conversation" and origin.thread or origin
  return about.terminal and about or nil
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
    copies.work(msg, terminal, bridge.text.trim(task))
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
  local note = bridge.settings.strict and bridge.prompt("terminal_told_strict") or session_text.as_data(prompt, { text })
  assert(bridge.terminal.tell(id, note))
end

--- Readies a run in a copy. The terminal hears of it now, since a run that never answers may still change files.
---@param options bridge.RunOptions
function copies.prepare(options)
  local id, msg = copied(options), options.msg
  if id and msg then
    options.borrow, options.resume = msg.borrows, {} -- a new copy would lack what this one has done
    local prompt = options.profile == "work" and "terminal_told_work" or "terminal_told_words"
    tell(id, prompt, bridge.text.truncate(msg.typed, TOLD_WORDS))
  end
end

--- Holds the turn that makes a copy until its terminal is idle.
---@param options bridge.RunOptions
function copies.await(options)
  local id, msg = copied(options), options.msg
  local current = id and bridge.agent.conversation(options.conversation)
  local terminal = id and current and current.borrowed and terminals.find(id)
  if terminal and msg and terminal.state ~= "idle" then
    local text = terminals.word("terminal_held_" .. terminal.state, terminal)
    msg:reply({ text = text, reply_to = msg.message_id, silent = true })
    bridge.terminal.await(terminal.id)
  end
end

---@param answered bridge.filter.answered
function copies.answered(answered)
  local terminal = answered.msg.owner and (answered.origin.thread or {}).terminal
  if terminal then
    tell(terminal.id, "terminal_told_answer", bridge.text.truncate(answered.text, TOLD_ANSWER))
  end
end

return copies
