---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Regular expressions in RE2 syntax, which never backtrack.
---
---Write a pattern in long brackets, as in `[[(?i)^(?P<count>\d+) days?$]]`. It may have 4,096 bytes, and a wrong one raises. One call may find 200,000 matches and groups.
---@class bridge.re
bridge.re = {}

---One place where a pattern matched.
---@class bridge.re.Match
---@field text string # What the whole pattern matched.
---@field first integer # The position of its first byte, from 1.
---@field last integer # The position of its last byte.
---@field groups string[] # What each group matched; an empty string for one that took no part.
---@field named table<string, string> # What each named group that took part matched.

---Finds the first match.
---@param text string # The text.
---@param pattern string # The regular expression.
---@return bridge.re.Match? result The match, if there is one.
function bridge.re.match(text, pattern) end

---Finds every match, without overlaps.
---@param text string # The text.
---@param pattern string # The regular expression.
---@return bridge.re.Match[] result
function bridge.re.find_all(text, pattern) end

---Replaces every match.
---@param text string # The text.
---@param pattern string # The regular expression.
---@param replacement string # What to put there. ${1} or ${name} stands for a group, and $$ for a dollar sign.
---@return string result
function bridge.re.replace(text, pattern, replacement) end

---Cuts the text into the pieces between matches.
---@param text string # The text.
---@param pattern string # The regular expression.
---@return string[] result
function bridge.re.split(text, pattern) end

---Makes a pattern that matches exactly this text.
---@param text string # The text.
---@return string result
function bridge.re.quote(text) end
