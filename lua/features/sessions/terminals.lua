-- The sessions that are open in terminals: what they are doing, and what they last said.

local conversation = require("conversation")
local format = require("format")
local messages = require("features.sessions.messages")

local terminals = {}

--- More would crowd /status, and more buttons than this are no help on a phone.
local IN_STATUS, IN_MENU = 3, 20

--- Lists the live terminals, with those first that need the owner most.
---@return bridge.Terminal[]
function terminals.list()
  local all, ranks = assert(bridge.terminal.list()), { waiting = 1, busy = 2, idle = 3 }
  table.sort(all, function(a, b)
    if a.state ~= b.state then
      return ranks[a.state] < ranks[b.state]
    end
    return a.since > b.since or a.since == b.since and a.id < b.id
  end)
  return all
end

--- Finds a terminal that is still open.
---@param id string
---@return bridge.Terminal?
function terminals.find(id)
  for _, terminal in ipairs(assert(bridge.terminal.list())) do
    if terminal.id == id then
      return terminal
    end
  end
end

---@param terminal bridge.Terminal
---@return string
local function label(terminal)
  return bridge.text.truncate(terminal.name, 60)
end

--- Words something about one terminal.
---@param word string
---@param terminal bridge.Terminal
---@param text? string
---@return string
function terminals.word(word, terminal, text)
  return bridge.word(word, {
    tag = messages.tag(label(terminal)),
    dir = bridge.text.tail(bridge.text.visible(terminal.dir), 40),
    age = format.duration(bridge.time.now() - terminal.since),
    text = text,
  })
end

--- Words a terminal's state and how long it has been in it.
---@param word string What goes around that.
---@param terminal bridge.Terminal
---@return string
local function line(word, terminal)
  return terminals.word(word, terminal, terminals.word("terminal_" .. terminal.state, terminal))
end

--- Adds the terminals to /status.
---@param status bridge.filter.status
function terminals.status(status)
  local all = terminals.list()
  for i = #all > 0 and #status.lines or 0, 1, -1 do
    if status.lines[i] == bridge.word("status_idle") then -- beside a terminal, that would read as a contradiction
      table.remove(status.lines, i)
    end
  end
  for i = 1, math.min(#all, IN_STATUS) do
    table.insert(status.lines, line("terminal_status", all[i]))
  end
  if #all > IN_STATUS then
    table.insert(status.lines, bridge.word("terminal_status_more", { n = #all - IN_STATUS }))
  end
end

--- Makes a list of terminals with a button for each.
---@param all bridge.Terminal[]
---@param word string What goes around the list.
---@param button fun(terminal: bridge.Terminal): bridge.Button
---@return bridge.chat.SendOptions
function terminals.menu(all, word, button)
  local lines, buttons = {}, {}
  for i = 1, math.min(#all, IN_MENU) do
    lines[i], buttons[i] = line("terminal_line", all[i]), button(all[i])
    buttons[i].text, buttons[i].owner = label(all[i]), true
  end
  lines[#lines + 1] = #all > IN_MENU and bridge.word("sessions_more", { n = #all - IN_MENU }) or nil
  return { text = bridge.word(word, { lines = table.concat(lines, "\n") }), buttons = format.rows(buttons) }
end

--- Makes the origin that brings a swipe to a terminal's conversation, also after the terminal has closed.
---@param terminal bridge.Terminal
---@return table
function terminals.origin(terminal)
  return { kind = "terminal", name = terminal.name, terminal = terminal }
end

--- Shows a terminal's last answer.
---@param from bridge.Replies
---@param known bridge.Terminal
function terminals.show(from, known)
  local live = terminals.find(known.id)
  local terminal, text, problem = live or known, bridge.terminal.last_answer(known.id)
  if not text then
    return bridge.send(bridge.word("computer_problem", { problem = problem }))
  end
  local heading = live and line("terminal_line", live) or terminals.word("terminal_closed", known)
  local word = text == "" and "terminal_no_answer" or "terminal_answer"
  local shown = bridge.word(word, { heading = heading, text = text })
  conversation.deliver(shown, { chat = from.chat, thread = from.thread, origin = terminals.origin(terminal) })
end

--- Sends the last text of a turn that ended while the owner was away, if they would want to know.
---@param turn bridge.TerminalTurnEvent
function terminals.relay(turn)
  local settings, text = bridge.settings, bridge.text.trim(turn.text)
  local long = turn.background or turn.seconds >= bridge.time.seconds(settings.relay_turns_after)
  if settings.relay_turns and (long or format.asks(text)) then
    local word = turn.failed and "terminal_failed" or text == "" and "terminal_no_words" or "terminal_ended"
    conversation.deliver(terminals.word(word, turn.terminal, text), { origin = terminals.origin(turn.terminal) })
  end
end

return terminals
