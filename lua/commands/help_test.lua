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
end)

describe("/start", function()
  it("welcomes, in words that can be changed", function()
    bridge.words.welcome = "Hello."
    assert.equal("Hello.", bot.send("/start").text)
  end)
end)
