describe("notes", function()
  it("saves what follows the prefix, in any case, with no agent", function()
    assert.equal("Saved to Inbox/1.md", bot.send("NOTE: see https://example.com").text)
    bot.send("file:two")
    assert.same({ "see https://example.com", "two" }, { bot.notes.saved[1].text, bot.notes.saved[2].text })
    assert.falsy(bot.notes.saved[1].untrusted)
    assert.equal(0, #bot.agent.runs)
  end)

  it("leaves other words before a colon alone", function()
    bot.send("notes: where are they?")
    bot.send("file:///etc/hosts is what?")
    assert.equal(0, #bot.notes.saved)
  end)

  it("saves a swiped message as someone else's words", function()
    bot.send("hello")
    bot.reply(bot.sent[1], "note:")
    assert.contains("hello", bot.notes.saved[1].text)
    assert.is_true(bot.notes.saved[1].untrusted)
  end)

  it("adds a forward that comes at once, and files a later one", function()
    bot.send("note: from Ann")
    assert.is_nil(bot.forward("her words"))
    assert.equal(bot.notes.saved[1].path, bot.notes.saved[2].path)
    assert.is_true(bot.notes.saved[2].untrusted)
    bot.advance("2s")
    bot.forward("something else")
    assert.equal("capture", bot.route())
  end)

  it("saves a forward after a bare prefix with no agent", function()
    bot.send("note:")
    assert.contains("Saved", bot.forward("her words").text)
    assert.equal(0, #bot.agent.runs)
  end)

  it("explains an empty note, and refuses another user's", function()
    assert.contains("Write it as", bot.send("note:").text)
    assert.equal(bridge.word("owner_only"), bot.send({ text = "note: x", from = bot.guest }).text)
  end)

  it("keeps the message when the folder cannot be written", function()
    bot.notes.error = "disk full"
    assert.contains("disk full", bot.send("note: x").text)
    bot.notes.error = nil
    assert.contains("Saved", bot.press("Retry").text)
  end)

  it("discusses a note whose receipt is swiped", function()
    bot.reply(bot.send("note: zebra"), "what else?")
    assert.contains(bridge.prompt("capture_swiped"), bot.agent.runs[1].prompt)
    assert.not_matches("zebra", bot.agent.runs[1].prompt)
  end)

  it("saves a text once, by that setting, when its turn starts again with a forward", function()
    bridge.settings.notes_save_all = true
    bot.setup(function()
      bridge.filter({ name = "same_message", on = "received", run = function(msg) msg.id = 1 end })
    end)
    bot.send("is this true?")
    local text = { kind = "text", text = "is this true?", urls = {}, attachments = {} }
    local forward = { kind = "text", text = "her words", urls = {}, attachments = {}, forward = { name = "Ann" } }
    bot.send({ text = text.text, parts = { text, forward } })
    assert.equal(2, #bot.notes.saved)
    assert.equal(bot.notes.saved[1].path, bot.notes.saved[2].path)
    assert.equal("Forwarded from Ann:\n\nher words", bot.notes.saved[2].text)
  end)

  it("saves a forward once, by that setting, whether it follows a note or a build", function()
    bridge.settings.notes_save_all, bot.projects.names = true, { "shop" }
    for i, text in ipairs({ "note: from Ann", "build shop: fix this" }) do
      bot.send(text)
      bot.forward("her words")
      assert.equal(2 * i, #bot.notes.saved)
    end
  end)

  it("saves every message but commands once, by a setting", function()
    bridge.settings.notes_save_all = true
    for _, text in ipairs({ "/help", "hello", "note: one", "https://example.com" }) do
      bot.send(text)
    end
    assert.equal(3, #bot.notes.saved)
    assert.equal("hello", bot.notes.saved[1].text)
  end)
end)
