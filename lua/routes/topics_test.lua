---@return integer thread
---@return string look
local function only_topic()
  local thread, topic = next(bot.topics)
  assert.is_nil(next(bot.topics, thread))
  return thread, topic.mark .. " " .. topic.name
end

local function look()
  return (select(2, only_topic()))
end

before_each(function()
  bot.projects.names, bot.topics = { "shop" }, {}
end)

describe("a build's own topic", function()
  it("gets all that it says, and shows how it stands", function()
    local started = bot.send("build shop: add a *till*")
    assert.equal("⚡ shop: add a *till*", look())
    bot.builds.ask(1, { subject = ("make "):rep(600) })
    assert.matches("^❓", look())
    bot.press("Allow")
    assert.matches("^⚡", look())
    bot.builds.finish(1)
    assert.matches("^✅", look())
    assert.truthy(#bot.messages >= 4)
    for _, message in ipairs(bot.messages) do
      assert.equal(only_topic(), message.thread)
    end
    assert.equal(only_topic(), started.thread)
    assert.same({}, bridge.store.keys("build_topic:"))
  end)

  it("takes text as more work for the branch, and /stop for the build", function()
    bot.send("build shop: add a till")
    bot.builds.finish(1, { code = "failed" }, { commits = 1 })
    assert.matches("^❗", look())
    bot.send({ text = "try again", thread = only_topic() })
    assert.equal(1, bot.builds.started[2].options.after)
    assert.matches("^⚡", look())
    bot.send({ text = "/stop", thread = only_topic() })
    assert.matches("^⏹", look())
  end)

  it("is kept when a forward starts the build again", function()
    bot.send("build shop: fix this")
    assert.equal(only_topic(), bot.forward("the till is broken").thread)
    bot.builds.finish(2)
    assert.equal(only_topic(), bot.last().thread)
  end)

  it("is the one that its message opened", function()
    bot.send({ text = "build shop: add a till", thread = 7, opened = true })
    assert.equal(7, (only_topic()))
    bot.send({ text = "/stop", thread = 8, opened = true })
    assert.matches("^⏹", look())
  end)

  it("is not made in someone's own topic, against the setting, or where there are none", function()
    assert.equal(7, bot.send({ text = "build shop: one", thread = 7 }).thread)
    bridge.settings.topics = false
    assert.equal(0, bot.send("build shop: two").thread)
    assert.same({}, bot.topics)
    bridge.settings.topics, bot.topics = true, nil
    assert.equal(0, bot.send("build shop: three").thread)
  end)
end)

describe("a project's own topic", function()
  it("is made by /topic, and shows how its conversation stands", function()
    assert.equal(bot.send("/topic shop").thread, (only_topic()))
    bot.agent.answer({ text = "a till", takes = "1m" })
    bot.send({ text = "what is new?", thread = only_topic() })
    assert.equal("⚡ shop", look())
    bot.advance("1m")
    assert.equal("✅ shop", look())
    assert.equal("/projects/shop", bot.agent.runs[1].dir)
  end)

  it("is the one that a question for it opened", function()
    bot.send({ text = "@shop what is new?", thread = 7, opened = true })
    bot.advance("1h")
    bot.send({ text = "and then?", thread = 7 })
    assert.equal("✅ shop", look())
    assert.equal("/projects/shop", bot.agent.runs[2].dir)
  end)

  it("says what it needs where there are no topics", function()
    bot.topics = nil
    assert.contains("Threaded Mode", bot.send("/topic shop").text)
  end)
end)

describe("text that opened its topic", function()
  it("answers a question in another", function()
    bot.setup(function()
      bridge.command({ name = "quiz", run = function(msg) msg:reply("Hello " .. bridge.ask("Name?")) end })
    end)
    bot.send({ text = "/quiz", thread = 7 })
    bot.send({ text = "Bob", thread = 8 })
    assert.equal("chat", bot.route())
    bot.send({ text = "/quiz", thread = 9 })
    assert.equal("Hello Ada", bot.send({ text = "Ada", thread = 10, opened = true }).text)
  end)

  it("says yes to an offer in another, but starts afresh with any other words", function()
    for thread, case in ipairs({ { "yes", "/projects/shop" }, { "what is the time?" } }) do
      bot.agent.answer("Shall I look at why?")
      bot.send({ text = "@shop run the tests", thread = thread, opened = true })
      bot.send({ text = case[1], thread = thread + 10, opened = true })
      assert.equal(case[2], bot.agent.runs[#bot.agent.runs].dir)
    end
  end)

  it("can ask about a screenshot that opened another", function()
    bot.send({ kind = "photo", thread = 7, opened = true })
    bot.send({ text = "what is wrong there?", thread = 8, opened = true })
    assert.equal(1, #bot.agent.runs[2].filed)
    bot.send({ text = "in a topic of its own", thread = 9 })
    assert.is_nil(bot.agent.runs[3].filed)
  end)

  it("stops what runs in another, which /stop in a topic does not", function()
    bot.agent.answer({ text = "too late", takes = "1m" })
    bot.send({ text = "work", thread = 7 })
    assert.equal(bridge.word("nothing_to_stop"), bot.send({ text = "/stop", thread = 8 }).text)
    assert.equal(bridge.word("stopped"), bot.send({ text = "stop", thread = 9, opened = true }).text)
  end)
end)
