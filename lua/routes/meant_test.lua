describe("text that may be meant for a build", function()
  before_each(function()
    bot.projects.names = { "shop" }
  end)

  it("is answered, with a button that steers the build above it", function()
    assert.contains("Swipe this message to steer", bot.send("build shop: add a discount").text)
    assert.same({ "Send to build 1" }, bot.send("make it 15 percent").labels)
    bot.press("Send to build 1")
    local steer = bot.builds.started[2].options
    assert.same({ "make it 15 percent", 1, true }, { steer.task, steer.after, steer.steers })
    assert.contains("Build 2 in shop is more work for", bot.send("/status").text)
    assert.same({}, bot.send("what is a monad?").labels)
  end)

  it("has no such button long after the report, or when it names its conversation", function()
    bot.send("build shop: add a discount")
    assert.same({}, bot.send("@shop where is the till?").labels)
    bot.builds.finish(1)
    bot.advance("11m")
    assert.same({}, bot.send("good morning").labels)
  end)

  for _, text in ipairs({ "build shop add a till", "biuld shop: add a till" }) do
    it("offers a build for " .. text, function()
      bot.send(text)
      bot.press("Build in shop")
      assert.equal("add a till", bot.builds.started[1].options.task)
    end)
  end

  it("edits no checkout before the owner has chosen", function()
    bot.send("/work shop")
    bot.send("build shop: simplify the total")
    bot.builds.finish(1)
    assert.same({ "Do it in my checkout", "Send to build 1" }, bot.send("you broke it, put it back").labels)
    assert.equal(0, #bot.agent.runs)
    bot.press("Do it in my checkout")
    bot.send("and tidy up")
    assert.same({ 2, 1 }, { #bot.agent.runs, #bot.builds.started })
  end)
end)

describe("below a build's report", function()
  before_each(function()
    bot.projects.names = { "shop" }
    bot.agent.answer({ edits = { "mine.txt" } })
    bot.send("/work shop change mine")
    bot.send("build shop: add a till")
    bot.builds.finish(1, nil, { commits = 1, files = 1 })
  end)

  it("/diff shows the build", function()
    assert.contains("bridge/work-1", bot.send("/diff").text)
  end)

  it("/undo leaves the checkout's last turn alone", function()
    assert.equal(bridge.word("work_undo_build"), bot.send("/undo").text)
  end)

  it("/merge points to the button, and /work off ends the work", function()
    assert.equal(bridge.word("land_by_button"), bot.send("/merge").text)
    bot.send("/work off")
    assert.not_matches("Editing", bot.send("/status").text)
  end)
end)
