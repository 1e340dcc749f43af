-- Takes the chat's messages and presses to sessions: as answers, as messages for a listen, or as stops.

local computers = require("features.computers.computers")
local conversation = require("conversation")
local format = require("format")
local messages = require("features.sessions.messages")
local router = require("stdlib.router")
local session_text = require("features.sessions.text")
local spelling = require("stdlib.spelling")
local tables = require("stdlib.tables")
local target = require("features.sessions.target")

local sessions = {}

--- Words something about one session.
---@param word string
---@param name string
---@param values table?
---@return string
local function about(word, name, values)
  return bridge.word(word, tables.merge({ tag = messages.tag(name) }, values))
end

---@param list bridge.Session[]
---@return string
local function tags(list)
  local all = {}
  for i, session in ipairs(list) do
    all[i] = messages.tag(session.name)
  end
  return bridge.text.truncate(table.concat(all, " "), 150)
end

---@param text string
---@param problem string? Why a file is missing.
---@return string
local function with_problem(text, problem)
  return problem and text .. "\n" .. bridge.word("sessions_no_file", { why = problem }) or text
end

--- Makes the quiet reply that says what a session got. A swipe on it goes to that session too.
---@param name string
---@param text string
---@return bridge.chat.SendOptions
local function receipt(name, text)
  return { text = text, origin = tables.merge(messages.origin(name), { receipt = true }), silent = true }
end

--- Names the word that says where an answer has gone.
---@param name string The session's.
---@return string
local function whereabouts(name)
  return computers.is_offline(name:match("^([^/]+)/")) and "sessions_offline" or "sessions_listening"
end

--- Gives a message to a session's listen, now or when it next has one.
---@param msg bridge.Message
---@param session bridge.Session
---@param options? { words: string?, note: string? } `note` goes ahead of the acknowledgement.
function sessions.deliver(msg, session, options)
  options = options or {}
  local name, swiped = session.name, router.about(msg.swiped)
  local known = swiped.name == name and (swiped.receipt or msg.swiped.event == session.notice)
  local text, problem = session_text.of(msg, name, { words = options.words, known = known })
  local state = (bridge.sessions.find(name) or session).state ---@type string
  local delivered, failure, code = bridge.sessions.deliver(name, text)
  assert(delivered or code == "full" or code == "unknown", failure)
  local button = format.chat_button(msg)
  if delivered then
    bridge.inbox.claim({ session = name })
    button.action, button.data = "session_withdraw", { name = name, id = msg.id }
  end
  state = computers.is_offline(session.computer) and "offline" or state -- later messages may pass meanwhile
  local note = options.note and options.note .. "\n" or ""
  local reply = receipt(name, note .. with_problem(about("sessions_" .. (code or state), name), problem))
  reply.buttons = { not (delivered and state == "listening") and { button } or nil }
  if delivered and state == "offline" then
    table.insert(reply.buttons[1], { text = bridge.word("button_cancel"), action = button.action, data = {
      name = name, id = msg.id, cancel = true,
    } })
  end
  reply.silent = delivered and state ~= "away"
  msg:reply(reply)
end

--- Gives a message to a question as its answer, or says why it is none.
---@param msg bridge.Message
---@param question bridge.SessionQuestion
---@param words string?
---@return boolean handled False if the question has closed, or is newer than the message.
local function answer(msg, question, words)
  local name = question.session
  local known = router.about(msg.swiped).name == name
  local text, problem = "", nil
  if not question.exact then
    text, problem = session_text.of(msg, name, { words = words, known = known, answer = true })
    -- The asker compares the answer with its choices, and a phone types "Staging." for "staging".
    local choices = question.choices or {}
    text = choices[spelling.same(text, choices) or 0] or text
  end
  local answered, failure, code = bridge.sessions.answer(question.id, text)
  if answered then
    msg:reply(receipt(name, with_problem(about(whereabouts(name), name), problem)))
    messages.mark(question, "ask_answered", { answer = bridge.text.truncate(text, 200) })
  elseif code == "inexact" then
    msg:reply({
      text = about("sessions_inexact", name, { phrase = question.exact }),
      buttons = { { format.chat_button(msg) } },
      origin = messages.question_origin(question),
    })
  else
    assert(code == "closed" or code == "early", failure)
    return false
  end
  return true
