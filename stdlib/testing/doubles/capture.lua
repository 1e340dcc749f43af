-- A notes folder, downloads, links and speech engines, all in memory.

---@class bridge.testing.Bot
---@field notes bridge.testing.Notes
---@field media bridge.testing.Media
---@field voice bridge.testing.Voice

---@type bridge.testing.Double
local function notes(fake, bot, world)
  ---@class bridge.testing.Notes
  ---@field saved table[] Every note, oldest first, with its `path`.
  ---@field error? string Makes saving fail with this message.
  local folder = { saved = {} }
  local by_key, captures = {}, {}
  bot.notes = folder

  ---@param note table
  ---@param path string?
  ---@return table?, string?, string?
  local function save(note, path)
    if folder.error then
      return nil, folder.error, "write_failed"
    end
    local key = note.key and (path or "") .. note.key
    local known = by_key[key or ""]
    if not known then
      table.insert(folder.saved, note)
      note.path = path or bridge.settings.notes_inbox .. "/" .. #folder.saved .. ".md"
      by_key[key or note] = note
    end
    return { path = (known or note).path, ["repeat"] = known ~= nil, raw = (known or note).raw }
  end
  fake.notes.save = save

  function fake.notes.capture(note)
    note.key, note.raw, note.untrusted = "capture " .. world.job.id, true, true
    local saved, problem, code = save(note)
    captures[world.job] = by_key[note.key]
    return saved, problem, code
  end

  function fake.notes.captured()
    local note = captures[world.job]
    return note and { path = note.path, raw = note.raw }
  end

  --- Stands for a capture run's `bridge note`. Call it in a turn's `during`.
  ---@param title string
  function folder.file(title)
    local note = captures[world.job]
    note.title, note.raw, note.path = title, nil, bridge.settings.notes_inbox .. "/" .. title .. ".md"
  end
end

---@type bridge.testing.Double
local function media(fake, bot)
  ---@class bridge.testing.Media
  ---@field links table<string, table> What each link gives. Any other is blocked as unreachable.
  ---@field error? string Makes downloads fail with this message. A file with a `size` over 20 MB always does.
  local web = { links = {} }
  bot.media = web

  function fake.media.download(file)
    if (file.size or 0) > 20 * 1024 * 1024 then
      return nil, "the file is too big", "too_big"
    elseif web.error then
      return nil, web.error, "failed"
    end
    local path = "/downloads/" .. file.file_id
    bot.files[path] = "content"
    return path
  end

  function fake.media.read(url)
    return web.links[url] or { url = url, blocked = "unreachable" }
  end
end

---@type bridge.testing.Double
local function voice(fake, bot, world)
  ---@class bridge.testing.Voice
  ---@field words? string What every recording says. Without it there is no transcriber.
  ---@field takes? string|number How long a transcription takes on the test's clock.
  ---@field spoken string[] The texts that were read aloud, which needs the setting `speaker`.
  local engines = { spoken = {} }
  bot.voice = engines

  local unheard = {}

  function fake.voice.hear()
    if not engines.words then
      return nil, "the setting transcriber is not set", "not_configured"
    elseif engines.takes then
      local job = world.job
      unheard[job] = true
      local stopped = world.wait(function()
        return not unheard[job]
      end, bridge.time.seconds(engines.takes))
      unheard[job] = nil
      if stopped then
        return nil, "it was stopped", "stopped"
      end
    end
    return engines.words
  end
  fake.voice.transcribe = fake.voice.hear

  function fake.voice.stop()
    local count = 0
    for job in pairs(unheard) do
      if job.chat == world.job.chat and job.thread == world.job.thread then
        unheard[job], count = nil, count + 1
      end
    end
    return count
  end

  function fake.voice.speak(text)
    if not bridge.settings.speaker then
      return nil, "the setting speaker is not set", "not_configured"
    end
    table.insert(engines.spoken, text)
    bot.files["/downloads/speech.ogg"] = text
    return { path = "/downloads/speech.ogg", duration = 1 }
  end
end

---@type bridge.testing.Double
return function(fake, bot, world)
  notes(fake, bot, world)
  media(fake, bot, world)
  voice(fake, bot, world)
end
