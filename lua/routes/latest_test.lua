--- Sends text, and gives the folder of the conversation that got it, or "chat".
local function reaches(what)
  bot.send(what)
  return bot.agent.runs[#bot.agent.runs].dir or "chat"
end

local function ask_shop(turn)
  bot.projects.names = { "shop", "blog" }
  bot.agent.answer(turn or "Shall I?")
  return bot.send("@shop look")
end

describe("the conversation that answered last", function()
  it("is named by its answers, and keeps the text for ten minutes after each", function()
    assert.equal("📁 shop\n\nShall I?", ask_shop().text)
    for _ = 1, 2 do
      bot.advance("9m")
      assert.equal("/projects/shop", reaches("yes"))
    end
    assert.same({ "chat", bridge.word("because_latest") }, { bot.route() })
    bot.advance("11m")
    assert.equal("chat", reaches("yes"))
    assert.equal("The agent's answer.", bot.last().text)
  end)

  it("counts from the answer of a long run", function()
    ask_shop({ text = "Shall I?", takes = "12m" })
    bot.advance("20m")
    assert.equal("/projects/shop", reaches("yes"))
  end)

  it("belongs to one topic and one sender", function()
    bridge.settings.share, bot.projects.names = { "projects" }, { "shop" }
    bot.send({ text = "@shop look", chat = bot.group, thread = 7 })
    assert.equal("chat", reaches({ text = "yes", chat = bot.group, thread = 8 }))
    bot.send({ text = "yes", chat = bot.group, thread = 7, from = bot.guest })
    assert.is_nil(bot.agent.runs[3].dir)
    assert.equal("/projects/shop", reaches({ text = "yes", chat = bot.group, thread = 7 }))
  end)

  it("changes with a swipe", function()
    local chat = bot.send("hello")
    local shop = ask_shop()
    bot.reply(chat, "go on")
    assert.equal("chat", reaches("more"))
    bot.reply(shop, "go on")
    assert.equal("/projects/shop", reaches("more"))
  end)

  it("is the later to answer of two that run at once", function()
    bot.agent.answer({ text = "Shall I?", takes = "20s" })
    bot.send("hello")
    ask_shop()
    bot.advance("20s")
    assert.equal("chat", reaches("yes"))
  end)

  it("gives way to a run that is still going when its ten minutes are over", function()
    local chat = bot.send("hello")
    ask_shop({ text = "Done.", takes = "13m" })
    bot.reply(chat, "meanwhile")
    assert.equal("chat", reaches("and more"))
    bot.advance("11m")
    bot.send("also the cart")
    assert.equal(4, #bot.agent.runs)
    bot.advance("2m")
    assert.equal("/projects/shop", bot.agent.runs[5].dir)
  end)

  for command, dir in pairs({
    ["/new"] = "chat", ["/unbind"] = "chat", ["/bind blog"] = "/projects/blog", ["/new blog"] = "/projects/blog",
  }) do
    it("is left by " .. command, function()
      ask_shop()
      bot.send(command)
      assert.equal(dir, reaches("hello"))
    end)
  end

  it("is what /model is about", function()
    ask_shop()
    bot.send("/model opus")
    bot.send("again")
    assert.equal("opus", bot.agent.runs[2].model)
  end)

  it("goes ahead of a listening session, until that is addressed", function()
    local api = bot.sessions.listen("api")
    ask_shop()
    assert.equal("/projects/shop", reaches("yes"))
    bot.send("api: deploy")
    bot.sessions.listen("api")
    bot.send("and tell me")
    assert.equal("session", bot.route())
    assert.equal("deploy", api.printed[1])
  end)
end)
