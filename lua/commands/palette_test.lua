describe("the palette", function()
  it("names the setting to fill, or to check", function()
    assert.contains("bridge.settings.todo_file =", bot.send("NOW").text)
    assert.contains("bridge.settings.task_files =", bot.send("/tasks").text)
    assert.contains("bridge.settings.changelog_file =", bot.send("/changes").text)
    bridge.settings.todo_file = "gone.md"
    assert.equal("I cannot read gone.md: check the setting todo_file.", bot.send("now").text)
    assert.equal("I cannot read gone.md: check the setting todo_file.", bot.send("/tasks").text)
    assert.equal(0, #bot.agent.runs)
  end)

  it("shows the top of the to-do file as text, without front matter or what is done", function()
    bridge.settings.todo_file = "todo.md"
    bot.files["todo.md"] = "\239\187\191---\r\ntags: a\r\n---\r\n# Today\r\n\r\n- [x] a\r\n- [ ] fix *it*\r\nthen rest"
    assert.equal("Today\n• fix *it*\nthen rest", bot.send("NOW").text)
    bot.files["todo.md"] = "\n"
    assert.equal("todo.md has nothing to show.", bot.send("NOW").text)
  end)

  it("lists the open checkboxes of every file", function()
    bridge.settings.task_files = { "a.md", "b.md" }
    bot.files["a.md"], bot.files["b.md"] = "- [ ] one\n- [x] done\n- [ ] \n  * [ ] two", "1. [ ] three\r\nno [ ] box"
    assert.equal("Open tasks: 3\n• one\n• two\n• three", bot.send("/tasks").text)
    bot.files["a.md"], bot.files["b.md"] = "", ""
    assert.equal("No open tasks.", bot.send("/tasks").text)
  end)

  it("keeps to 500 characters, and counts what it leaves out", function()
    bridge.settings.todo_file, bridge.settings.changelog_file = "todo.md", "todo.md"
    bot.files["todo.md"] = string.rep("- [ ] " .. string.rep("é_", 200) .. "\n", 1000)
    for _, command in ipairs({ "/tasks", "/now", "/changes" }) do
      assert.is_true(bridge.text.len(bot.send(command).text) <= 500)
    end
    local text = bot.send("/tasks").text
    assert.equal(1000, select(2, text:gsub("•", "")) + tonumber(text:match("and (%d+) more")))
  end)

  it("shows a changelog's five latest entries, whichever end they are at", function()
    bridge.settings.changelog_file = "log.md"
    local sections, points = "# Changelog\n", ""
    for i = 1, 7 do
      sections = sections .. "## 1." .. 8 - i .. "\n### Fixed\n- fix " .. 8 - i .. "\n- more\n"
      points = points .. "- 2030-01-0" .. i .. " step\n"
    end
    bot.files["log.md"] = sections
    assert.equal("• 1.7: fix 7\n• 1.6: fix 6\n• 1.5: fix 5\n• 1.4: fix 4\n• 1.3: fix 3", bot.send("/changes").text)
    bot.files["log.md"] = points
    assert.matches("^• 2030%-01%-07 step\n.*\n• 2030%-01%-03 step$", bot.send("/changes").text)
  end)

  it("words the machine's load and disks", function()
    local disk = "Disk /: 60% used, 200 GB free of 500 GB"
    assert.equal("CPU: 10% of 4 cores\nMemory: 25% used, 12 GB free of 16 GB\n" .. disk, bot.send("/system").text)
    assert.equal(disk, bot.send("/disk").text)
    bot.machine.disks = {}
    assert.contains("No disk answered", bot.send("/disk").text)
  end)

  it("gathers what is open", function()
    assert.equal("Nothing is open.", bot.send("/loops").text)
    bot.setup(function()
      bridge.filter({ name = "kettle", on = "loops", run = function(open) table.insert(open.lines, "A kettle.") end })
    end)
    bot.terminal.unanswered = 2
    bot.agent.answer({ requests = { { subject = "ls" } } })
    bot.send("look")
    assert.matches("agents: 1%.\n.*answered: 2%.\nA kettle%.$", bot.send("/loops").text)
  end)

  it("lists the directives, and marks an edited one", function()
    assert.contains("no directives", bot.send("/directives").text)
    bot.send("directive: first")
    table.insert(bot.directives, { id = "abc", text = "second", received = false })
    assert.equal("abc (edited in the file) second\n000001 first", bot.send("/directives").text)
  end)
end)