end

--- Handles a reply to a question, which may have closed since.
---@param msg bridge.Message
---@param origin { name: string, question: string }
function sessions.reply_to_question(msg, origin)
  local question = bridge.sessions.question(origin.question)
  if question and answer(msg, question) then
    return
  end
  local session = bridge.sessions.find(origin.name)
  if session and target.listens(session) then
    return sessions.deliver(msg, session, { note = about("sessions_late", origin.name) })
  end
  -- Kept unasked, a late "yes" would be the first thing that some later listen reads.
  msg:reply({
    text = about("sessions_late", origin.name),
    buttons = { { format.chat_button(msg) } },
  })
end

--- Handles the press of a question's button.
---@param press bridge.Press
---@param data { question: string, choice: integer }
function sessions.press(press, data)
  local question = bridge.sessions.question(data.question)
  local label = question and question.choices[data.choice]
  if not question or not label or not bridge.sessions.answer(question.id, label) then
    return format.expired(press)
  end
  local word = whereabouts(question.session)
  if not messages.mark(question, "ask_answered", { answer = label }) or word == "sessions_offline" then
    press:reply(receipt(question.session, about(word, question.session)))
  end
end

---@param name string
---@return integer waits
local function end_waits(name)
  local stopped = bridge.sessions.stop(name) or { waits = 0, questions = {} }
  for _, question in ipairs(stopped.questions) do
    messages.mark(question, "sessions_closed", { why = bridge.word("sessions_cancelled") })
  end
  return stopped.waits
end

--- Ends a session's waits.
---@param name string
---@return string reply
function sessions.stop(name)
  return about(end_waits(name) > 0 and "sessions_stopped" or "sessions_not_waiting", name)
end

--- Stops the session that a bare `stop` means, or asks which.
---@param msg bridge.Message
---@return string|bridge.chat.SendOptions|nil reply Nil when no session is live.
function sessions.stop_default(msg)
  local live = target.reachable()
  local latest = router.about(msg.previous)
  local asked = latest.kind == "session_question" and bridge.sessions.question(latest.question)
  local default = target.default(msg, live)
  if asked then
    return sessions.stop(asked.session)
  elseif #default == 1 then
    return sessions.stop(default[1].name)
  elseif #live == 1 and live[1].state == "asking" then
    return sessions.stop(live[1].name)
  elseif #live > 0 then
    return target.menu(live, "session_stop", { text = bridge.word("sessions_stop_which") })
  end
end

