local function files_as(title, text)
  bot.agent.answer({
    text = text,
    during = function()
      bot.notes.file(title)
    end,
  })
end

describe("filing", function()
  it("saves a link raw, and has a fresh run file it without seeing it in the prompt", function()
    files_as("Bread", "A recipe.")
    local reply = bot.send("zebra https://example.com/bread")
    local run = bot.agent.runs[1]
    assert.equal("Filed in Inbox/Bread.md\n\nA recipe.", reply.text)
    assert.same({ "capture", "capture", true }, { run.profile, run.lane, run.background })
    assert.is_nil(run.conversation)
    assert.not_matches("zebra", run.prompt .. run.system)
    assert.equal("https://example.com/bread", bot.notes.saved[1].source)
  end)

  it("takes a hidden link, and leaves a bare domain to conversation", function()
    bot.send({ text = "see this", urls = { { url = "https://example.com", hidden = true } } })
    assert.contains("https://example.com", bot.notes.saved[1].text)
    bot.send({ text = "is example.com up", urls = { { url = "example.com" } } })
    assert.equal("chat", bot.route())
  end)

  it("treats a forward as data, whatever it says", function()
    bot.forward("/pause")
    assert.equal("capture", bot.route())
    assert.equal("Forwarded from Someone:\n\n/pause", bot.notes.saved[1].text)
  end)

  it("leaves forwards with the typed text that they follow", function()
    local forward = { text = "x", urls = { { url = "https://example.com" } }, forward = { kind = "user", name = "A" } }
    local own = { text = "is this true?", urls = {}, attachments = {}, kind = "text" }
    forward.kind, forward.attachments = "text", {}
    bot.send({ text = own.text, urls = forward.urls, parts = { own, forward } })
    assert.equal("chat", bot.route())
  end)

  it("keeps the raw note behind Retry when the run fails or files nothing", function()
    bot.agent.answer({ code = "overloaded" })
    assert.contains("without a summary", bot.send("https://example.com").text)
    assert.contains("without a summary", bot.press("Retry").text)
    files_as("Page", "A page.")
    assert.same({ "Send as chat" }, bot.press("Retry").labels)
    assert.equal(1, #bot.notes.saved)
  end)

  it("runs no agent for a location or a file that did not come", function()
    bot.send({ kind = "location", location = { latitude = 1.5, longitude = 2 } })
    assert.contains("mlat=1.5&mlon=2", bot.notes.saved[1].text)
    bot.media.error = "no route"
    local reply = bot.send({ kind = "photo", text = "the receipt" })
    assert.contains("no route", reply.text)
    assert.same({ "Retry", "Send as chat" }, reply.labels)
    assert.contains("the receipt", bot.notes.saved[2].text)
    assert.equal(0, #bot.agent.runs)
  end)

  it("lets a captioned photo join a conversation for ten minutes", function()
    bot.send("hello")
    bot.send({ kind = "photo" })
    assert.equal("capture", bot.route())
    bot.send({ kind = "photo", text = "what is this?" })
    assert.equal("join", bot.route())
    bot.advance("11m")
    bot.send({ kind = "photo", text = "and this?" })
    assert.equal("capture", bot.route())
  end)

  it("lets a captioned photo join a first turn that still runs", function()
    bot.agent.answer({ text = "Hello.", takes = "5s" })
    bot.send("hello")
    bot.send({ kind = "photo", text = "like this" })
    assert.equal("join", bot.route())
  end)

  it("gives links and files in a project's topic to that conversation", function()
    bot.setup(function()
      bridge.filter({
        name = "bound",
        on = "conversation",
        run = function(found)
          found.thread.profile = "project"
        end,
      })
    end)
    bot.send("https://example.com/issue")
    assert.equal("project", bot.agent.runs[1].profile)
    assert.equal(0, #bot.notes.saved)
  end)

  it("files a link to a private host that the settings let it read", function()
    bridge.settings.media_allow = { "wiki.lan" }
    bot.send("http://wiki.lan/page")
    assert.equal("capture", bot.route())
    bot.send("http://nas.lan/page")
    assert.same({ "chat", bridge.word("because_private") }, { bot.route() })
  end)

  it("files nothing for another user", function()
    bot.send({ text = "https://example.com", from = bot.guest })
    assert.equal("chat", bot.route())
  end)

  it("sends an agent's file, and tells of one that it could not get", function()
    bot.files["/out/report.txt"] = "text"
    assert.equal("As asked", bot.emit("parcel", { path = "/out/report.txt", caption = "As asked" }).text)
    local failed = { file = { kind = "video", file_id = "1" }, code = "too_big", error = "" }
    assert.contains("20 MB", bot.emit("download_failed", failed).text)
  end)
end)

describe("what was filed or saved", function()
  it("goes to the conversation by one button, and is not saved again", function()
    bridge.settings.notes_save_all = true
    bot.send("File: src/cart.js line 2 throws, why?")
    bot.press("Send as chat")
    assert.matches("^File: src/cart.js line 2 throws", bot.agent.runs[1].prompt)
    assert.is_nil(bot.agent.runs[1].filed)
    bot.advance("2s")
    bot.forward("zebra")
    bot.press("Send as chat")
    assert.contains(bridge.prompt("data_forward"), bot.agent.runs[3].prompt)
    assert.not_matches("zebra", bot.agent.runs[3].prompt)
    assert.equal(2, #bot.notes.saved)
  end)

  it("is at hand for the owner's turns there, for ten minutes, and in no prompt", function()
    files_as("Zebra", "A zebra.")
    bot.send({ kind = "photo", text = "zebra" })
    bot.send("what is wrong there?")
    local run = bot.agent.runs[2]
    assert.same({ { ids = { bot.sent[1].id }, path = "Inbox/Zebra.md" } }, run.filed)
    assert.contains(bridge.prompt("just_filed"), run.prompt)
    assert.not_matches("[Zz]ebra", run.prompt .. run.system)
    bot.send({ text = "and here?", chat = bot.group })
    bot.advance("11m")
    bot.send("something else")
    assert.is_nil(bot.agent.runs[3].filed or bot.agent.runs[4].filed)
  end)

  it("is at hand while it is still being filed, and later while its receipt is the latest message", function()
    bot.agent.answer({ text = "A chart.", takes = "30s" })
    bot.send({ kind = "photo" })
    bot.send("what is wrong there?")
    assert.same({ { ids = { bot.sent[1].id } } }, bot.agent.runs[2].filed)
    bot.advance("1h")
    bot.send("and now?")
    assert.equal(1, #bot.agent.runs[3].filed)
  end)

  it("is at most the latest three things, and never another user's to see", function()
    for i = 1, 4 do
      bot.send({ text = "note: " .. i, chat = bot.group })
    end
    bot.send({ text = "what did they save?", chat = bot.group, from = bot.guest })
    bot.send({ text = "sum these up", chat = bot.group })
    assert.is_nil(bot.agent.runs[1].filed)
    assert.same({ 3, "Inbox/2.md" }, { #bot.agent.runs[2].filed, bot.agent.runs[2].filed[1].path })
  end)
end)
