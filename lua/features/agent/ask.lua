-- Shows every question and how it ended, and waits for the answers to a handler's own. Presses and typed answers
-- come in through routes/questions.lua.

local format = require("format")
local spelling = require("stdlib.spelling")
local tables = require("stdlib.tables")

local ask = {}

---@class bridge.Choice
---@field label string The button's text.
---@field value? any What choosing it returns. By default the label.
---@field style? "success"|"danger"|"primary" The button's colour.

---@class bridge.AskOptions
---@field text string The question, as Markdown.
---@field choices? (string|bridge.Choice)[] A button for each.
---@field many? boolean Several choices may be ticked, and the answer is a list of their values.
---@field typed? boolean Any typed text also answers it. By default only when there are no choices, though a typed
--- label does pick its choice, unless this is false or the question has `owner` or `many`.
---@field owner? boolean Only the owner may answer.
---@field reasons? boolean A swiped reply also answers it, with its text, unless that is a bare yes or no.
---@field timeout? string|number By default the setting `ask_timeout`.
---@field chat? integer Where to ask. By default where the event came from.
---@field asker? table The origin of what asks, such as a build. A command that swipes the question is about that.

--- A longer question may be split, and then only its end can be edited.
local EDITABLE = 3500

--- Sends a question with its buttons, or else with the reply box.
---@param message bridge.chat.SendOptions
---@param buttons table[] One for each choice. A message that has `buttons` keeps its own layout.
---@return integer id
function ask.show(message, buttons)
  message.buttons, message.reply_box = message.buttons or format.rows(buttons), #buttons == 0
  return bridge.send(message)
end

--- Takes a question's buttons away, and writes its ending under it. Telegram edits none that opened the reply box.
---@param id integer
---@param has_buttons boolean
---@param word string
---@param values { question: string }
---@return boolean written
function ask.mark(id, has_buttons, word, values)
  local written = has_buttons and #values.question <= EDITABLE
  if has_buttons then
    bridge.chat.edit({ id = id, text = written and bridge.word(word, values) or nil })
  end
  return written
end

---@param options bridge.AskOptions
---@param choices bridge.Choice[]
---@param ticked table<integer, boolean>
---@return bridge.Button[][]
local function keyboard(options, choices, ticked)
  local button, buttons = { action = "answer", owner = options.owner, keep = true }, {}
  for i, choice in ipairs(choices) do
    local label = ticked[i] and bridge.word("button_chosen", choice) or choice.label
    buttons[i] = tables.merge({ text = label, data = { choice = i, more = options.many } }, button)
    buttons[i].style = choice.style
  end
  local rows = format.rows(buttons)
  local done = tables.merge({ text = bridge.word("button_done"), data = { done = true } }, button)
  rows[#rows + 1] = options.many and { done } or nil
  return rows
end

---@param choices bridge.Choice[]
---@param ticked table<integer, boolean>
---@return any[] values
---@return string labels
local function chosen(choices, ticked)
  local values, labels = {}, {}
  for i, choice in ipairs(choices) do
    if ticked[i] then
      labels[#labels + 1] = choice.label
      values[#labels] = choice.value
    end
  end
  return values, table.concat(labels, ", ")
end

---@param list (string|bridge.Choice)[]
---@return bridge.Choice[]
local function normalise(list)
  local choices = {}
  for i, choice in ipairs(list) do
    local given = type(choice) == "table" and choice or { label = choice }
    choices[i] = tables.merge({ value = given.label }, given)
  end
  return choices
end

--- Asks a question and waits for a button or for typed text. Other messages are handled meanwhile.
---@param options string|bridge.AskOptions
---@return any answer The choice's value, or the text. Nil without an answer.
---@return string? message
---@return string? code "timeout" or "withdrawn".
function bridge.ask(options)
  if type(options) == "string" then
    options = { text = options }
  end
  local choices, ticked, text = normalise(options.choices or {}), {}, options.text
  -- A label may be typed in place of a tap, but the owner's decisions take a button.
  local typable = #choices > 0 and options.typed ~= false and not options.owner and not options.many
  if #text > EDITABLE then
    bridge.send({ text = text, chat = options.chat, silent = true })
    text = bridge.word("ask_continued")
  end
  local id = ask.show({
    text = text,
    chat = options.chat,
    buttons = keyboard(options, choices, ticked),
    origin = {
      kind = "question", typed = options.typed or #choices == 0, owner = options.owner, reasons = options.reasons,
      labels = typable and tables.pluck(choices, "label") or nil,
      asker = options.asker, stops = options.asker and options.asker.stops,
    },
    await = true,
  }, choices)
  ---@param word string
  ---@param answer string?
  local function close(word, answer)
    if not ask.mark(id, #choices > 0, word, { question = text, answer = answer }) and not answer then
      bridge.send({ text = bridge.word(word, { question = text }), chat = options.chat, silent = true })
    end
  end
  while true do
    local answer, _, code = bridge.chat.wait(id, options.timeout or bridge.settings.ask_timeout)
    if not answer then
      close("ask_" .. code)
      return nil, bridge.word("ask_unanswered"), code
    elseif answer.text then
      close(options.reasons and "ask_refused" or "ask_answered", bridge.text.truncate(answer.text, 200))
      return options.many and { answer.text } or answer.text
    elseif answer.choice then
      ticked[answer.choice] = not ticked[answer.choice]
    end
    if not answer.more then
      local values, labels = chosen(choices, ticked)
      close("ask_answered", labels)
      return options.many and values or values[1]
    end
    bridge.chat.edit({ id = id, buttons = keyboard(options, choices, ticked) })
  end
end

--- Finds the choice whose label a message spells out.
---@param msg bridge.Message
---@param origin { labels: string[]? } The question's.
---@return integer?
function ask.typed_choice(msg, origin)
  return origin.labels and format.bare(msg) and spelling.same(msg.typed, origin.labels) or nil
end

--- Tells whether a message is a word that means something only as an answer, such as "yes" or "ok".
---@param msg bridge.Message
---@return boolean
function ask.is_yes_or_no(msg)
  return format.among(bridge.settings.answer_words, format.bare(msg))
end

--- Tells whether unswiped text is meant for an open question. One that takes only buttons still gets a stray "yes",
--- which the conversation would take as an answer to whatever the agent had said last.
---@param msg bridge.Message
---@param origin table The question's.
---@return boolean
function ask.is_meant(msg, origin)
  return origin.typed ~= false or ask.typed_choice(msg, origin) ~= nil or ask.is_yes_or_no(msg)
end

return ask
