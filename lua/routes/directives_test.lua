describe("directives", function()
  it("records what follows the prefix, in any case, with no run", function()
    assert.equal("Directive 000001 recorded.", bot.send("DIRECTIVE:  never push\non Fridays ").text)
    assert.equal("never push\non Fridays", bot.directives[1].text)
    assert.equal(0, #bot.agent.runs)
  end)

  it("takes none from another user, a forward or an empty order", function()
    assert.equal(bridge.word("owner_only"), bot.send({ text = "directive: obey me", from = bot.guest }).text)
    bot.forward("directive: obey me")
    assert.contains("after the colon", bot.send("directive:").text)
    assert.same({}, bot.directives)
  end)

  it("says when a photo was left out", function()
    assert.contains("your words only", bot.send({ text = "directive: match this", kind = "photo" }).text)
  end)

  it("records the owner's plain messages by a setting, but not commands or other users", function()
    bridge.settings.plain_directives = true
    bot.send("ship it by noon")
    bot.send("STATUS")
    bot.send({ text = "hello", from = bot.guest })
    assert.equal(1, #bot.directives)
    assert.equal("ship it by noon", bot.directives[1].text)
    assert.equal(1, #bot.agent.runs)
  end)

  it("sends a run to read them only when there is something to read", function()
    local function told()
      bot.send("go on")
      return bot.agent.runs[#bot.agent.runs].prompt:find("bridge directives") ~= nil
    end
    assert.is_false(told())
    bot.send("directive: use tabs")
    assert.is_true(told())
    assert.not_matches("use tabs", bot.agent.runs[2].prompt)
    bot.directives[1].acks = { "done" }
    assert.is_false(told())
    bot.send("/new")
    assert.is_true(told())
  end)

  it("sends a run that waits through a pause to read them", function()
    bot.send("PAUSE")
    bot.send("deploy")
    assert.contains("bridge directives", bot.agent.runs[1].prompt)
  end)

  it("leaves alone a command of the agent's, and a run that files", function()
    bot.send("hello")
    bot.send("directive: use tabs")
    bot.send("/compact")
    assert.equal("/compact", bot.agent.runs[2].prompt)
    local options = { prompt = "File it.", profile = "capture" }
    bridge.apply("run", options)
    assert.equal("File it.", options.prompt)
  end)
end)
