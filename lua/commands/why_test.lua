describe("/why", function()
  it("tells the story behind a swiped answer", function()
    bot.agent.answer({ text = "one", takes = "5s" })
    bot.agent.answer({
      text = "two", takes = "2m", model = "opus",
      usage = { input = 10, cache_read = 90, output = 7, cost_usd = 0.031 },
    })
    bot.send("first")
    bot.send("*second*")
    bot.advance("3m")
    assert.equal(table.concat({
      "No. " .. bot.sent[2].id .. ": *second*",
      "Received Mon 7 Jan 09:00.",
      "Route: chat (no other route took it).",
      "Waited 5 s for its turn.",
      "Ran 2 min with opus.",
      "Tokens: 100 in (90 cached), 7 out, about $0.03.",
      "Reply delivered within 2 min.",
    }, "\n"), bot.reply(bot.last(), "/why").text)
  end)

  it("takes the user's own swiped message, the one before, or a number", function()
    bot.send("thanks")
    assert.contains("Answered with 👍", bot.send("/why").text)
    assert.contains("acknowledgement", bot.reply(bot.sent[1], "/why").text)
    assert.contains("acknowledgement", bot.send("/why " .. bot.sent[1].id).text)
  end)

  it("says what is still going on", function()
    bot.agent.answer({ takes = "1m" })
    bot.send("hello")
    bot.advance("10s")
    assert.contains("Running for 10 s so far.\nIt is not finished yet.", bot.send("/why").text)
  end)

  it("says why a reply did not arrive", function()
    bot.send("/help")
    bot.story = { replies = { { kind = "text", state = "failed", error = "chat not found" } } }
    assert.contains("Telegram refused the reply: chat not found", bot.send("/why").text)
    bot.story, bot.status = { replies = { { kind = "text", state = "waiting" } } }, { send_error = "no network" }
    assert.contains("not delivered yet. no network", bot.send("/why").text)
  end)

  it("keeps another chat's messages from a guest", function()
    bot.send("private")
    assert.equal(bridge.word("why_unknown"), bot.send({ text = "/why " .. bot.sent[1].id, from = bot.guest }).text)
  end)

  it("says when there is nothing to tell", function()
    assert.equal(bridge.word("why_unknown"), bot.send("/why").text)
    assert.contains("Swipe a message", bot.send("/why not").text)
  end)

  it("rounds no price to nothing, and marks one that it estimates", function()
    bot.agent.answer({ text = "one", usage = { input = 3, output = 7, cost_usd = 0.0034 } })
    assert.contains("7 out, about $0.0034.", bot.reply(bot.send("cheap"), "/why").text)
    bot.agent.answer({ text = "two", usage = { input = 3, output = 7 } })
    assert.contains("7 out, about $0.0034 (estimate).", bot.reply(bot.send("unpriced"), "/why").text)
  end)
end)
