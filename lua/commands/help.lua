local engines = require("features.agent.engines")
local format = require("format")

bridge.command({
  name = "start",
  run = function(msg)
    msg:reply(engines.word("welcome"))
  end,
})

--- What fits a phone's screen: so many commands explained, so many of the user's own, and so many more only named.
local EXPLAINED, OWN, NAMED = 5, 3, 13

---@return string
local function overview()
  local lines, others, own = {}, {}, 0
  for i, command in ipairs(bridge.commands()) do
    local is_own = not bridge.words["help_" .. command.name]
    own = own + (is_own and 1 or 0)
    if i <= EXPLAINED or is_own and own <= OWN then
      lines[#lines + 1] = bridge.word("help_line", command)
    elseif #others < NAMED and command.name ~= "help" then
      others[#others + 1] = "/" .. command.name
    end
  end
  return engines.word("help", nil, { commands = table.concat(lines, "\n"), others = table.concat(others, " ") })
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
