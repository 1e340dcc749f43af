before_each(function()
  bot.agent.answer({ text = "too late", takes = "1m" })
  bot.send("work")
end)

for _, text in ipairs({ "/stop", "Stop!", "para", "stop all" }) do
  it(text .. " ends the run with one reply", function()
    bot.send(text)
    bot.advance("1m")
    assert.same({ bridge.word("stopped") }, bot.texts())
  end)
end

it("/stop leaves another chat's run alone", function()
  assert.equal(bridge.word("nothing_to_stop"), bot.send({ text = "/stop", chat = bot.group }).text)
  bot.advance("1m")
  assert.equal("too late", bot.last().text)
end)

it("PAUSE interrupts, and keeps messages until RESUME", function()
  bot.send("PAUSE")
  assert.contains(bridge.word("paused_interrupted"), table.concat(bot.texts()))
  bot.agent.answer("back")
  assert.equal(bridge.word("waiting_for_resume"), bot.send("next").text)
  bot.send("RESUME")
  assert.equal("back", bot.last().text)
end)

it("says once why messages wait, and once that they are stopped, with one Retry for all", function()
  bot.send("PAUSE")
  local before = #bot.messages
  for i = 1, 20 do
    bot.send("message " .. i)
  end
  bot.send("/stop")
  assert.equal(before + 3, #bot.messages)
  bridge.settings.steer = false
  bot.send("RESUME")
  bot.press("Retry")
  assert.equal(21, #bot.agent.runs)
  for i = 1, 20 do
    assert.matches("^message " .. i .. "\n", bot.agent.runs[i + 1].prompt)
  end
end)

it("only the owner resumes", function()
  bot.send({ text = "/pause", from = bot.guest })
  assert.equal(bridge.word("owner_only"), bot.send({ text = "/resume", from = bot.guest }).text)
  assert.equal(bridge.word("resumed"), bot.send("/resume").text)
  assert.equal(bridge.word("not_paused"), bot.send("/resume").text)
end)
