---@return string
local function session()
  return bot.agent.runs[#bot.agent.runs].result.session
end

describe("/history", function()
  it("lists this place's conversations by title, latest first, and reopens one", function()
    bot.projects.names = { "shop" }
    bot.send("about figs")
    local figs = session()
    bot.send("more of them")
    bot.advance("5h")
    bot.send("about leeks")
    bot.advance("1m")
    bot.send("@shop where is the till?")
    bot.send({ text = "elsewhere", chat = bot.group })
    local labels = bot.send("/history").labels
    local want = { "shop: where is the till? · 0 s ago", "about leeks · 1 min ago", "about figs · 5 h 1 min ago" }
    assert.same(want, labels)
    assert.contains("Reopened “about figs”", bot.press(labels[3]).text)
    bot.send("and dried ones")
    assert.equal(figs, session())
    assert.equal(1, #bot.send("/history LEEK").labels)
  end)

  it("comes in pages", function()
    for i = 1, 9 do
      bot.send("subject " .. i)
      bot.send("/new")
      bot.advance("1m")
    end
    bot.send("/history")
    assert.same({ "subject 1 · 9 min ago" }, bot.press("More").labels)
  end)
end)

describe("a swipe on an old answer", function()
  it("reopens its conversation, however that ended", function()
    local answer = bot.send("about figs")
    local figs = session()
    for _, ending in ipairs({ "/new", "" }) do
      bot.advance(ending == "" and "5h" or "1m")
      bot.send(ending ~= "" and ending or "about leeks")
      bot.reply(answer, "and dried ones")
      assert.equal(figs, session())
    end
    bot.send("and fresh ones")
    assert.equal(figs, session())
  end)

  it("goes on in one copy of what a terminal has taken", function()
    local answer = bot.send("about figs")
    local figs = session()
    bot.send("/handoff")
    bot.reply(answer, "and dried ones")
    local copy = session()
    bot.send("/new")
    bot.reply(answer, "and fresh ones")
    assert.is_true(copy ~= figs)
    assert.equal(copy, session())
    assert.equal(1, #bot.send("/history").labels)
  end)

  it("gives nobody another user's conversation", function()
    local answer = bot.send({ text = "my secret", chat = bot.group })
    local owners = session()
    assert.same({}, bot.send({ text = "/history", chat = bot.group, from = bot.guest }).labels)
    bot.send({ text = "tell me", chat = bot.group, from = bot.guest, swipe = answer })
    assert.equal(2, #bot.agent.runs)
    assert.is_true(session() ~= owners)
  end)

  it("can be retried in a new conversation", function()
    local answer = bot.send("about figs")
    local figs = session()
    bot.agent.answer({ code = "too_long" })
    bot.reply(answer, "and dried ones")
    bot.press("Retry in a new conversation")
    assert.is_true(session() ~= figs)
  end)
end)
