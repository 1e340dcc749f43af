-- What sessions say in the chat: their notices, their questions, and how a question ended.

local ask = require("features.agent.ask")
local format = require("format")

local messages = {}

--- Gives the mark by which the chat knows a session, as plain text.
---@param name string
---@return string
function messages.tag(name)
  return bridge.word("sessions_tag", { name = name })
end

--- Makes the origin that brings a swipe to a session.
---@param name string
---@return table
function messages.origin(name)
  return { kind = "session", name = name, stops = true }
end

---@param from { session: string?, computer: string?, untagged: boolean? }
---@param text string
---@param markdown boolean?
---@return string
local function tagged(from, text, markdown)
  local name = from.session or from.computer
  if not name or from.untagged then
    return text
  elseif not markdown then
    return messages.tag(name) .. " " .. text
  end
  -- A heading, a list, a quote, a table or a fence counts only at the start of a line.
  local block = text:find("^[#>|]") or text:find("^[-*+] ") or text:find("^%d+%. ") or text:find("^```")
  return bridge.text.escape(messages.tag(name)) .. (block and "\n\n" or " ") .. text
end

--- Moves a long text into a file, since hundreds of parts would hold up every other message for minutes.
---@param text string
---@return string shown
---@return { name: string, content: string }? file
function messages.shorten(text)
  if bridge.text.len(text) <= bridge.settings.cut_after then
    return text
  end
  return bridge.text.truncate(text, 700), { name = bridge.word("sessions_file_name"), content = text }
end

--- Applies before a notice of `bridge notify` is sent. With a result other than nil it is not sent.
---@class bridge.filter.notified
---@field text string Its text, without the session's tag.
---@field session? string The session's name. Absent when one of the bridge's own runs sent it.
---@field report? boolean It came with `--report`.
---@field voice? boolean It came with `--voice`.
---@field options bridge.chat.SendOptions What is about to be sent, which a filter may change.

---@param notice bridge.SessionNotice
function messages.notify(notice)
  local text = notice.test and bridge.word("sessions_test_note") or notice.text
  local origin = notice.session and messages.origin(notice.session) or {}
  origin.unprompted = not notice.test
  origin.asked = format.asks(text)
  local start, whole = messages.shorten(text)
  local options = {
    text = tagged(notice, start, notice.markdown),
    plain = not notice.markdown,
    rich = bridge.settings.rich,
    file = notice.file and { path = notice.file, as = "auto" } or whole,
    origin = origin,
  }
  local notified = {
    text = text, session = notice.session, report = notice.report, voice = notice.voice, options = options,
  }
  if bridge.apply("notified", notified) == nil then
    bridge.send(notified.options)
    if notice.file and whole then
      bridge.send({ file = whole, chat = options.chat, thread = options.thread, origin = origin, silent = true })
    end
  end
end

--- Gives a question's own words.
---@param question bridge.SessionQuestion
---@param limit? integer How many characters to keep.
---@return string
function messages.words(question, limit)
  local text = question.test and bridge.word("sessions_test_question") or question.text
  return limit and bridge.text.truncate((text:gsub("%s+", " ")), limit) or text
end

---@param question bridge.SessionQuestion
---@return string markdown
local function shown(question)
  local words = messages.words(question)
  if question.markdown then
    return tagged(question, words, true)
  end
  return bridge.text.escape(tagged(question, words))
end

--- Makes the origin of a question, and of each message that stands in for it as the bot's latest.
---@param question bridge.SessionQuestion
---@return table
function messages.question_origin(question)
  return { kind = "session_question", name = question.session, question = question.id, stops = true }
end

--- Takes a question's buttons away, and writes its ending under it where Telegram allows that.
---@param question bridge.SessionQuestion
---@param word string
---@param values table
---@return boolean written
function messages.mark(question, word, values)
  values.question = shown(question)
  return question.sent ~= nil and ask.mark(question.sent, question.choices ~= nil, word, values)
end

--- Shows that a question takes no answer any more.
---@param question table A bridge.SessionQuestionEnded, or a bridge.SessionQuestion that was withdrawn.
function messages.ended(question)
  local reason = bridge.word("sessions_" .. (question.why or "withdrawn"))
  if not messages.mark(question, "sessions_closed", { why = reason }) then
    local start = bridge.text.escape(tagged(question, messages.words(question, 120)))
    bridge.send({
      text = bridge.word("sessions_closed", { question = start, why = reason }),
      origin = messages.question_origin(question),
      silent = question.why ~= "unread",
    })
  end
end

---@param question bridge.SessionQuestion
function messages.ask(question)
  if not bridge.sessions.question(question.id) then
    return
  end
  local text, buttons = shown(question), {}
  if question.exact then
    text = bridge.word("sessions_exact", { question = text, phrase = question.exact })
  end
  for i, label in ipairs(question.choices or {}) do
    local data = { question = question.id, choice = i }
    buttons[i] = { text = label, action = "session_answer", data = data, keep = true }
  end
  question.sent = ask.show({ text = text, origin = messages.question_origin(question) }, buttons)
  if not bridge.sessions.posed(question.id, question.sent) then
    messages.ended(question)
  end
end

return messages
