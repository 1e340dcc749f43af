-- A job rings the phone once for its result, and once for each question.

local function rings()
  local count = 0
  for _, message in ipairs(bot.messages) do
    count = count + (message.silent and 0 or 1)
  end
  return count
end

local JOBS = {
  ["a slow answer that is also a file"] = function()
    bot.agent.answer({ text = ("word "):rep(3000), takes = "100s" })
    bot.send("write a lot")
    bot.advance("100s")
  end,
  ["an answer that is read aloud"] = function()
    bridge.settings.speaker, bot.voice.words = { command = { "say" } }, "hello"
    bridge.settings.speak_after = 1
    bot.send({ kind = "voice" })
    assert.equal(1, #bot.voice.spoken)
  end,
  ["a run that sends files"] = function()
    bridge.settings.speaker, bot.files["/out/a.txt"] = { command = { "say" } }, "text"
    bot.agent.answer({ text = "Sent.", takes = "2s" })
    bot.send("send it")
    bot.emit("parcel", { path = "/out/a.txt" })
    bot.emit("parcel", { say = "Here it is." })
    bot.emit("download_failed", { file = { kind = "video", file_id = "1" }, code = "too_big", error = "" })
    bot.advance("2s")
  end,
  ["a run that is paid for as extra usage"] = function()
    bot.agent.answer({ text = "Done.", overage = true })
    bot.send("hello")
    assert.equal(2, #bot.messages)
  end,
  ["the first run past the budget"] = function()
    bridge.settings.budget_tokens = 0
    bot.send("hello")
    assert.equal(2, #bot.messages)
  end,
  ["a message that waits out a pause"] = function()
    bridge.agent.pause()
    bot.send("hello")
    bridge.agent.resume()
    bot.advance("1s")
    assert.equal(2, #bot.messages)
  end,
  ["a failed run"] = function()
    bot.agent.answer({ code = "overloaded" })
    bot.send("hello")
  end,
  ["a long request"] = function()
    bot.agent.answer({ requests = { { subject = ("x"):rep(9000) } } })
    bot.send("run it")
  end,
  ["a long plan"] = function()
    bot.agent.answer({ requests = { { kind = "plan", subject = ("Step. "):rep(700) } } })
    bot.send("plan it")
  end,
  ["filing"] = function()
    bot.send("https://example.com")
  end,
  ["a note with its forward"] = function()
    bot.send("note: from Ann")
    bot.forward("her words")
  end,
  ["a build"] = function()
    bot.projects.names = { "shop" }
    bot.send("build shop: add a till")
    bot.builds.finish(1, { text = ("word "):rep(1000) })
  end,
  ["a spoken notice"] = function()
    bridge.settings.speaker = { command = { "say" } }
    bot.emit("session_notice", { text = "Deployed.", voice = true })
    assert.equal(2, #bot.messages)
  end,
}

for name, job in pairs(JOBS) do
  it(name .. " rings once", function()
    job()
    assert.equal(1, rings())
  end)
end

it("what a tap brings at once is silent, and what it brings later rings", function()
  bot.setup(function()
    bridge.command({ name = "go", run = function()
      bridge.send({ text = "Go?", buttons = { { { text = "Go", action = "go" } } } })
    end })
    bridge.action({ name = "go", run = function(press)
      press:reply("At once.")
      press:reply(bridge.agent.run({ prompt = "think" }).text)
    end })
  end)
  bot.agent.answer({ text = "Later.", takes = "5s" })
  bot.send("/go")
  assert.is_true(bot.press("Go").silent)
  bot.advance("5s")
  assert.equal("Later.", bot.last().text)
  assert.falsy(bot.last().silent)
end)
