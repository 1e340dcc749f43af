-- Chooses which agent answers in a conversation.

local computers = require("features.computers.computers")
local engines = require("features.agent.engines")
local format = require("format")
local projects = require("features.projects.projects")

--- Words an engine, with what it cannot do or guarantee.
---@param engine bridge.Engine
---@return string
local function describe(engine)
  local lacks = {}
  for i, lack in ipairs(engine.lacks or {}) do
    lacks[i] = bridge.words["lacks_" .. lack] and bridge.word("lacks_" .. lack) or lack
  end
  local word = not engine.installed and "engine_missing" or lacks[1] and "engine_lacks" or "engine_whole"
  return bridge.word(word, { agent = engine.title, lacks = table.concat(lacks, "; ") })
end

---@param at bridge.Message|bridge.Press
---@param data { key: string, name: string, computer: string? }
local function choose(at, data)
  local name = engines.on(data.computer, data.name)
  local engine = engines.about(name)
  if not engine.installed then
    return at:reply(engines.word(engine.install and "run_not_installed" or "engine_missing", name))
  end
  engines.choose(data.key, data.name)
  at:reply(bridge.word("engine_set", { agent = engine.title }) .. "\n" .. describe(engine))
end

bridge.command({
  name = "engine",
  owner = true,
  run = projects.in_conversation(function(msg, thread)
    local computer = computers.of(thread.dir)
    local current = engines.about(engines.on(computer, engines.of(thread.key, thread.project)))
    local typed = format.plain(msg.args)
    local lines, buttons = { bridge.word("engine_choose", { agent = current.title }) }, {}
    for _, engine in ipairs(engines.all(computer)) do
      local data = { key = thread.key, name = engine.name, computer = computer }
      if typed == bridge.text.lower(engine.name) or typed == bridge.text.lower(engines.about(engine.name).title) then
        return choose(msg, data)
      end
      lines[#lines + 1] = describe(engine)
      buttons[#buttons + 1] = engine.installed and { text = engine.title, action = "engine", data = data, owner = true }
        or nil
    end
    if typed ~= "" then
      lines[1] = bridge.word("engine_unknown", { name = bridge.text.truncate(msg.args, 60) })
    end
    msg:reply({ text = table.concat(lines, "\n\n"), buttons = format.rows(buttons) })
  end),
})

bridge.action({ name = "engine", run = choose })
