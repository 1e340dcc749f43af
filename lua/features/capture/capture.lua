-- Turns a message into a note: at once, or raw at first and then filed by an agent.

local agent = require("features.agent.agent")
local conversation = require("conversation")
local format = require("format")
local recent = require("features.capture.recent")
local tables = require("stdlib.tables")

local capture = {}

--- A note in the making.
---@class bridge.Draft
---@field note bridge.Note
---@field lines string[] The note's paragraphs.
---@field problems string[] What could not be downloaded or read, worded for the chat.
---@field retry? boolean Trying again could help.

local CARDS = { "poll", "checklist", "dice", "invoice", "game", "giveaway", "story", "widget" }

--- Tells whether a message's text is a poll or the like written out, which nobody typed.
---@param content { kind: string? }
---@return boolean
function capture.is_card(content)
  return format.among(CARDS, content.kind)
end

---@param file bridge.Attachment
---@return string
local function name_of(file)
  return file.name or bridge.word("kind_" .. file.kind)
end

--- Words why a file could not be downloaded.
---@param file bridge.Attachment
---@param code string?
---@param problem string?
---@return string
function capture.download_failure(file, code, problem)
  local word = code == "too_big" and "download_too_big" or "download_failed"
  return bridge.word(word, { name = name_of(file), error = problem })
end

---@param draft bridge.Draft
---@param text string?
local function add(draft, text)
  if text and bridge.text.trim(text) ~= "" then
    table.insert(draft.lines, bridge.text.trim(text))
  end
end

---@param draft bridge.Draft
---@param file bridge.Attachment
local function add_file(draft, file)
  local path, problem, code = bridge.media.download(file)
  if not path then
    table.insert(draft.problems, capture.download_failure(file, code, problem))
    draft.retry = draft.retry or code ~= "too_big"
    return add(draft, bridge.word("note_missing", { name = name_of(file) }))
  end
  table.insert(draft.note.attachments, { path = path, name = file.name or file.kind .. (path:match("%.%w+$") or "") })
end

--- Adds someone else's words, and the way back to them.
---@param draft bridge.Draft
---@param part table A bridge.Content, or a quote.
local function add_text(draft, part)
  add(draft, bridge.text.markdown(part.text or "", part.formatting, true))
  local origin = part.forward
  if origin and origin.time then
    local time = bridge.time.format("%Y-%m-%d %H:%M %Z", origin.time)
    add(draft, bridge.word("note_origin", { time = time, link = origin.link }))
  end
end

--- Adds what a message or a quote holds besides its text.
---@param draft bridge.Draft
---@param part table
local function add_extras(draft, part)
  local written = bridge.text.markdown(part.text or "", part.formatting, true)
  for _, url in ipairs(part.urls or {}) do
    draft.note.untrusted = draft.note.untrusted or url.hidden
    add(draft, url.hidden and not bridge.text.contains(written, url.url) and url.url or nil)
  end
  for _, file in ipairs(part.attachments or {}) do
    add_file(draft, file)
  end
  local place, contact = part.location, part.contact
  if place then
    add(draft, bridge.word("note_location", place))
    draft.note.title = place.name or bridge.word("note_location_title")
  elseif contact then
    add(draft, bridge.word("note_contact", contact))
    add(draft, contact.vcard and bridge.text.code_block(contact.vcard))
    draft.note.title = contact.name
  elseif part.kind == "other" then
    add(draft, bridge.word("note_unreadable"))
    if not format.among(draft.problems, bridge.word("unreadable")) then
      table.insert(draft.problems, bridge.word("unreadable"))
    end
  end
end

--- Gathers all that a message holds, and downloads its files.
---@param msg bridge.Message
---@param words string The sender's own.
---@return bridge.Draft
local function draft_of(msg, words)
  local source = bridge.word(msg.spoken and "note_source_voice" or "note_source")
  ---@type bridge.Draft
  local draft = { note = { time = msg.time, source = source, attachments = {} }, lines = {}, problems = {} }
  add(draft, bridge.text.markdown(words, msg.formatting, true))
  local own = #draft.lines
  for _, part in ipairs(msg.parts or { msg }) do
    if part.forward then
      add(draft, bridge.word(part.forward.name ~= "" and "note_forward" or "note_forward_unnamed", part.forward))
    end
    if part.forward or capture.is_card(part) then
      add_text(draft, part)
    end
    add_extras(draft, part)
  end
  if msg.quote then
    add(draft, bridge.word("note_quote"))
    local author = msg.quote.forward
    add(draft, author and author.name ~= "" and bridge.word("note_forward", author) or nil)
    add_text(draft, msg.quote)
    add_extras(draft, msg.quote)
  end
  -- Only a note of nothing but the sender's words may use all of Markdown.
  draft.note.untrusted = draft.note.untrusted or #draft.lines > own
  draft.note.text = table.concat(draft.lines, "\n\n")
  return draft
end

