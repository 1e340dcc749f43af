--- A permission prompt of a terminal session.
---@class bridge.testing.Prompt
---@field request table
---@field decision? bridge.AgentDecision What the terminal was told.
---@field withdrawn? boolean Set it to stand for an answer at the keyboard.

---@class bridge.testing.Bot
---@field terminal bridge.testing.Terminal

---@param fake table
---@param bot bridge.testing.Bot
---@param world bridge.testing.World
return function(fake, bot, world)
  ---@class bridge.testing.Terminal
  ---@field unanswered integer How many messages were taken at the keyboard and wait for a reply.
  local terminal, prompts = { unanswered = 0 }, {}
  bot.terminal = terminal

  --- Has Claude Code in a terminal ask for permission.
  ---@param request table Fields of bridge.AgentRequest. By default it is for a shell command.
  ---@return bridge.testing.Prompt
  function terminal.prompt(request)
    local id, prompt = tostring(world.id()), { request = world.merge({ kind = "tool", tool = "Bash" }, request) }
    prompts[id] = prompt
    world.post("terminal_prompt", { id = id, dir = "/work" })
    world.settle()
    return prompt
  end

  function fake.terminal.decide(id, decide)
    local prompt, job = prompts[id], world.job
    if prompt then
      prompts[id] = nil
      function job.withdrawn()
        return prompt.withdrawn
      end
      local decision = decide(prompt.request)
      prompt.decision, job.withdrawn = decision and not decision.unanswered and decision or nil, nil
    end
  end

  function fake.terminal.unanswered()
    return terminal.unanswered
  end
end
