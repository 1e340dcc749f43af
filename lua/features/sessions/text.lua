-- Turns a message into the text that a session's ask or listen prints.

local capture = require("features.capture.capture")

local text = {}

--- Everything that a terminal or a model may take for the end of a line, and the other control characters.
local BREAKS = [=[\r\n|[\x00-\x08\x0A-\x1F\x7F\x{85}\x{2028}\x{2029}]]=]

--- Fills a prompt that must stay one line, whatever its values hold.
---@param prompt string
---@param values table?
---@return string
local function note(prompt, values)
  return (bridge.re.replace(bridge.prompt(prompt, values), BREAKS, " "))
end

--- Marks every line of someone else's words, so that none can pass for the sender's.
---@param prompt string
---@param lines string[]
---@return string
function text.as_data(prompt, lines)
  return bridge.prompt(prompt, { lines = "> " .. bridge.re.replace(table.concat(lines, "\n"), BREAKS, "\n> ") })
end

--- Adds a line for each thing in a message besides its text.
---@param lines string[]
---@param content table A bridge.Content, or a quote.
---@param fetch fun(file: bridge.Attachment): string
---@return string[] lines
local function describe(lines, content, fetch)
  for _, url in ipairs(content.urls or {}) do
    lines[#lines + 1] = url.hidden and note("sessions_link", url) or nil
  end
  for _, file in ipairs(content.attachments or {}) do
    lines[#lines + 1] = fetch(file)
  end
  lines[#lines + 1] = content.location and note("sessions_location", content.location)
  lines[#lines + 1] = content.contact and note("sessions_contact", content.contact)
  lines[#lines + 1] = content.kind == "other" and note("sessions_unreadable") or nil
  return lines
end

---@param content table A bridge.Content, or a quote.
---@return string?
local function written(content)
  return content.text ~= "" and bridge.text.markdown(content.text, content.formatting) or nil
end

---@class bridge.SessionTextOptions
---@field words? string What the sender said, if not all that they typed.
---@field known? boolean The session knows which message is swiped, so only a selected part of it is news.
---@field answer? boolean It answers a question, whose asker may compare it with a word.

--- Makes the text, and downloads the attachments.
---@param msg bridge.Message
---@param name string The session's.
---@param options bridge.SessionTextOptions
---@return string text
---@return string? problem Why a file is missing, worded for the chat.
function text.of(msg, name, options)
  local problem
  ---@param file bridge.Attachment
  ---@return string
  local function fetch(file)
    bridge.sessions.hold(name)
    local path, failure, code = bridge.sessions.download(file)
    problem = problem or failure and capture.download_failure(file, code, failure)
    return note(path and "sessions_file" or "sessions_no_file", { kind = file.kind, path = path, error = failure })
  end
  local words = bridge.text.trim(options.words or msg.kind == "sticker" and msg.text or msg.typed)
  words = options.answer and not words:find("%s") and words or bridge.text.markdown(words, msg.formatting)
  local lines = { words ~= "" and words or nil }
  for _, part in ipairs(msg.parts or { msg }) do
    if part.forward or capture.is_card(part) then
      local data = describe({ written(part) }, part, fetch)
      data[#data + 1] = part.forward and part.forward.name ~= "" and note("sessions_author", part.forward) or nil
      lines[#lines + 1] = text.as_data("sessions_forward", data)
    else
      describe(lines, part, fetch)
    end
  end
  local quote = msg.quote
  if quote and (quote.partial or not options.known) then
    lines[#lines + 1] = text.as_data("sessions_quote", describe({ written(quote) }, quote, fetch))
  end
  if not msg.owner and not options.answer then
    lines[#lines + 1] = note("sessions_from_other", msg.from)
  end
  return table.concat(lines, "\n"), problem
end

return text