--- Tells where a note went. A swipe on that discusses the note, and a button sends the message as chat after all.
---@param msg bridge.Message
---@param draft bridge.Draft
---@param path string
---@param text string
local function receipt(msg, draft, path, text)
  local row = { draft.retry and format.retry_button(msg, nil, msg.route) or nil }
  row[#row + 1] = format.chat_button(msg)
  recent.note(msg, path)
  table.insert(draft.problems, 1, bridge.text.trim(text))
  conversation.deliver(table.concat(draft.problems, "\n\n"), {
    origin = { kind = "note", path = path, links = tables.pluck(msg.urls, "url") },
    reply_to = msg.message_id,
    buttons = { row },
  })
end

--- Says that a note could not be saved, and keeps its message behind a Retry button.
---@param msg bridge.Message
---@param problem string?
---@param route string? The route that the retry goes to.
---@param done? string What has been done all the same.
function capture.report(msg, problem, route, done)
  msg:reply({
    text = (done and done .. "\n\n" or "") .. bridge.word("note_failed", { error = problem }),
    buttons = { { format.retry_button(msg, nil, route), format.chat_button(msg) } },
    reply_to = msg.message_id,
  })
end

--- Saves a message with no agent and no reply. A retry writes nothing, unless it brings more files.
---@param msg bridge.Message
---@param words string
---@param options? { title: string?, path: string? } With a path, it is added to that note.
---@return bridge.SavedNote? saved
---@return string? problem
---@return bridge.Draft draft
function capture.keep(msg, words, options)
  options = options or {}
  local draft = draft_of(msg, words)
  local note = draft.note
  note.title = options.title or note.title
  note.key = table.concat({ msg.id, msg.time, #(msg.parts or { msg }), #note.attachments }, ":")
  local saved, problem = bridge.notes.save(note, options.path)
  return saved, problem, draft
end

--- Saves a message that also goes elsewhere. Its text may have been saved once already, before forwards joined it.
---@param msg bridge.Message
---@return bridge.SavedNote? saved
---@return string? problem
function capture.keep_copy(msg)
  local own = { id = msg.id, time = msg.time, spoken = msg.spoken, quote = msg.quote, parts = {} }
  own.formatting = msg.formatting
  local forwarded = { id = msg.id, time = msg.time, parts = {} }
  for _, part in ipairs(msg.parts or { msg }) do
    table.insert((part.forward and not msg.forward and forwarded or own).parts, part)
  end
  local saved, problem = capture.keep(own, msg.kind == "sticker" and msg.text or msg.typed)
  if saved and #forwarded.parts > 0 then
    saved, problem = capture.keep(forwarded, "", { path = saved.path })
  end
  return saved, problem
end

--- Saves a message with no agent, and says where.
---@param msg bridge.Message
---@param words string
---@param path? string A note to add it to, whose receipt has been sent already.
---@return string? path
function capture.save(msg, words, path)
  local saved, problem, draft = capture.keep(msg, words, { path = path })
  if not saved then
    return capture.report(msg, problem, msg.route)
  elseif not path or #draft.problems > 0 then
    receipt(msg, draft, saved.path, bridge.word("note_saved", saved))
  else
    recent.note(msg)
  end
  return saved.path
end

--- Tells whether an agent would find anything to read.
---@param msg bridge.Message
---@param draft bridge.Draft
---@return boolean
local function is_readable(msg, draft)
  for _, part in ipairs(msg.parts or { msg }) do
    if #part.urls > 0 or part.forward and part.kind ~= "sticker" and part.text ~= "" then
      return true
    end
  end
  return #draft.note.attachments > 0
end

--- Transcribes recordings for the agent, which cannot hear. One that fails is filed without its words.
---@param msg bridge.Message
local function transcribe(msg)
  for _, file in ipairs(msg.attachments) do
    if bridge.settings.transcriber and format.among({ "voice", "audio", "video" }, file.kind) then
      bridge.voice.transcribe(file)
    end
  end
end

--- Saves a message raw, and then has a fresh run give it a title, a summary and tags.
---@param msg bridge.Message
function capture.file(msg)
  recent.note(msg) -- the question about it may come before it is filed
  bridge.chat.typing(#msg.attachments > 0)
  local draft = draft_of(msg, msg.typed)
  local link = msg.urls[1] and msg.urls[1].url or msg.forward and msg.forward.link
  draft.note.source = link and bridge.text.truncate(link, 2000) or draft.note.source
  local saved, problem = bridge.notes.capture(draft.note)
  if not saved then
    return capture.report(msg, problem, msg.route)
  elseif not is_readable(msg, draft) or msg.again and not saved.raw then
    return receipt(msg, draft, saved.path, bridge.word("note_saved", saved))
  end
  transcribe(msg)
  bridge.chat.typing(false)
  agent.start({
    profile = "capture",
    prompt = bridge.prompt("capture_task"),
    model = bridge.settings.capture_model or nil,
    timeout = bridge.settings.capture_timeout,
    lane = "capture",
    background = true,
    msg = msg,
  }, "capture", { draft = draft, saved = saved })
end

--- Says where the agent has filed a message, or why it is still raw.
---@param filing { draft: bridge.Draft, saved: bridge.SavedNote }
function agent.finish.capture(msg, filing, run, failure)
  local draft = filing.draft
  -- After a restart only capturing again tells where the note is. That writes nothing.
  local saved = bridge.notes.captured() or bridge.notes.capture(draft.note) or filing.saved
  local answer = run and run.text
  if not saved.raw then
    return receipt(msg, draft, saved.path, bridge.word("capture_filed", { path = saved.path, answer = answer }))
  end
  draft.retry = true
  receipt(msg, draft, saved.path, bridge.word("capture_raw", { path = saved.path, problem = failure or answer }))
end

return capture
