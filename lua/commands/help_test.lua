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
    assert.matches(" /reminders /usage ", bot.send("Help").text)
    assert.equal("/reminders – " .. bridge.word("help_reminders"), bot.send("/help Remind").text)
    assert.contains("/disk – ", bot.send("/help all").text)
    assert.contains("/disk – ", bot.send("/help zebra").text)
  end)

  it("fits one screen, however many commands there are", function()
    bot.setup(function()
      for i = 1, 60 do
        bridge.command({ name = "own" .. i, help = "Does a thing", run = print })
      end
    end)
    local rows = 0
    for _, line in ipairs(bridge.text.lines(bot.send("/help").text)) do
      rows = rows + math.max(1, math.ceil(bridge.text.len(line) / 40))
    end
    assert.is_true(rows <= 25, rows .. " rows")
  end)

  it("follows the menu: the most used that exist, the other shipped ones, and the user's own", function()
    bridge.settings.menu = { "stop", "absent", "tea", "new", "stop" }
    bot.setup(function()
      bridge.command({ name = "tea", help = "Brews", run = print })
      bridge.command({ name = "aaa", help = "Own", run = print })
    end)
    local names = bot.send("/help all").text:gsub(" –[^\n]*\n?", "")
    assert.matches("^/stop/tea/new/bind/.*/why.*/aaa$", names)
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