--- Stops every live session.
---@param report bridge.filter.stop_all
function sessions.stop_all(report)
  local lines, stopped, busy = report.lines, {}, {}
  for _, session in ipairs(target.reachable()) do
    table.insert(end_waits(session.name) > 0 and stopped or busy, session)
  end
  if #stopped == 1 then
    lines[#lines + 1] = about("sessions_stopped", stopped[1].name)
  elseif #stopped > 1 then
    lines[#lines + 1] = bridge.word("sessions_stopped_many", { n = #stopped, tags = tags(stopped) })
  end
  lines[#lines + 1] = #busy > 0 and bridge.word("sessions_not_waiting", { tag = tags(busy) }) or nil
end

--- Makes a session the active one, or brings its question to the end of the chat if that is all it waits for.
---@param from bridge.Replies
---@param name string
function sessions.pick(from, name)
  local session = bridge.sessions.find(name)
  local question = session and session.questions[#session.questions]
  if session and target.listens(session) then
    target.choose(from, session.name)
    from:reply(receipt(name, about("sessions_picked", name)))
  elseif question then
    local text = about("sessions_waiting", name, { question = messages.words(question, 500) })
    from:reply({ text = text, origin = messages.question_origin(question), silent = true })
  else
    from:reply(about("sessions_gone", name))
  end
end

--- Handles a message that was addressed to a session. Its listen comes first, and without one its latest question.
---@param msg bridge.Message
---@param name string
---@param words string? What follows the session's name.
function sessions.send(msg, name, words)
  local session, _, code = bridge.sessions.find(name)
  if not session then
    local text = about(code == "not_shared" and code or "sessions_unknown", name)
    return msg:reply({ text = text, buttons = { { format.chat_button(msg) } } })
  end
  local bare = words and format.bare(setmetatable({ typed = words }, { __index = msg }))
  if bare == "/stop" or format.among(bridge.settings.stop_words, bare) then
    return msg:reply(sessions.stop(session.name))
  elseif words == "" and bare and not msg.quote then
    return sessions.pick(msg, session.name)
  end
  if target.listens(session) then
    target.choose(msg, session.name)
  end
  local question = session.state ~= "listening" and session.questions[#session.questions]
  if not (question and answer(msg, question, words)) then
    sessions.deliver(msg, session, { words = words })
  end
end

--- Handles the choice of a session, or of the bot, for the chat or for a message that was kept meanwhile.
---@param press bridge.Press
---@param data { name: string?, id: integer? }
function sessions.picked(press, data)
  if data.name and not data.id then
    return sessions.pick(press, data.name)
  end
  target.choose(press, data.name)
  if not data.id then
    return press:reply({ text = bridge.word("sessions_picked_bot"), silent = true })
  end
  bridge.store.set("sessions:for:" .. data.id, data.name)
  format.retry(press, data.id, data.name and "session" or "chat")
end

--- Handles text that names no session.
---@param msg bridge.Message
---@param candidates bridge.Session[]?
function sessions.take(msg, candidates)
  local chosen = msg.again and bridge.store.get("sessions:for:" .. msg.id)
  if chosen then
    bridge.store.set("sessions:for:" .. msg.id, nil)
    candidates = { bridge.sessions.find(chosen) }
  end
  if not candidates or #candidates == 0 then
    conversation.talk(msg)
  elseif #candidates == 1 then
    sessions.deliver(msg, candidates[1])
  else
    target.ask(msg, candidates, true)
  end
end

--- Sends a message that still waits for a session to the conversation instead.
---@param press bridge.Press
---@param data { name: string, id: integer, cancel: boolean? } With cancel, it goes nowhere.
function sessions.withdraw(press, data)
  if not bridge.sessions.withdraw(data.name, data.id) then
    press:reply(about("sessions_taken", data.name))
  elseif data.cancel then
    bridge.chat.edit({ id = press.message.id, text = about("sessions_not_sent", data.name) })
  else
    format.retry(press, data.id, "chat")
  end
end

--- Lets an edit take the place of a message that no listen has printed.
---@param msg bridge.Message
---@param kept { id: integer, session: string }
function sessions.replace(msg, kept)
  bridge.sessions.withdraw(kept.session, kept.id)
  local addressed = target.addressed(msg)
  local session = addressed and addressed.session or assert(bridge.sessions.find(kept.session))
  sessions.deliver(msg, session, { words = addressed and addressed.words })
end

--- Adds what sessions have open to the lines of /loops.
---@param open bridge.filter.loops
function sessions.loops(open)
  local lines, listeners, questions = open.lines, {}, 0
  for _, session in ipairs(target.reachable()) do
    listeners[#listeners + 1] = target.listens(session) and session or nil
    for _, question in ipairs(session.questions) do
      questions = questions + 1
      if questions <= 2 then
        local name = bridge.text.truncate(session.name, 30)
        lines[#lines + 1] = about("sessions_loop_question", name, { question = messages.words(question, 50) })
      end
    end
  end
  lines[#lines + 1] = questions > 2 and bridge.word("sessions_loop_questions", { n = questions - 2 }) or nil
  lines[#lines + 1] = #listeners > 0 and bridge.word("sessions_loop_listeners", { tags = tags(listeners) }) or nil
end

return sessions
