-- Decides whether a run may start when a budget is set.

local amounts = require("features.status.amounts")

local budget = {}

local DAY = 24 * 60 * 60

--- Finds a budget that is spent. What cannot be measured does not count as spent.
---@param engine bridge.EngineChoice? Each has a quota of its own.
---@param dir string? So may another computer.
---@return string? which Changes with the budget, so that a new one gets a warning of its own.
---@return string? words
local function exceeded(engine, dir)
  local settings = bridge.settings
  local spent = (settings.budget_tokens or settings.budget_usd) and bridge.usage.spent(settings.budget_period) or {}
  local weekly = settings.budget_percent and bridge.usage.weekly(engine, dir) or {}
  for _, kind in ipairs({
    { setting = "budget_percent", used = weekly.percent, show = amounts.round },
    { setting = "budget_tokens", used = spent.tokens, show = amounts.tokens },
    { setting = "budget_usd", used = spent.cost_usd, show = amounts.usd },
  }) do
    local limit = settings[kind.setting]
    if limit and kind.used and kind.used >= limit then
      local values = { limit = kind.show(limit), period = settings.budget_period }
      values.used = kind.setting == "budget_usd" and amounts.cost(spent) or kind.show(kind.used)
      return kind.setting .. "=" .. limit, bridge.word(kind.setting, values)
    end
  end
end

---@param over string
---@param chat integer?
---@return string? refusal
local function ask(over, chat)
  local choices = {}
  for i, name in ipairs({ "once", "day", "no" }) do
    choices[i] = { label = bridge.word("budget_button_" .. name), value = name }
  end
  local text = bridge.word("budget_question", { over = over })
  local answer = bridge.ask({ text = text, choices = choices, owner = true, chat = chat })
  if answer == "day" then
    bridge.store.set("budget:until", bridge.time.now() + DAY)
  elseif answer ~= "once" then
    return bridge.word("budget_refused")
  end
end

--- Warns or asks if a budget is spent.
---@param options bridge.RunOptions
---@return string? refusal
function budget.check(options)
  local settings, msg = bridge.settings, options.msg
  if not (settings.budget_percent or settings.budget_tokens or settings.budget_usd) then
    return nil
  end
  local which, over = exceeded(options.engine --[[@as bridge.EngineChoice?]], options.dir)
  local warned
  if which or bridge.store.get("budget:warned") then
    bridge.store.update("budget:warned", function(old)
      warned = old
      return which
    end)
  end
  if not over or (bridge.store.get("budget:until") or 0) > bridge.time.now() then
    return nil
  end
  -- The money is the owner's, so another user's run is put to the owner.
  local home = msg and not msg.owner and bridge.chat.home() ~= msg.chat and bridge.chat.home() or nil
  if warned ~= which then
    bridge.send({ text = bridge.word("budget_warning", { over = over }), chat = home, silent = msg and not home })
    return nil
  elseif home and msg then
    msg:reply({ text = bridge.word("budget_waiting"), silent = true })
  end
  return ask(over, home)
end

return budget
