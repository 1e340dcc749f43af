local function timers()
  return bridge.schedule.timers().timers
end

describe("remind me", function()
  it("is confirmed with date and zone, and rings with no agent", function()
    bridge.settings.timezone = "Europe/Paris"
    local set = bot.send("remind me in 2h to buy *milk*")
    assert.equal("I will remind you on Mon 7 Jan 12:00 CET (Europe/Paris):\nbuy *milk*", set.text)
    bot.advance("2h")
    assert.equal("⏰ buy *milk*", bot.last().text)
    assert.same({ "Done", "Snooze 10 min", "Snooze 1 h" }, bot.last().labels)
    assert.equal(0, #bot.agent.runs)
  end)

  it("rings at the keyboard and during a pause", function()
    bot.presence.keyboard = true
    bot.send("remind me in 1 min to stir")
    bot.send("/pause")
    bot.advance("1m")
    assert.equal("⏰ stir", bot.last().text)
    assert.falsy(bot.last().silent)
  end)

  it("says when it is late", function()
    bot.send("remind me at 10am to stir")
    bot.set_time("2030-01-07 14:00")
    assert.contains("Late: this was due on Mon 7 Jan 10:00", bot.last().text)
  end)

  it("counts from when a waiting message was sent", function()
    bot.send({ text = "remind me in 2h to stir", time = bridge.time.now() - 3600 })
    assert.equal(bridge.time.now() + 3600, timers()[1].at)
  end)

  it("snoozes, and is then done", function()
    bot.send("remind me in 1 min to stir")
    bot.advance("1m")
    bot.press("Snooze 10 min")
    assert.contains("Snoozed until Mon 7 Jan 09:11 UTC", bot.last().text)
    bot.advance("10m")
    assert.equal("⏰ stir", bot.last().text)
    bot.press("Done")
    assert.equal("✓ stir", bot.last().text)
    assert.same({}, timers())
  end)

  it("is cancelled by its button, until it has rung", function()
    bot.send("remind me in 1 min to stir")
    bot.press("Cancel")
    assert.equal("Cancelled: stir", bot.last().text)
    assert.same({}, timers())
    local set = bot.send("remind me in 1 min to stir")
    bot.advance("1m")
    assert.equal(bridge.word("reminder_gone"), bot.press("Cancel", { on = set }).text)
  end)

  it("asks about an ambiguous time", function()
    local question = bot.send("remind me to call at 5")
    assert.same({ "Mon 7 Jan 17:00", "Tue 8 Jan 05:00", "Send as chat" }, question.labels)
    assert.same({}, timers())
    bot.press("Mon 7 Jan 17:00")
    assert.equal("I will remind you on Mon 7 Jan 17:00 UTC:\ncall", bot.last().text)
    assert.equal(1, #timers())
  end)

  it("takes a typed time as the answer, on the day in question", function()
    bot.send("remind me friday at 5 to call")
    assert.contains("Fri 11 Jan 17:00", bot.send("5pm").text)
    assert.equal("call", timers()[1].data.text)
  end)

  it("tells a repeated hour's two times apart", function()
    bridge.settings.timezone = "Europe/Paris"
    assert.same({ "Sun 27 Oct 02:30 CEST (Europe/Paris)", "Sun 27 Oct 02:30 CET (Europe/Paris)", "Send as chat" },
      bot.send("remind me on 27 oct at 2:30am to wake").labels)
  end)

  it("keeps the subject when the time is impossible", function()
    for text, word in pairs({ ["today at 8am"] = "past", ["on feb 30"] = "invalid", ["twice a day"] = "repeats" }) do
      assert.equal(bridge.word("reminder_" .. word), bot.send("remind me to stir " .. text).text)
    end
    assert.same({}, timers())
    assert.matches("10:00 UTC:\nstir", bot.reply(bot.last(), "in 1h").text)
  end)

  it("is conversation with no time, and never comes from a forward", function()
    bot.send("remind me how rebasing works")
    assert.equal("chat", bot.route())
    bot.forward("remind me in 2h to pay")
    assert.same({}, timers())
  end)
end)

describe("a swipe that is only a time", function()
  local function answer(text)
    bot.agent.answer(text)
    return bot.send("hello")
  end

  it("sets a reminder about the swiped message", function()
    bot.reply(answer("The build is ready."), "tomorrow 9am")
    assert.equal("I will remind you on Tue 8 Jan 09:00 UTC:\nThe build is ready.", bot.last().text)
    assert.equal(1, #bot.agent.runs)
  end)

  it("answers a message that asked something", function()
    bot.reply(answer("When shall I deploy?"), "in 2h")
    assert.equal("swipe", bot.route())
    assert.same({}, timers())
  end)

  it("works on the owner's own messages by the same rule", function()
    bot.send({ text = "in 2h", quote = { text = "read https://example.com/?a=1", message_id = 7 } })
    assert.equal(7, timers()[1].data.message_id)
    bot.send({ text = "in 2h", quote = { text = "when does it end?", message_id = 8 } })
    assert.equal("chat", bot.route())
  end)

  it("moves a reminder, and snoozes one that rang, whatever it says", function()
    local set = bot.send("remind me tomorrow to ask why? again")
    assert.contains("Tue 8 Jan 11:00", bot.reply(set, "11am").text)
    assert.equal(1, #timers())
    bot.advance("26h")
    assert.contains("Tue 8 Jan 14:00", bot.reply(bot.last(), "3h").text)
  end)

  it("is conversation when it says more, or swipes nothing", function()
    bot.reply(answer("Ready."), "tomorrow is fine")
    bot.send("in 2h")
    bot.reply(bot.send("remind me in 1h to stir"), "why?")
    assert.equal(4, #bot.agent.runs)
    assert.equal(1, #timers())
  end)
end)

describe("bridge remind", function()
  local function remind(request, place)
    request.id = request.id or "x1"
    bot.emit("remind", request, place)
    return bot.reported
  end

  it("takes a time and a text, however they are quoted", function()
    for _, args in ipairs({
      { "tomorrow 3pm", "call Ann" }, { "tomorrow", "3pm", "call", "Ann" }, { "call Ann", "tomorrow at 3pm" },
      { "remind me to call Ann tomorrow at 3pm" },
    }) do
      local reminder = remind({ args = args }).reminders[1]
      assert.same({ "Tue 8 Jan 15:00 UTC", "call Ann" }, { reminder.when, reminder.text })
    end
    assert.equal("on friday at 5", remind({ args = { "1h", "on friday at 5" } }).reminders[1].text)
    assert.same({}, bot.texts())
  end)

  it("sets nothing for an ambiguous time or none", function()
    assert.equal("ambiguous", remind({ args = { "at 5", "call" } }).problem)
    assert.equal(2, #bot.reported.reminders)
    assert.equal("no_time", remind({ args = { "call" } }).problem)
    assert.same({}, timers())
  end)

  it("keeps an agent to its own chat", function()
    remind({ args = { "1h", "private" } })
    local group = { chat = -1003 }
    assert.same({}, remind({ from_run = true }, group).reminders)
    assert.equal("not_found", remind({ from_run = true, cancel = "x1" }, group).problem)
    assert.equal("private", remind({ id = "x2", cancel = "x1" }).reminders[1].text)
    assert.same({}, timers())
  end)
end)

describe("a change of mind", function()
  local set
  before_each(function()
    set = bot.send("Remind me tomorrow at 5pm to call Ann")
  end)

  it("moves the reminder that was just set, and keeps its day", function()
    assert.contains("Tue 8 Jan 18:00", bot.send("No, make it 6pm.").text)
    assert.same({ "Cancel 1" }, bot.send("/reminders").labels)
  end)

  it("cancels it", function()
    assert.equal("Cancelled: call Ann", bot.send("Never mind").text)
    assert.contains("No reminders", bot.send("/reminders").text)
  end)

  it("needs a swipe later on", function()
    bot.advance("20m")
    bot.send("Cancel")
    assert.equal("chat", bot.route())
    assert.contains("Mon 7 Jan 12:20", bot.reply(set, "Actually in 3h").text)
    assert.equal("Cancelled: call Ann", bot.reply(set, "Cancel").text)
  end)

  it("is not any sentence with a time", function()
    bot.send("Actually 6pm is when the shop shuts")
    assert.equal("chat", bot.route())
  end)

  it("is not about the reminder once another message has come between", function()
    bot.agent.answer({ text = "Renamed.", takes = "5m" })
    bot.send("Rename the parser")
    for _, text in ipairs({ "Never mind", "No, tomorrow" }) do
      bot.send(text)
      assert.equal("chat", bot.route())
    end
    assert.contains("Tue 8 Jan 17:00", bot.send("/reminders").text)
  end)

  for _, text in ipairs({ "Done", "Wait a minute", "Wait, a sec", "Sorry, one second" }) do
    it("is not an unswiped " .. text, function()
      bot.send(text)
      assert.equal("chat", bot.route())
    end)
  end

  it("is not what someone else says next in a group", function()
    bot.send({ text = "Remind me tomorrow at 4pm to call Bo", chat = bot.group })
    bot.send({ text = "Never mind", chat = bot.group, from = bot.guest })
    assert.equal("chat", bot.route())
  end)

  it("does not swallow an undo because a reminder has just rung", function()
    bot.advance("32h")
    bot.send("Undo")
    assert.equal("chat", bot.route())
  end)

  it("takes an unswiped Done under a reminder that has just rung", function()
    bot.advance("32h")
    assert.is_nil(bot.send("Done"))
    assert.equal("reminder_swipe", bot.route())
  end)

  it("costs no run once the reminder has rung", function()
    bot.advance("32h")
    assert.is_nil(bot.reply(bot.last(), "Done"))
    assert.equal("👌", bot.reaction())
    assert.same({}, bot.agent.runs)
  end)
end)
