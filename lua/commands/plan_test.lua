local PLAN = { kind = "plan", tool = "plan", subject = "1. Move the till" }

describe("/plan", function()
  it("keeps a conversation planning until a plan is approved", function()
    bot.agent.answer({ text = "What should change?", requests = { PLAN } })
    bot.send("/plan move the till")
    assert.matches("^move the till", bot.agent.runs[1].prompt)
    assert.contains("Still planning", bot.press("Reject").text)
    assert.contains("Still planning", bot.send("/status").text)
    bot.agent.answer({ text = "Moved.", requests = { PLAN } })
    bot.send("to the left")
    assert.equal("Moved.", bot.press("Approve").text)
    assert.is_nil(bot.send("thanks, and the safe").text:find("planning"))
  end)

  it("ends with /plan off and with /new", function()
    for _, command in ipairs({ "/plan off", "/new" }) do
      assert.contains("Still planning", bot.send("/plan move the till").text)
      bot.send(command)
      assert.equal("The agent's answer.", bot.send("just do it").text)
    end
  end)

  it("asks for the task if there is none", function()
    bot.send("/plan")
    bot.send("move the till")
    assert.is_true(bot.agent.runs[1].plan)
  end)

  it("waits for its own turn, and joins no run that is acting", function()
    bot.agent.answer({ text = "First.", takes = "1m" })
    bot.send("hello")
    bot.send("/plan move the till")
    bot.advance("1m")
    assert.is_true(bot.agent.runs[1].steers)
    assert.is_nil(bot.agent.runs[2].steers)
  end)

  it("offers to carry out what a read-only project has planned", function()
    bot.projects.names = { "shop" }
    bot.agent.answer({ text = "Ready.", requests = { PLAN } })
    bot.send("/plan @shop move the till")
    bot.press("Approve")
    bot.press("Carry it out in shop")
    local runs = bot.agent.runs
    assert.same({ "project", "work" }, { runs[1].profile, runs[2].profile })
    assert.is_nil(runs[2].plan)
    assert.equal(runs[1].result.session, runs[2].result.session)
  end)

  it("plans a build, also after its button and as a follow-up", function()
    bot.projects.names = { "shop" }
    bot.send("/plan build sho: move the till")
    local started = bot.press("Build in shop")
    bot.builds.finish(1, {}, { commits = 1 })
    bot.reply(started, "/plan and the safe")
    for i, task in ipairs({ "move the till", "and the safe" }) do
      assert.is_true(bot.builds.started[i].options.plan)
      assert.equal(task, bot.builds.started[i].options.task)
    end
  end)
end)
