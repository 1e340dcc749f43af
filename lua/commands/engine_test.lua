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
