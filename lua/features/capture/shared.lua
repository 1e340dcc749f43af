-- Tells what a message shares, and whether that is for the notes or part of a conversation. Only its form decides.

local latest = require("features.projects.latest")
local tables = require("stdlib.tables")

local shared = {}

--- Of a paste with more links than this, only the first are looked at.
local LINKS_READ = 20
--- A text of more bytes than this is more than links with their titles.
local TITLES_READ = 2000

--- A fence, an indented line that is no entry of a list, a shell's prompt, or a stack frame that has lost its indent.
local CODE_LINE = [[(?m)```|^(?:\t|[ \x{A0}]{2})[ \t\x{A0}]*[^\s\x{A0}\-*•\d]|^\$ \S|^at .*\.\pL+:\d]]
--- What holds letters and is no word: a link, a hashtag, a mention, and the credit that a share button adds.
local NO_WORD = [[\S*://\S*|(?:\bvia )?[#@]\S+]]
--- The end of a page's title that names its site, as in "Queues | Example News" and "Queue - Wikipedia".
local SITE_NAME = [[\S (?:[|·] \p{Lu}[^?]*|[-–—](?: \p{Lu}[\pL\d.]*\p{Ll}){1,3})\s*$]]

--- Lists the sender's own parts of a message.
---@param msg bridge.Message
---@return (bridge.Content|bridge.Message)[]
local function own_parts(msg)
  local parts = {}
  for _, part in ipairs(msg.parts or { msg }) do
    parts[#parts + 1] = not part.forward and part or nil
  end
  return parts
end

--- A bare domain is no link to share: file names such as main.py look the same.
---@param url bridge.URL
---@return boolean
local function is_link(url)
  return url.hidden or url.url:find("^%a+://") ~= nil
end

---@param text string
---@return boolean
local function has_words(text)
  return bridge.re.match(bridge.re.replace(text, NO_WORD, ""), [[\pL]]) ~= nil
end

---@param part bridge.Content|bridge.Message
---@return bridge.MessageDataFormattingSpans[]
local function spans_of(part)
  return part.formatting and part.formatting.spans or {}
end

--- Finds the text on either side of a link, or of the words that it hides behind.
---@param part bridge.Content|bridge.Message
---@param url bridge.URL
---@return string before
---@return string after
local function around(part, url)
  for _, span in ipairs(url.hidden and spans_of(part) or {}) do
    if span.value == url.url then
      return part.formatting.text:sub(1, span.from), part.formatting.text:sub(span.to + 1)
    end
  end
  local from, to = part.text:find(url.url, 1, true)
  return from and part.text:sub(1, from - 1) or "", to and part.text:sub(to + 1) or ""
end

---@param part bridge.Content|bridge.Message
---@return boolean
local function holds_code(part)
  for _, span in ipairs(spans_of(part)) do
    if span.kind == "pre" then
      return true
    end
  end
  return bridge.re.match(bridge.re.replace(part.text, [[(?m)^\s*\S*://\S*$]], ""), CODE_LINE) ~= nil
end

--- Says why one link is talked about.
---@param part bridge.Content|bridge.Message
---@param url bridge.URL
---@return string?
local function talked_about(part, url)
  local before, after = around(part, url)
  before, after = bridge.re.match(before, "[^\\n]*$").text, after:match("^[^\n]*")
  -- A string, a value, an argument, or a place in a script.
  if bridge.re.match(before, [[(?:[`\x27\x22‘“=]|\w\()$]]) or url.url:find(":%d+:%d+%)?$") then
    return "because_code"
  elseif has_words(before) and has_words(after) then
    return "because_sentence"
  elseif bridge.media.looks_private(url.url, bridge.settings.media_allow) then
    return "because_private"
  end
end

--- Says why the links of a message are part of its words, and so go where words go.
---@param msg bridge.Message
---@return string? why
function shared.in_prose(msg)
  local read = 0
  for _, part in ipairs(own_parts(msg)) do
    for _, url in ipairs(part.urls) do
      if is_link(url) and read < LINKS_READ then
        read = read + 1
        local why = holds_code(part) and "because_code" or talked_about(part, url)
        if why then
          return why
        end
      end
    end
  end
end

--- Says what a message shares. Forwards that follow typed text go where that text goes.
---@param msg bridge.Message
---@return string? why
function shared.what(msg)
  if msg.forward then
    return "because_forward"
  elseif msg.location or msg.contact then
    return "because_place"
  elseif shared.in_prose(msg) then
    return nil
  end
  for _, part in ipairs(own_parts(msg)) do
    for _, url in ipairs(part.urls) do
      if is_link(url) then
        return "because_link"
      end
    end
    if #part.attachments > 0 then
      return "because_attachment"
    end
  end
end

--- Tells whether a line has the form of a page's title: it names its site, is in Title Case, or is what a link spells.
---@param line string
---@param links string The message's, in lower case.
---@return boolean
local function is_title(line, links)
  local words, long, capitals, spelt = {}, 0, 0, 0
  for word in bridge.re.replace(line, [[[\x27’]\pL*|[^\pL\d]+]], " "):gmatch("[^ ]+") do
    words[#words + 1] = bridge.text.lower(word)
    spelt = spelt + (bridge.text.contains(links, words[#words]) and 1 or 0)
    if bridge.text.len(word) > 3 then
      long, capitals = long + 1, capitals + (bridge.re.match(word, [[^\p{Lu}.*\p{Ll}]]) and 1 or 0)
    end
  end
  local in_link = false
  for i = 1, #words - 2 do
    in_link = in_link or bridge.text.contains(links, table.concat(words, "-", i, i + 2))
  end
  return in_link and spelt >= #words * 0.8 or long >= 3 and capitals == long or bridge.re.match(line, SITE_NAME) ~= nil
end

--- Tells whether the sender wrote more than links and their titles. Words that a link hides behind are its title.
---@param msg bridge.Message
---@return boolean
local function has_own_words(msg)
  local text = msg.typed
  for _, span in ipairs(spans_of(msg)) do
    if span.kind == "text_link" then
      text = bridge.text.replace(text, msg.formatting.text:sub(span.from + 1, span.to), "")
    end
  end
  if #msg.attachments > 0 or #text > TITLES_READ then
    return bridge.re.replace(text, [[\S*://\S*|\s+]], "") ~= ""
  end
  local links = bridge.text.lower(table.concat(tables.pluck(msg.urls, "url"), " ")):gsub("_", "-")
  for line in bridge.re.replace(text, NO_WORD, ""):gmatch("[^\n]+") do
    if has_words(line) and not is_title(line, links) then
      return true
    end
  end
  return false
end

--- Tells whether what a message shares belongs to the conversation that is going on.
---@param msg bridge.Message
---@return boolean
---@return string? why
function shared.joins(msg)
  if #msg.urls + #msg.attachments == 0 then
    return false
  end
  local home = latest.home(msg)
  if home.profile == "project" or home.profile == "work" then
    return true, "because_topic"
  end
  local within = bridge.settings.capture_joins_within
  return has_own_words(msg) and latest.is_going(latest.detour(msg) or home, within), "because_caption"
end

return shared
