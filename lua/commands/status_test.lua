describe("/status", function()
  it("says how long the bridge has been up", function()
    bot.advance("90m")
    assert.contains("Alive for 1 h 30 min.\nNothing is running.", bot.send("/status").text)
  end)

  it("shows what runs and what waits, and then the conversation", function()
    bot.agent.answer({ text = "done", takes = "20s" })
    bot.send("one")
    bot.send("two")
    bot.advance("10s")
    assert.contains("Running: chat, for 10 s.\nWaiting: 1.", bot.send("/status").text)
    bot.advance("10s")
    assert.contains("2 of 40 turns", bot.send("/status").text)
  end)

  it("names each kind of trouble, and stays short", function()
    bot.send("PAUSE")
    bot.status = {
      polling = { state = "conflict", error = "409", since = bridge.time.now() },
      send_error = "no network", unsent = 3, script_error = ("x"):rep(2000),
    }
    local text = bot.send("/status").text
    assert.matches("Paused.*Receiving is failing.*3 messages wait.*scripts do not load", text)
    assert.is_true(bridge.text.len(text) <= 500)
  end)
end)
