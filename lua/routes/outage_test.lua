local function limit(hours)
  return { code = "usage_limit", resets_at = bridge.time.now() + hours * 3600, usage = { output = 5 } }
end

local function notices()
  local found = {}
  for _, text in ipairs(bot.texts()) do
    found[#found + 1] = (text:find("limit") or text:find("login")) and text or nil
  end
  return found
end

describe("at a usage limit", function()
  it("chat, filing and builds wait behind one notice, and go on at the reset after Continue", function()
    bot.projects.names = { "shop" }
    bot.agent.answer(limit(5))
    local notice = bot.send("a long job")
    assert.same({ "Continue", "Try now" }, notice.labels)
    bot.forward("https://example.com/a")
    assert.contains("waits with the rest", bot.send("build shop: fix it").text)
    assert.equal(1, #notices())
    assert.contains("work for Claude Code waits for Continue", bot.send("/status").text)
    bot.press("Continue", { on = notice })
    bot.advance("299m")
    assert.equal(1, #bot.agent.runs)
    bot.advance("2m")
    local chat, filing = bot.agent.runs[2], bot.agent.runs[3]
    if chat.profile == "capture" then -- their lanes start side by side
      chat, filing = filing, chat
    end
    assert.matches("^a long job", chat.prompt)
    assert.equal("capture", filing.profile)
    bot.builds.finish(1)
    assert.contains("is done", bot.last().text)
  end)

  it("a build that was cut off goes on, and has one report", function()
    bot.projects.names = { "shop" }
    bot.send("build shop: fix it")
    bot.builds.finish(1, limit(2), { commits = 1 })
    assert.equal("waiting", bridge.build.list()[1].state)
    bot.press("Continue")
    bot.advance("2h")
    assert.equal("running", bridge.build.list()[1].state)
    bot.builds.finish(1, { text = "Fixed." }, { commits = 2 })
    assert.contains("2 commits", bot.last().text)
    assert.not_matches("did not finish", table.concat(bot.texts()))
  end)

  it("a build that is stopped while it waits reports its work", function()
    bot.projects.names = { "shop" }
    bot.send("build shop: fix it")
    bot.builds.finish(1, limit(2), { commits = 1 })
    bot.send("/stop")
    assert.matches("was stopped.*1 commit", table.concat(bot.texts()))
  end)

  it("nothing goes on unasked, unless the setting says so", function()
    bot.agent.answer(limit(1))
    bot.send("first")
    bot.advance("12h")
    assert.equal(1, #bot.agent.runs)
    bridge.settings.continue_after_limit = true
    bot.agent.answer(limit(1))
    assert.same({ "Try now" }, bot.press("Continue").labels)
    bot.advance("1h")
    assert.equal("The agent's answer.", bot.last().text)
  end)

  it("another user is told once for messages in a row", function()
    bot.agent.answer(limit(1))
    bot.send("first")
    for i = 1, 3 do
      bot.send({ text = "hello " .. i, from = bot.guest })
    end
    assert.equal(1, select(2, table.concat(bot.texts()):gsub("told the owner", "")))
  end)

  it("what waited follows the directives as they are when it runs", function()
    bot.send("directive: use tabs")
    bot.agent.answer(limit(1))
    local notice = bot.send("first")
    bot.send("second")
    bot.send("/directives")
    bot.press(bot.last().labels[1])
    bot.send("directive: never deploy")
    bot.press("Try now", { on = notice })
    assert.matches("^second", bot.agent.runs[3].prompt)
    assert.contains("never deploy", bot.agent.runs[3].system)
    assert.not_matches("use tabs", bot.agent.runs[3].system)
    assert.equal(1, select(2, bot.agent.runs[3].prompt:gsub("still open", "")))
  end)

  it("the notice comes back after the reset, for work that has been forgotten", function()
    bot.send("/every day at 10am: look")
    bot.agent.answer(limit(2))
    bot.advance("5h")
    bot.send("hello")
    bot.send("again")
    assert.matches("has reset.*answer.*answer", table.concat(bot.texts()))
    bot.advance("2d")
    assert.same({ 1, { "Continue" } }, { #notices(), bot.last().labels })
  end)

  it("the notice moves below a much later message", function()
    bot.agent.answer(limit(48))
    bot.send("first")
    bot.advance("1d")
    bot.send("/status")
    assert.same({ "Continue", "Try now" }, bot.send("second").labels)
    assert.equal(1, #notices())
  end)
end)

it("an expired login gives one notice, and Continue tries again", function()
  for _ = 1, 3 do
    bot.agent.answer({ code = "login" })
  end
  assert.same({ "Continue" }, bot.send("first").labels)
  bot.send("second")
  assert.equal(1, #notices())
  bot.press("Continue")
  assert.equal(1, #notices())
  bot.press("Continue")
  assert.same({}, bridge.system.status().runs)
  assert.equal("The agent's answer.", bot.last().text)
end)

it("a message that a limit has cut off takes the model that is chosen meanwhile", function()
  bot.agent.answer(limit(5))
  local notice = bot.send("a long job")
  bot.send("/model haiku")
  bot.press("Try now", { on = notice })
  assert.contains("with haiku", bot.send("/status").text)
end)
