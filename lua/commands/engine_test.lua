local function declare()
  bridge.settings.engines = { mine = { command = { "mine" }, hosts = { "a.test" } } }
end

local function engine_of_last_run()
  return bot.agent.runs[#bot.agent.runs].engine.name
end

describe("/engine", function()
  it("says which answers, and what each cannot do", function()
    declare()
    local offer = bot.send("/engine")
    assert.contains("Claude Code answers here", offer.text)
    assert.contains("mine: no /compact", offer.text)
    assert.same({ "Claude Code", "mine" }, offer.labels)
    assert.contains("There is no engine zebra", bot.send("/engine zebra").text)
  end)

  it("changes the engine in mid-conversation, says so once, and drops the other's model", function()
    declare()
    bridge.settings.model = "opus"
    bot.send("hello")
    bot.send("/engine Mine")
    assert.contains("mine has taken over", bot.send("and now").text)
    assert.same({ "a.test" }, bot.agent.runs[2].engine.hosts)
    assert.is_nil(bot.agent.runs[2].model)
    assert.not_matches("taken over", bot.send("more").text)
    assert.equal("mine", engine_of_last_run())
  end)

  it("leaves a conversation with its engine when the setting changes", function()
    declare()
    bot.send("hello")
    bridge.settings.engine = "mine"
    bot.send("more")
    assert.equal("claude", engine_of_last_run())
    bot.send("/new")
    bot.send("hello")
    assert.equal("mine", engine_of_last_run())
  end)

  it("keeps a conversation that its engine cannot hand off", function()
    declare()
    bot.send("/engine mine")
    bot.send("hello")
    assert.contains("mine cannot move a conversation", bot.send("/handoff").text)
    assert.contains("mine cannot be told to compact", bot.send("/compact").text)
  end)

  it("gives a stand-in at a limit none of the other's model or effort, and ends that at the reset", function()
    declare()
    bot.agent.models = { { name = "big", default = true, efforts = { "max" } } }
    bot.send("/model big")
    bot.send("/effort max")
    bot.agent.answer({ code = "usage_limit", resets_at = bridge.time.now() + 3600 })
    bot.press("Go on with mine", { on = bot.send("hello") })
    bot.send("more")
    local function answered_by()
      local going = assert(bridge.agent.conversation(bot.agent.runs[1].conversation))
      return { assert(bridge.agent.engine({}, going.session)).name, going.model }
    end
    assert.same({ "mine", "default" }, answered_by())
    bot.advance("2h")
    bot.send("hello")
    assert.same({ "claude", "big" }, answered_by())
    assert.equal("max", bot.agent.runs[#bot.agent.runs].effort)
  end)

  it("keeps the chosen model for a build's follow-up", function()
    bot.projects.names = { "shop" }
    bot.send("/model sonnet")
    bot.send("build shop: a till")
    bot.builds.finish(1, { text = "Done.", engine = "claude" }, { commits = 1 })
    bot.reply(bot.last(), "make it blue")
    assert.equal("sonnet", bot.builds.started[2].options.model)
  end)

  it("repeats a task with the engine that its conversation's model is for", function()
    declare()
    bot.send("/engine mine")
    bot.send("/model big")
    bot.send("/every hour: look")
    bot.advance("61m")
    assert.same({ "mine", "big" }, { engine_of_last_run(), bot.agent.runs[1].model })
  end)

  it("gives an earlier session that is reopened no other engine's model", function()
    declare()
    local old = bot.send("hello")
    bot.send("/new")
    bot.send("/engine mine")
    bot.send("/model big")
    bot.send("hello")
    bot.reply(old, "and that?")
    assert.same({ name = "claude" }, { name = engine_of_last_run(), model = bot.agent.runs[3].model })
  end)

  it("files with an engine that can", function()
    declare()
    bridge.settings.engine = "mine"
    bot.send("https://example.com/page")
    assert.equal("claude", engine_of_last_run())
  end)

  it("names an engine that is not set up", function()
    bridge.settings.engine = "zebra"
    assert.contains("zebra", bot.send("hello").text)
  end)
end)
