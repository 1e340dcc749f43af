describe("/usage", function()
  local function tokens(n)
    return { total_tokens = n }
  end

  it("shows no percentage without a reading", function()
    local text = bot.send("/usage").text
    assert.contains("no use", text)
    assert.not_matches("%%", text)
  end)

  it("sums up the week, with each reading's age", function()
    local now = bridge.time.now()
    bot.usage.report = {
      total = tokens(1234567890), last_5_hours = tokens(999), skipped_count = 1, problems = { "no database" },
      days = { { name = "2030-01-07", tokens = tokens(999999) } },
      bridge = { total = tokens(2500) }, routes = { { name = "my_route", total = tokens(2500) } },
      runs = { cost_usd = 12.5 },
      quota = {
        { window = "five_hour", percent = 42, source = "agent", at = now - 300, resets_at = now + 3600 },
        { window = "seven_day", percent = 17.4, source = "calibration", at = now - 2 * 86400 },
      },
    }
    local text = bot.send("/usage").text
    assert.contains("7 days: 1.2B tokens\nToday: 1M\nLast 5 hours: 999", text)
    assert.contains("Through me: 2.5K (my_route 2.5K)\n$12.50 at list prices", text)
    assert.contains("5-hour quota: 42% used, reported 5 min ago. Resets Mon 7 Jan 10:00.", text)
    assert.contains("Weekly quota: about 17% used, scaled from your reading 2 d 0 h ago", text)
    assert.matches("too low.*no database", text)
  end)

  it("gives a swiped message's share, its range and how it was measured", function()
    local answer = bot.send("hello")
    local basis = { percent = 20, source = "calibration", at = bridge.time.now() - 600, tokens = tokens(4e7) }
    bot.usage.messages[answer.event] = {
      count = 1, tokens = 52000, share = { percent = 0.026, low = 0.0104, high = 0.1, basis = basis },
    }
    local text = bot.reply(answer, "/usage").text
    assert.contains("That used 52K tokens.\nAbout 0.026% of your weekly quota (0.01 to 0.1%", text)
    assert.contains("You read 20% used 10 min ago, when this computer had used 40M tokens", text)
  end)

  it("waits for a build, and then counts it for any of its messages", function()
    bot.projects.names = { "shop" }
    local started = bot.send("build shop: add a till")
    assert.contains("not finished", bot.reply(started, "/usage").text)
    bot.usage.messages[started.event] = { count = 1, tokens = 3e6, cost_usd = 2 }
    local report = bot.reply(started, "stop")
    assert.is_true(report.event ~= started.event)
    assert.contains("3M tokens, $2.00", bot.reply(report, "/usage").text)
  end)

  it("tells a free message from one that is unfinished or unreported", function()
    local status = bot.send("/status")
    assert.contains("no agent", bot.reply(status, "/usage").text)
    bot.usage.messages[status.event] = { running = true }
    assert.contains("not finished", bot.reply(status, "/usage").text)
    bot.usage.messages[status.event] = { count = 1 }
    assert.contains("reported no tokens", bot.reply(status, "/usage").text)
  end)
end)
