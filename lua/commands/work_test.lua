---@param files string[]
---@param more? table
local function edits(files, more)
  local turn = more or {}
  turn.text, turn.edits = turn.text or "Done.", files
  bot.agent.answer(turn)
end

local function working()
  bot.projects.names = { "shop", "blog" }
  return bot.send("/work shop")
end

describe("/work", function()
  it("edits in the project's conversation until /unbind, whichever answer is swiped", function()
    bot.projects.names = { "shop" }
    local asked = bot.send("@shop where is the till?")
    assert.contains("edits your checkout", bot.send("/work shop").text)
    local worked = bot.reply(asked, "move it")
    assert.contains("No files changed", worked.text)
    assert.contains("Editing shop", bot.send("/status").text)
    bot.send("/unbind")
    bot.reply(worked, "move it back")
    local runs = bot.agent.runs
    assert.same({ "project", "work", "project" }, { runs[1].profile, runs[2].profile, runs[3].profile })
    assert.equal(runs[1].result.session, runs[2].result.session)
  end)

  it("holds for one project, one place and the owner", function()
    bridge.settings.share = { "projects" }
    bot.projects.names = { "shop", "blog" }
    bot.send({ text = "/work shop", chat = bot.group })
    bot.send({ text = "delete it all", chat = bot.group, from = bot.guest })
    bot.send({ text = "@blog and here", chat = bot.group })
    bot.send("@shop and here")
    for i = 1, 3 do
      assert.equal("project", bot.agent.runs[i].profile)
    end
    assert.equal(bridge.word("owner_only"), bot.send({ text = "/undo", chat = bot.group, from = bot.guest }).text)
  end)

  it("takes a first task, after a button unless the name is whole", function()
    bot.projects.names = { "shop" }
    assert.same({ "Work in shop" }, bot.send("/work h the till").labels)
    assert.equal(0, #bot.agent.runs)
    bot.send("/work shop mend the till")
    assert.equal("work", bot.agent.runs[1].profile)
    assert.matches("^mend the till", bot.agent.runs[1].prompt)
  end)

  it("does not begin where nothing could be undone", function()
    bot.work.refusal = "too_large"
    assert.contains("not opened for work", working().text)
    bot.send("hello")
    assert.is_nil(bot.agent.runs[1].dir)
  end)

  it("is offered by /continue", function()
    bot.projects.names, bot.projects.sessions = { "shop" }, { { id = "s1", title = "Till", last_activity = 1 } }
    bot.press(bot.send("/continue shop").labels[1])
    bot.press("Work in shop")
    bot.send("go on")
    assert.equal("work", bot.agent.runs[1].profile)
  end)

  it("gives the agent the standing orders", function()
    bot.send("directive: always use tabs")
    working()
    bot.send("mend the till")
    local system = bot.agent.runs[#bot.agent.runs].system
    assert.contains("always use tabs", system)
    assert.contains("in their checkout", system)
  end)

  it("has two places take turns in one checkout", function()
    working()
    bot.send({ text = "/work shop", chat = bot.group })
    bot.agent.answer({ text = "First.", takes = "1m" })
    bot.send("one")
    bot.send({ text = "two", chat = bot.group })
    assert.equal(1, #bot.agent.runs)
    bot.advance("1m")
    assert.equal(2, #bot.agent.runs)
  end)
end)

describe("a turn's changes", function()
  it("are named below its answer, outside a code block that it left open", function()
    working()
    edits({ "a*.txt", "b.txt" }, { text = "Shall I go on?\n```\ncode" })
    local answer = bot.send("mend the till")
    assert.contains("Changed 2 files, +2 −0\na*.txt +1 −0\nb.txt +1 −0", answer.text)
    assert.same({ "Diff", "Undo" }, answer.labels)
    assert.is_true(answer.origin.asked)
  end)

  it("are named also when it fails", function()
    working()
    edits({ "a.txt" }, { code = "overloaded" })
    bot.send("mend the till")
    assert.contains("a.txt", bot.press("Undo").text)
  end)

  it("are shown by /diff: the latest, or those of the swiped answer", function()
    assert.contains("no changes of mine", bot.send("/diff").text)
    working()
    edits({ "a.txt" })
    local first = bot.send("one")
    edits({ "b.txt" })
    bot.send("two")
    assert.contains("+new", bot.send("/diff").text)
    assert.equal("turn-2", bot.diff.range.to)
    bot.reply(first, "/diff")
    assert.equal("turn-1", bot.diff.range.to)
  end)
end)

describe("/undo", function()
  it("goes back turn by turn, also after /unbind, and says what it left alone", function()
    working()
    edits({ "a.txt" })
    bot.send("one")
    edits({ "b.txt", "c.txt" })
    bot.send("two")
    bot.send("/unbind")
    bot.work.changed_since["c.txt"] = true
    assert.equal("Undone: b.txt\nLeft alone, as changed since: c.txt", bot.send("/undo").text)
    assert.equal("Undone: a.txt", bot.send("/undo").text)
    assert.equal("Redone: a.txt", bot.press("Redo").text)
  end)

  it("takes back nothing else for a turn that changed nothing, for words, or while the agent works", function()
    working()
    edits({ "a.txt" })
    bot.send("one")
    assert.equal(bridge.word("work_unchanged"), bot.reply(bot.send("why?"), "/undo").text)
    assert.contains("takes no words", bot.send("/undo the last line").text)
    bot.work.refusal = "busy"
    assert.contains("still at work", bot.press("Undo").text)
    bot.work.refusal = nil
    assert.equal("Undone: a.txt", bot.press("Undo").text)
  end)
end)
