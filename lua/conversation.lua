-- A message becomes a turn of a conversation, and the turn's result an answer.

local agent = require("features.agent.agent")
local changes = require("features.projects.changes")
local choices = require("features.agent.choices")
local computers = require("features.computers.computers")
local engines = require("features.agent.engines")
local footer = require("features.agent.footer")
local format = require("format")
local invocation = require("features.agent.invocation")
local latest = require("features.projects.latest")
local stopped = require("features.agent.stopped")

local conversation = {}

--- Which conversation a message belongs to. It travels in the origin of each answer.
---@class bridge.Thread
---@field key string The conversation's name.
---@field profile? "chat"|"project"|"work" A project's stays `project`: /work decides for each turn whether it edits.
---@field dir? string
---@field project? string The name of the project that it is about.

---@class bridge.Message
---@field kept? boolean Set once it waits for its turn, or behind a Retry button.

--- Finds the conversation that gets unswiped text: the one that has just answered, or else that of the chat or topic.
---@param place bridge.Place|bridge.Replies
---@return bridge.Thread
function conversation.at(place)
  return latest.detour(place) or latest.home(place)
end

--- The model that /model chose for a conversation, or else the setting.
---@param thread bridge.Thread
---@param engine bridge.EngineChoice? By default the conversation's.
---@return string?
function conversation.model(thread, engine)
  return engines.kept("model", thread, engine) or bridge.settings.model or nil
end

--- Names what a message holds besides the sender's words. None of that goes into a prompt.
---@param msg bridge.Message
---@return string[]
local function data_in(msg)
  local found, list = { data_quote = msg.quote }, {}
  for _, part in ipairs(msg.parts or { msg }) do
    found.data_forward = found.data_forward or part.forward
    found.data_other = found.data_other or part.kind ~= "text"
    for _, url in ipairs(part.urls) do
      found.data_link = found.data_link or url.hidden
    end
  end
  for _, name in ipairs({ "data_quote", "data_forward", "data_link", "data_other" }) do
    list[#list + 1] = found[name] and bridge.prompt(name) or nil
  end
  return list
end

--- Makes the prompt for a message.
---@param msg bridge.Message
---@param words? string What the sender asked, if not all that they typed.
---@param note? string More for the agent to know, in our own words.
---@return string
function conversation.prompt(msg, words, note)
  local notes, data = { note }, data_in(msg)
  if not msg.owner then
    notes[#notes + 1] = bridge.prompt("from_other")
  end
  if #data > 0 then
    notes[#notes + 1] = bridge.prompt("has_data", { what = table.concat(data, ", ") })
  end
  words = bridge.text.markdown(words or msg.typed, msg.formatting)
  if words == "" then
    words = bridge.prompt("no_words")
  elseif bridge.settings.strict then
    words = bridge.prompt("strict")
  end
  local time = bridge.time.format("%a %Y-%m-%d %H:%M %Z", msg.time)
  return words .. "\n\n" .. bridge.prompt("context", { time = time, notes = table.concat(notes, " ") })
end

--- Sends an agent's text. A very long one also comes as a file.
---@param text string
---@param options bridge.chat.SendOptions Its origin gains `asked` when the text ends with a question.
---@param below? string Our own Markdown, which follows it.
function conversation.deliver(text, options, below)
  if options.origin then
    options.origin.asked = format.asks(text)
  end
  local length, settings = bridge.text.len(text), bridge.settings
  options.text, options.rich = text, settings.rich
  if length > settings.cut_after then
    options.text = bridge.word("answer_cut", { start = bridge.text.truncate(text, 3500) })
  end
  options.text = below and footer.join(options.text, below) or options.text
  bridge.send(options)
  if length > math.min(settings.file_after, settings.cut_after) then
    local file = { name = bridge.word("answer_file_name"), content = text }
    bridge.send({ file = file, chat = options.chat, thread = options.thread, origin = options.origin, silent = true })
  end
end

--- Tells why a run gave no answer, and keeps the message behind a Retry button.
---@param msg bridge.Message
---@param problem string
---@param failed bridge.Run?
---@param thread bridge.Thread?
function conversation.report(msg, problem, failed, thread)
  local code = failed and failed.code
  -- Whoever stopped a run has been told so, and what was taken at the keyboard is answered from there.
  if code == "taken" then
    return
  elseif code == "stopped" and failed and failed.started then
    local name = failed.detail == "offline" and computers.of(thread and thread.dir)
    if name then
      msg:reply({ text = bridge.word("computer_stops_later", { name = name }), silent = true })
    end
    return msg:react(bridge.word("react_stopped"))
  end
  msg.kept = true
  if code == "stopped" then
    return stopped.tell(msg, problem)
  end
  local buttons = { { format.retry_button(msg, nil, msg.route) } }
  if (code == "too_long" or code == "rejected") and thread then
    buttons[2] = { format.retry_button(msg, "button_retry_new", msg.route) }
    buttons[2][1].data.reset = thread.key
  end
  msg:reply({ text = problem, buttons = buttons, reply_to = msg.message_id })
end

---@param msg bridge.Message
---@param thread bridge.Thread
---@param run bridge.Run?
---@param problem string?
---@param failed bridge.Run?
function agent.finish.talk(msg, thread, run, problem, failed)
  if not run then
    return conversation.report(msg, problem --[[@as string]], failed, thread)
  end
  local text = bridge.text.trim(run.text) ~= "" and run.text or bridge.word("empty_answer")
  local origin = { kind = "conversation", thread = thread, session = run.session }
  local shown = run.reset and bridge.word("context_reset", { answer = text }) or text
  shown = run.switched and engines.word("engine_switched", run.engine, { answer = text }) or shown
  shown = thread.project and bridge.word("project_answer", { project = thread.project, answer = shown }) or shown
  local options = {
    origin = origin,
    -- Quoting helps only where it is unclear which message this answers.
    reply_to = (run.waited or msg.again or msg.chat < 0) and msg.message_id or nil,
  }
  conversation.deliver(shown, options, footer.make(msg, run, options))
  bridge.apply("answered", { msg = msg, text = text, origin = origin })
end

--- Takes one turn of a conversation, and answers. If the turn has to wait, this returns before the answer.
---@param msg bridge.Message
---@param options? { thread: bridge.Thread?, words: string?, note: string?, session: string? } See `prompt`.
--- With a session, it goes on with that one of the conversation's.
function conversation.talk(msg, options)
  options = options or {}
  local thread = options.thread or conversation.at(msg)
  latest.note(msg, thread)
  local title = bridge.text.truncate(bridge.text.squeeze(options.words or msg.typed), 80)
  local invoke = invocation.of(msg, thread, options.words)
  agent.start({
    prompt = conversation.prompt(msg, invoke and bridge.prompt("invoked") or options.words, options.note),
    invoke = invoke,
    conversation = thread.key,
    reopen = options.session,
    title = title ~= "" and title or bridge.word("history_untitled"),
    about = thread,
    profile = changes.profile(msg, thread),
    effort = choices.effort(thread),
    dir = thread.dir,
    model = conversation.model(thread),
    chosen = engines.chosen(thread.key),
    msg = msg,
    steers = not invoke,
    trails = true,
  }, "talk", thread)
end

return conversation
