-- For the tests of time phrases.

local checks = require("stdlib.testing.assert")

--- Checks lines of the form "phrases; with the same meaning => result", and reports every miss at once.
---@param lines string
---@param read fun(phrase: string): string
return function(lines, read)
  local misses = {}
  for phrases, want in lines:gmatch("%s*([^\n]-) => ([^\n]*)") do
    for text in phrases:gmatch(" ?([^;]+)") do
      local got = read(text)
      misses[#misses + 1] = got ~= want and text .. " => " .. got .. ", not " .. want or nil
    end
  end
  checks.equal("", table.concat(misses, "\n"))
end
