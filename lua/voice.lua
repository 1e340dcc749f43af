-- Hears voice notes, and sends them.

local capture = require("features.capture.capture")
local conversation = require("conversation")
local format = require("format")

local voice = {}

---@class bridge.Message
---@field spoken? boolean Its text is the transcript of a voice note, and so may be misheard.
---@field aloud? boolean Its answer is to be read aloud.

--- Words why an engine failed. A mistake in its set-up is told in the host's own words, which name it.
---@param problem string?
---@param code string?
---@return table values
local function cause(problem, code)
  bridge.log.warn("a speech engine failed", { error = problem })
  local word = "speech_" .. tostring(code)
  return { why = bridge.word(bridge.words[word] and word or "speech_failed", { error = problem }) }
end

--- Sends Markdown as a voice note.
---@param text string
---@param options? bridge.chat.SendOptions Its chat, thread, origin, reply_to and silent are used.
---@return integer? id
---@return string? message
---@return string? code As in bridge.voice.
function voice.say(text, options)
  local speech, problem, code = bridge.voice.speak(text)
  if not speech then
    return nil, problem, code
  end
  options = options or {}
  return bridge.send({
    file = { path = speech.path, name = bridge.word("voice_file_name"), as = "voice" },
    chat = options.chat,
    thread = options.thread,
    origin = options.origin,
    reply_to = options.reply_to,
    silent = options.silent,
  })
end

--- Sends a voice note that someone asked for, or says why it cannot.
---@param text string
---@param options? bridge.chat.SendOptions
function voice.answer(text, options)
  local sent, problem, code = voice.say(text, options)
  if not sent then
    bridge.send({
      text = code == "not_configured" and bridge.word("voice_no_speaker")
        or bridge.word("voice_not_spoken", cause(problem, code)),
      chat = options and options.chat,
      thread = options and options.thread,
      silent = true,
    })
  end
end

--- Tells whether the answer to a message is to be read aloud too.
---@param msg bridge.Message
---@param answer string
---@return boolean
function voice.is_wanted(msg, answer)
  local limit = bridge.settings.speak_after
  return msg.aloud or limit and bridge.text.len(answer) > limit or bridge.store.get(format.key("voice", msg)) == true
end

--- Handles /voice.
---@param msg bridge.Message
function voice.command(msg)
  local word = bridge.text.lower(msg.args)
  if not bridge.settings.speaker then
    msg:reply(bridge.word("voice_no_speaker"))
  elseif word == "on" or word == "off" then
    bridge.store.set(format.key("voice", msg), word == "on" or nil)
    msg:reply(bridge.word("voice_" .. word))
  elseif word ~= "" then
    msg.aloud = true
    conversation.talk(msg, { words = msg.args })
  elseif msg.quote then
    bridge.chat.typing(true)
    voice.answer(msg.quote.text, { origin = msg.swiped and msg.swiped.origin, reply_to = msg.quote.message_id })
  else
    msg:reply(bridge.word("voice_usage"))
  end
end

--- Says why a voice note was not understood, and keeps the owner's audio in the notes.
---@param msg bridge.Message
---@param problem string?
---@param code string?
local function report(msg, problem, code)
  local file = msg.attachments[1]
  local path, why, download_code = bridge.media.download(file)
  local lines = { capture.download_failure(file, download_code, why) }
  if path then
    local known = code == "not_configured" or code == "no_speech"
    lines[1] = known and bridge.word("voice_" .. code) or bridge.word("voice_failed", cause(problem, code))
  end
  if msg.owner and (path or msg.typed ~= "") then
    local saved, failure = capture.keep(msg, msg.typed, { title = bridge.word("voice_title") })
    lines[2] = saved and bridge.word(path and "voice_kept" or "note_saved", saved)
      or bridge.word("note_failed", { error = failure })
  end
  bridge.inbox.note("voice", bridge.word("because_unheard"))
  conversation.report(msg, table.concat(lines, "\n\n"))
end

--- Ends the voice notes of this chat or topic that are still being transcribed.
---@return string? reply Nil if there are none.
function voice.stop()
  return (bridge.voice.stop() or 0) > 0 and bridge.word("voice_stopped") or nil
end

--- Turns a voice note into a typed message, and shows what was heard.
---@param msg bridge.Message
---@return boolean heard Otherwise the sender has been told why not.
function voice.hear(msg)
  bridge.chat.typing(true)
  local words, problem, code = bridge.voice.hear()
  bridge.chat.typing(false)
  if code == "stopped" then
    local buttons = { { format.retry_button(msg, nil, msg.route) } }
    bridge.inbox.note("voice", bridge.word("because_stopped"))
    msg:reply({ text = bridge.word("run_stopped"), buttons = buttons, reply_to = msg.message_id, silent = true })
    return false
  elseif not words then
    report(msg, problem, code)
    return false
  end
  -- A button that names a route stands below words that were already shown.
  if not msg.route then
    msg:reply({ text = bridge.word("voice_heard", { text = words }), reply_to = msg.message_id, silent = true })
  end
  msg.typed = bridge.text.trim(msg.typed .. "\n" .. words)
  msg.text, msg.kind, msg.attachments, msg.spoken = msg.typed, "text", {}, true
  return true
end

return voice
