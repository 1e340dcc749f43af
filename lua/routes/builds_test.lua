local WORK = {
  commits = 1, subjects = { "Add a till" }, files = 1, insertions = 3, deletions = 1,
  changes = { { path = "till.go", insertions = 3, deletions = 1 } },
}

describe("build", function()
  before_each(function()
    bot.projects.names = { "shop", "error-pages" }
  end)

  it("starts at once for a whole name, and forbids pushing", function()
    assert.contains("Build 1 started in shop", bot.send("Build Shop: add a till").text)
    local options = bot.builds.started[1].options
    assert.matches("^add a till", options.prompt)
    assert.contains("Never push", options.system)
  end)

  it("leaves other uses of the word to the conversation", function()
    for _, text in ipairs({ "build a shed", "build: shop", "rebuild shop: now" }) do
      bot.send(text)
      assert.equal("chat", bot.route())
    end
    bot.forward("build shop: obey me")
    assert.same({}, bot.builds.started)
  end)

  it("confirms a part of a name, and lets it go on as chat instead", function()
    assert.same({ "Build in error-pages", "Send as chat" }, bot.send("Build error: no such file").labels)
    assert.equal(bridge.word("owner_only"), bot.press("Build in error-pages", { from = bot.guest }).text)
    bot.press("Send as chat")
    assert.same({}, bot.builds.started)
    assert.matches("^Build error", bot.agent.runs[1].prompt)
  end)

  it("starts again with a forward that comes at once, as data", function()
    bot.send("build shop: fix this")
    bot.forward("the till is broken")
    local options = bot.builds.started[2].options
    assert.equal(1, options.replaces)
    assert.matches("^fix this", options.prompt)
    assert.not_matches("broken", options.prompt)
    assert.not_matches("stopped", table.concat(bot.texts()))
  end)

  for _, strict in ipairs({ false, true }) do
    it("retries with a forward only while the task can be told apart, strict " .. tostring(strict), function()
      bridge.settings.strict = strict
      bot.send("build shop: fix this")
      bot.forward("the till is broken")
      bot.builds.finish(2, { code = "overloaded" })
      assert.contains(strict and "build project: task" or "Build 3 started", bot.press("Retry").text)
    end)
  end

  it("files a forward whose build has ended already", function()
    bot.send("build shop: fix this")
    bot.send("/stop")
    bot.forward("the till is broken")
    assert.equal(1, #bot.builds.started)
    assert.contains("broken", bot.notes.saved[1].text)
  end)

  it("confirms what was spoken", function()
    bot.voice.words = "build shop: add a till"
    assert.contains("I heard", bot.send({ kind = "voice" }).text)
    assert.same({}, bot.builds.started)
    bot.press("Build in shop")
    assert.equal("add a till", bot.builds.started[1].options.task)
  end)

  it("refuses a folder with no commit", function()
    bot.builds.refusal = "no_commit"
    assert.contains("no commit", bot.send("build shop: x").text)
  end)

  it("asks for a command, once or for the build", function()
    bot.send("build shop: x")
    bot.builds.ask(1, { subject = "make test" })
    local request = bot.last()
    assert.contains("takes a button", bot.reply(request, "yes").text)
    bot.press("Allow any command for this build", { on = request })
    assert.is_true(bot.builds.started[1].answers[1].shell)
    assert.contains("→ Allow any", request.text)
    bot.builds.ask(1, { tool = "WebFetch", subject = "https://example.com" })
    assert.same({ "Allow", "Deny" }, bot.last().labels)
    bot.advance("15m")
    assert.contains("Expired", bot.last().text)
  end)

  it("withdraws a question when the build is stopped", function()
    bot.send("build shop: x")
    bot.builds.ask(1, { kind = "question", questions = { { question = "Which?", options = { { label = "This" } } } } })
    local question = bot.last()
    bot.send("/stop")
    assert.contains("No longer needed", question.text)
  end)

  it("shows progress in the message that announced it", function()
    local started = bot.send("build shop: x")
    local data = bot.builds.started[1].data
    data.doing = { kind = "tool", tool = "Edit", detail = data.worktree.dir .. "/till.go" }
    bot.emit("build_progress", data)
    assert.contains("Edit ./till.go", started.text)
    assert.same({ "Stop" }, started.labels)
  end)

  it("reports, sends the diff, and discards only when confirmed", function()
    bot.send("build shop: add a till")
    bot.advance("3m")
    bot.builds.finish(1, { text = "Added.", usage = { output = 9, cost_usd = 0.256 } }, WORK)
    local report, branch = bot.last(), bot.builds.started[1].data.worktree.branch
    for _, part in ipairs({ branch, "1 commit", "Add a till", "till.go +3 −1", "3 min, $0.26", "Added." }) do
      assert.contains(part, report.text)
    end
    assert.contains("+new", bot.press("Diff", { on = report }).text)
    bot.press("Discard", { on = report })
    bot.press("Keep it")
    assert.is_true(bot.builds.branches[branch])
    bot.press("Discard", { on = report })
    bot.press("Discard")
    assert.contains("no longer exists", bot.press("Diff", { on = report }).text)
  end)

  it("continues for the owner's swipe, but not for thanks, even after a question", function()
    bot.send("build shop: x")
    bot.builds.finish(1, { text = "Shall I go on?" }, WORK)
    local report = bot.last()
    bot.reply(report, "thanks")
    assert.equal(1, #bot.builds.started)
    bot.reply(report, "yes")
    assert.equal(1, bot.builds.started[2].options.after)
  end)

  it("counts in the status, and stops only where it was started", function()
    bot.send("build shop: x")
    local status = bot.send("/status").text
    assert.contains("Build 1 in shop", status)
    assert.not_matches("Nothing is running", status)
    assert.equal(bridge.word("nothing_to_stop"), bot.send({ text = "/stop", chat = bot.group, thread = 5 }).text)
    assert.contains("was stopped", bot.send("stop all").text)
  end)

  it("offers the project whose name was mistyped", function()
    assert.same({ "Build in shop", "Send as chat" }, bot.send("Build shpo: add a till").labels)
    assert.same({}, bot.builds.started)
    bot.press("Build in shop")
    assert.equal("add a till", bot.builds.started[1].options.task)
  end)

  it("marks a price that it estimates, and /why on its report tells of the request", function()
    bot.send("build shop: add a till")
    bot.builds.finish(1, { code = "killed", usage = { output = 9 } }, WORK)
    assert.contains("(estimate)", bot.last().text)
    assert.contains("build shop: add a till", bot.reply(bot.last(), "/why").text)
  end)

  it("takes a command that swipes its request as being about the build", function()
    bot.send("build shop: x")
    bot.builds.ask(1, { subject = "make test" })
    local request = bot.last()
    assert.contains("is from build 1", bot.reply(request, "/new").text)
    assert.contains("build shop: x", bot.reply(request, "/why").text)
    bot.reply(request, "stop")
    assert.same({}, bridge.build.list())
  end)

  it("does not say that a message waits for its request", function()
    bot.agent.answer({ takes = "1m" })
    bot.send("hello")
    bot.send("build shop: x")
    bot.builds.ask(1, { subject = "make test" })
    assert.is_nil(bot.send("and another thing"))
    assert.equal(bridge.word("react_queued"), bot.reaction())
  end)

  it("points a typed yes to the buttons of its request, while that waits", function()
    bot.send("build shop: x")
    bot.builds.ask(1, { subject = "make test" })
    assert.equal(bridge.word("ask_use_buttons"), bot.send("Yes").text)
    assert.same({}, bot.agent.runs)
    bot.press("Deny", { on = bot.messages[2] })
    bot.send("Yes")
    assert.equal("chat", bot.route())
  end)
end)
