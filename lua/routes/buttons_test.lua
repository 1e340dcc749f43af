describe("a button", function()
  before_each(function()
    bot.setup(function()
      bridge.action({ name = "pick", run = function(press, data) press:reply("picked " .. data) end })
      bridge.command({
        name = "menu",
        run = function(msg)
          msg:reply({ text = "Pick", buttons = { {
            { text = "Once", action = "pick", data = "once" },
            { text = "Kept", action = "pick", data = "kept", keep = true },
            { text = "Mine", action = "pick", data = "mine", owner = true },
            { text = "Lost", action = "removed" },
            { text = "Retry", action = "retry", data = { id = 9999 } },
          } } })
        end,
      })
    end)
    bot.send("/menu")
  end)

  it("runs its action, and the buttons go", function()
    assert.equal("picked once", bot.press("Once").text)
    assert.same({}, bot.messages[1].labels)
  end)

  it("that is kept works again", function()
    bot.press("Kept")
    assert.equal("picked kept", bot.press("Kept").text)
  end)

  it("of the owner's stays for the owner when a guest presses it", function()
    assert.equal(bridge.word("owner_only"), bot.press("Mine", { from = bot.guest }).text)
    assert.equal("picked mine", bot.press("Mine").text)
  end)

  it("whose action is gone has expired", function()
    assert.is_nil(bot.press("Lost"))
    assert.equal(bridge.word("button_expired"), bot.toast)
  end)

  it("cannot retry what is no longer stored", function()
    assert.equal(bridge.word("retry_gone"), bot.press("Retry").text)
  end)
end)
