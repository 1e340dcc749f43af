---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Text helpers that know UTF-8 and stay fast on any input.
---
---A character is a Unicode code point. No argument is a pattern. A result may hold 16 MiB or a million pieces.
---@class bridge.text
bridge.text = {}

---Removes white space from both ends.
---@param text string # The text.
---@return string result
function bridge.text.trim(text) end

---Trims, and turns each run of white space into one space.
---@param text string # The text.
---@return string result
function bridge.text.squeeze(text) end

---Changes letters of any alphabet to lower case.
---@param text string # The text.
---@return string result
function bridge.text.lower(text) end

---Changes letters of any alphabet to upper case.
---@param text string # The text.
---@return string result
function bridge.text.upper(text) end

---Tells whether the text starts with a part.
---@param text string # The text.
---@param part string # What to look for, as plain text.
---@return boolean result
function bridge.text.starts_with(text, part) end

---Tells whether the text ends with a part.
---@param text string # The text.
---@param part string # What to look for, as plain text.
---@return boolean result
function bridge.text.ends_with(text, part) end

---Tells whether the text holds a part.
---@param text string # The text.
---@param part string # What to look for, as plain text.
---@return boolean result
function bridge.text.contains(text, part) end

---Counts characters, where `#text` counts bytes.
---@param text string # The text.
---@return integer result
function bridge.text.len(text) end

---Takes a range of characters, as `string.sub` takes bytes.
---@param text string # The text.
---@param first integer # The first character, from 1. A negative number counts from the end.
---@param last? integer # The last character; by default -1, the end.
---@return string result
function bridge.text.sub(text, first, last) end

---Keeps the start of a long text, and ends it with an ellipsis.
---@param text string # The text.
---@param n integer # The most characters that the result may have, counting the ellipsis.
---@return string result
function bridge.text.truncate(text, n) end

---Keeps the end of a long text, and starts it with an ellipsis.
---@param text string # The text.
---@param n integer # The most characters that the result may have, counting the ellipsis.
---@return string result
function bridge.text.tail(text, n) end

---Cuts the text into pieces at each separator.
---@param text string # The text.
---@param separator? string # Plain text to cut at. By default the pieces are words; an empty separator gives characters.
---@return string[] result
function bridge.text.split(text, separator) end

---Cuts the text into lines.
---@param text string # The text.
---@return string[] result The lines without their LF or CRLF. A line break at the very end adds no line.
function bridge.text.lines(text) end

---Turns a file's bytes into text. They are UTF-8, unless a byte order mark says UTF-16.
---@param text string # The text.
---@return string result
function bridge.text.decode(text) end

---Replaces every occurrence of one text with another.
---@param text string # The text.
---@param old string # What to replace, as plain text.
---@param new string # What to put there, as plain text.
---@return string result
function bridge.text.replace(text, old, new) end

---Escapes Markdown, so that a message shows the text as it is.
---@param text string # The text.
---@return string result
function bridge.text.escape(text) end

---Makes Markdown that shows the text as inline code.
---@param text string # The text.
---@return string result
function bridge.text.code(text) end

---Makes Markdown that shows the text as a block of code.
---@param text string # The text.
---@param language? string # The language to highlight, such as "lua".
---@return string result
function bridge.text.code_block(text, language) end

---Makes long Markdown a quote that opens on a tap, and leaves short Markdown as it is. It must start a line.
---@param text string # The text.
---@return string result
function bridge.text.fold(text) end

---Makes Markdown for a moment that each phone shows in its own zone.
---@param time number # Seconds since 1970.
---@param text string # The moment as plain text, for an app that cannot do that.
---@return string result
function bridge.text.local_time(time, text) end

---Gives words of a message their formatting back, as Markdown.
---@param words string # The message's text, or the end of it.
---@param formatting? bridge.MessageDataFormatting # The message's formatting.
---@param links? boolean # Also show the addresses behind link text, which the sender may never have seen.
---@return string result
function bridge.text.markdown(words, formatting, links) end

---Spells out hidden and control characters, so that a reader sees all that is there.
---@param text string # The text.
---@return string result
function bridge.text.visible(text) end
