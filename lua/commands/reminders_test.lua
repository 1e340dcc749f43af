describe("/reminders", function()
  it("says how to set one when there is none", function()
    assert.contains("No reminders are set", bot.send("/reminders").text)
  end)

  it("lists this chat's, soonest first, and cancels by button or number", function()
    bot.send("remind me in 2h to walk")
    bot.send("remind me in 1h to stir")
    bot.send({ text = "remind me in 1 min to peek", from = bot.guest, chat = bot.group })
    assert.equal("Reminders (UTC)\n1) Mon 7 Jan 10:00 – stir\n2) Mon 7 Jan 11:00 – walk", bot.send("/reminders").text)
    bot.press("Cancel 1")
    assert.equal("Reminders (UTC)\n1) Mon 7 Jan 11:00 – walk", bot.last().text)
    assert.contains("Send /reminders", bot.send("/reminders cancel 2").text)
    assert.equal("Cancelled: walk", bot.send("/reminders cancel 1").text)
  end)

  it("pages through a long list", function()
    for i = 1, 9 do
      bot.send("remind me in " .. i .. "h to do step " .. i)
    end
    assert.contains("and 1 more", bot.send("/reminders").text)
    bot.press("Later ones")
    assert.same({ "Cancel 9" }, bot.last().labels)
    bot.press("Cancel 9")
    assert.equal(8, #bot.last().labels)
  end)

  it("shows among the open loops", function()
    bot.send("remind me in 1h to stir")
    local open = { lines = {} }
    bridge.apply("loops", open)
    assert.same({ "Reminders: 1, the next on Mon 7 Jan 10:00." }, open.lines)
  end)
end)
