local format = require("format")

bridge.command({
  name = "start",
  run = function(msg)
    msg:reply(bridge.word("welcome"))
  end,
})

--- The shipped commands that /help explains unasked. It only names the others, so that it fits a phone's screen.
local ESSENTIAL = { new = true, pause = true, status = true, stop = true, why = true }

---@return string
local function overview()
  local lines, others = {}, {}
  for _, command in ipairs(bridge.commands()) do
    if ESSENTIAL[command.name] or not bridge.words["help_" .. command.name] then
      lines[#lines + 1] = bridge.word("help_line", command)
    elseif command.name ~= "help" then
      others[#others + 1] = "/" .. command.name
    end
  end
  return bridge.word("help", { commands = table.concat(lines, "\n"), others = table.concat(others, " ") })
end

--- Explains the commands that mention a word, or all of them if none does.
---@param word string
---@return string
local function explain(word)
  local all, fitting = {}, {}
  for i, command in ipairs(bridge.commands()) do
    all[i] = bridge.word("help_line", command)
    fitting[#fitting + 1] = word ~= "all" and bridge.text.contains(bridge.text.lower(all[i]), word) and all[i] or nil
  end
  return table.concat(fitting[1] and fitting or all, "\n")
end

bridge.command({
  name = "help",
  run = function(msg)
    msg:reply(msg.args == "" and overview() or explain(format.plain(msg.args)))
  end,
})
