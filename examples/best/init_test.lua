describe("/best", function()
  before_each(function()
    bot.projects.names = { "shop" }
  end)

  it("asks when all three have ended, discards the others, and offers to merge the one that is kept", function()
    bot.send("/best shop: add a till")
    bot.builds.finish(1, {}, { commits = 1 })
    bot.builds.finish(3, {}, { commits = 1, insertions = 2 }, { check = { command = "make", result = "passed" } })
    assert.not_matches("Which build", bot.last().text)
    bot.builds.finish(2, { code = "failed" })
    assert.contains("3 (+2 −0) Check passed: make", bot.last().text)
    assert.same({ "Keep 1", "Keep 3" }, bot.last().labels)
    local branch = bot.builds.started[3].data.worktree.branch
    assert.contains("Merge " .. branch, bot.press("Keep 3").text)
    assert.same({ [branch] = true }, bot.builds.branches)
  end)

  it("wants a whole name", function()
    assert.contains("whole name", bot.send("/best sh: add a till").text)
    assert.same({}, bot.builds.started)
  end)
end)
