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

  it("goes on with a build only if it accepts the report's offer", function()
    bot.projects.names = { "shop" }
    for id, case in ipairs({ { "Done.", "acknowledgement" }, { "Shall I add tests?", "swipe" } }) do
      bot.send("build shop: add a till")
      bot.builds.finish(id, { text = case[1] })
      bot.reply(bot.last(), "ok")
      assert.equal(case[2], bot.route())
    end
  end)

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
