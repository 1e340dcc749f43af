describe("an acknowledgement", function()
  for _, text in ipairs({ "ok", "Thanks!", " OK. ", "👍🏽", "❤️", "Great, thank you! 🙏", "👍👍" }) do
    it("such as " .. text .. " gets a reaction and no run", function()
      assert.is_nil(bot.send(text))
      assert.equal("👍", bot.reaction())
      assert.same({}, bot.agent.runs)
    end)
  end

  it("may be a sticker", function()
    bot.send({ kind = "sticker", text = "🐈" })
    assert.equal("acknowledgement", bot.route())
  end)

  for _, text in ipairs({ "yes", "no", "go", "ok, now deploy", "nicety", "ok 👎", "ok?" }) do
    it("is never " .. text, function()
      bot.send(text)
      assert.equal("chat", bot.route())
    end)
  end

  it("is an answer when the agent has just asked something", function()
    bot.agent.answer("Shall I deploy?")
    bot.send("get ready")
    bot.send("ok")
    assert.equal(2, #bot.agent.runs)
  end)

  it("always reaches the conversation or session whose answer it swipes", function()
    bot.agent.answer("Say the word and I will.")
    bot.reply(bot.send("get ready"), "ok")
    assert.matches("^ok", bot.agent.runs[2].prompt)
    local api = bot.sessions.listen("api")
    bot.reply(bot.emit("session_notice", { text = "Say the word.", session = "api" }), "ok")
    assert.matches("^ok", api.printed[1])
  end)

  it("reaches a terminal whose answer it swipes", function()
    local origin = { kind = "terminal", name = "shop", terminal = { name = "shop" } }
    bot.setup(function()
      bridge.origin({ name = "terminal", reply = function(msg) msg:reply("heard") end })
      bridge.command({ name = "say", run = function(msg) msg:reply({ text = "Say the word.", origin = origin }) end })
    end)
    bot.reply(bot.send("/say"), "ok")
    assert.equal("swipe", bot.route())
  end)

  for _, case in ipairs({
    { report = "Say the word and I will add tests.", swiped = true, text = "ok", goes_on = true },
    { report = "Shall I add tests?", text = "ok", goes_on = true },
    { report = "Shall I add tests?", text = "Yes", goes_on = true },
    { report = "Shall I add tests?", text = "👍🏽", goes_on = true },
    { report = "Shall I add tests?", swiped = true, text = "thanks" },
    { report = "Shall I add tests?", text = "thanks" },
    { report = "Done.", text = "ok" },
  }) do
    it(("%q after a build's %q"):format((case.swiped and "swiped " or "") .. case.text, case.report), function()
      bot.projects.names = { "shop" }
      bot.send("build shop: add a till")
      bot.builds.finish(1, { text = case.report }, { commits = 1 })
      bot.send({ text = case.text, swipe = case.swiped and bot.last() or nil })
      assert.equal(case.goes_on and 2 or 1, #bot.builds.started)
      assert.equal(not case.goes_on and "👍" or nil, bot.reaction())
    end)
  end

  it("is no answer to the question mark in a link", function()
    bot.agent.answer("It is at https://example.com/?page=2")
    bot.send("where is it")
    bot.send("thanks")
    assert.equal("acknowledgement", bot.route())
  end)

  it("is not what someone else wrote", function()
    bot.forward("ok")
    assert.is_false(bot.route() == "acknowledgement")
  end)
end)
