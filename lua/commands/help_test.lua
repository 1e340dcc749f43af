describe("/help", function()
  it("lists the commands that have help, the user's too", function()
    bot.setup(function()
      bridge.command({ name = "tea", help = "Brews *tea*", run = print })
      bridge.command({ name = "hidden", run = print })
    end)
    local text = bot.send("/help").text
    assert.contains("/status – ", text)
    assert.contains("/tea – Brews *tea*", text)
    assert.not_matches("/hidden", text)
  end)

  it("only names the rarer ones, and explains them on request", function()
    assert.contains("/disk /every /find", bot.send("Help").text)
    assert.equal("/reminders – " .. bridge.word("help_reminders"), bot.send("/help Remind").text)
    assert.contains("/disk – ", bot.send("/help all").text)
    assert.contains("/disk – ", bot.send("/help zebra").text)
  end)

  it("gives each command a line that fits a phone", function()
    for line in bot.send("/help all").text:gmatch("[^\n]+") do
      assert.is_true(bridge.text.len(line) <= 40, line)
    end
  end)
end)

describe("/start", function()
  it("welcomes, in words that can be changed", function()
    bridge.words.welcome = "Hello."
    assert.equal("Hello.", bot.send("/start").text)
  end)
end)
