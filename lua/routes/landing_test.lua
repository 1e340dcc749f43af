local tables = require("stdlib.tables")

local WORK = { commits = 1, subjects = { "Add a till" }, files = 1 }
local FAILED = { passed = 1, failed = { { name = "unit", url = "https://example.com/1", log = "want 2, got 3" } } }

describe("landing", function()
  local report

  local function finish(id, run)
    bot.builds.finish(id, run or { text = "The till adds up." }, WORK)
    report = bot.last()
  end

  local function press(label)
    return bot.press(label, { on = report })
  end

  local function confirm(label)
    press(label)
    return bot.press(label)
  end

  local function acts()
    return tables.pluck(bot.land.done, 1)
  end

  before_each(function()
    bot.projects.names = { "shop" }
    bot.land.offer = { merge = true, push = true, pull_request = true }
    bot.send("build shop: add a till")
    finish(1)
  end)

  it("offers only what can work, and only to the owner", function()
    assert.same({ "Diff", "Discard", "Merge", "Push", "Pull request" }, report.labels)
    for _, label in ipairs({ "Merge", "Push", "Pull request" }) do
      assert.equal(bridge.word("owner_only"), bot.press(label, { on = report, from = bot.guest }).text)
      assert.equal(bridge.word("owner_only"), bot.press(label, { on = press(label), from = bot.guest }).text)
    end
    assert.same({}, acts())
    bot.land.offer = { push = true }
    bot.reply(report, "more")
    finish(2)
    assert.same({ "Diff", "Discard", "Push" }, report.labels)
  end)

  it("merges in two taps, and undoes that in one", function()
    local question = press("Merge")
    assert.matches("at c1c1c1c into main in shop.*1 commit.*no merge commit.*/projects/shop", question.text)
    assert.not_matches("⚠️", question.text)
    assert.same({}, acts())
    local merged = bot.press("Merge")
    assert.contains("now at c1c1c1c", merged.text)
    bot.land.refusals.undo = "built_on"
    assert.contains("no longer be undone", bot.press("Undo").text)
    bot.land.refusals.undo = nil
    assert.contains("back at aaaaaaa", bot.press("Undo", { on = merged }).text)
    assert.same({ "merge", "undo" }, acts())
  end)

  it("does nothing when cancelled, or when uncommitted work is in the way", function()
    local question = press("Merge")
    bot.press("Cancel")
    assert.equal(bridge.word("land_cancelled"), question.text)
    bot.land.plan = { in_the_way = { "till.js" } }
    assert.matches("in the way.*till.js", press("Merge").text)
    assert.same({}, acts())
  end)

  it("says beforehand what differs from the owner's own git, and that the build broke off", function()
    bot.reply(report, "more")
    finish(2, { code = "timeout" })
    bot.land.plan = { earlier = 2, unsigned = true, cannot_sign = true, skipped = { "commit-msg" } }
    assert.matches("did not finish.*before the build: 2.*not signed.*not be signed.*commit%-msg", press("Merge").text)
  end)

  it("says that the check failed, in the confirmation and in the pull request", function()
    local b = assert(bridge.build.list(1))[1]
    bot.emit("build_finished", tables.merge(b, { check = { command = "npm test", result = "failed" } }))
    report = bot.last()
    assert.contains("check failed on this commit", press("Merge").text)
    confirm("Pull request")
    assert.equal("The till adds up.\n\nThe check `npm test` **failed**.", bot.land.done[1][3].body)
  end)

  it("tells the latest check of a commit, whichever report's button is pressed, and keeps the summary", function()
    bot.reply(report, "check it")
    local work = bot.builds.work[bot.builds.started[1].data.worktree.branch]
    bot.builds.finish(2, { text = "✅ All pass." }, work, { check = { command = "make", result = "failed" } })
    assert.contains("check failed on this commit", press("Merge").text)
    assert.not_matches("✅", press("Pull request").text)
    bot.press("Pull request")
    assert.matches("^The till adds up.*All pass.*failed", bot.land.done[1][3].body)
  end)

  it("claims no check for a commit that has had none", function()
    bot.reply(report, "more")
    bot.builds.finish(2, {}, WORK, { check = { command = "make", result = "passed" } })
    bot.land.plan = { behind = true }
    bot.press("Merge")
    bot.press("Bring it up to date")
    bot.land.plan = {}
    assert.not_matches("passed", bot.press("Pull request").text)
  end)

  it("asks again when the plan no longer holds", function()
    press("Merge")
    bot.land.refusals.merge, bot.land.plan = "changed", { fast_forward = false }
    assert.contains("A merge commit is made", bot.press("Merge").text)
  end)

  it("never lands a commit that was not shown", function()
    local question = press("Merge")
    bot.reply(report, "more")
    finish(2)
    assert.contains("moved on to c2c2c2c", bot.press("Merge", { on = question }).text)
    assert.same({}, acts())
    assert.not_matches("⚠️", bot.press("Merge").text)
    bot.press("Merge")
    assert.equal(("c2"):rep(20), bot.land.done[1][2].commit)
  end)

  it("hands conflicts to the agent as data, again after a failure, and again if some remain", function()
    bot.land.plan, bot.land.conflicts = { behind = true, conflicts = { "till.js" } }, "CONFLICT in till.js"
    assert.matches("changed nothing.*till.js", press("Merge").text)
    bot.press("Bring it up to date")
    local options = bot.builds.started[2].options
    assert.same({ 1, "CONFLICT in till.js" }, { options.after, options.data })
    assert.not_matches("till.js", options.prompt)
    bot.land.offer = { unresolved = { "till.js" } }
    finish(2, { code = "overloaded" })
    press("Retry")
    assert.equal("CONFLICT in till.js", bot.builds.started[3].options.data)
    finish(3)
    assert.same({ "Diff", "Discard", "Settle the conflicts that remain" }, report.labels)
    press("Settle the conflicts that remain")
    assert.equal("till.js", bot.builds.started[4].options.data)
  end)

  it("needs no agent to bring a branch up to date without conflicts", function()
    bot.land.plan = { behind = true }
    press("Merge")
    assert.contains("up to date with main, at ddddddd", bot.press("Bring it up to date").text)
    bot.land.plan = {}
    assert.contains("No build has reported on this commit", bot.press("Merge").text)
    assert.equal(1, #bot.builds.started)
  end)

  it("pushes, says why it could not, and then watches nothing", function()
    bot.land.refusals.push = "login"
    assert.contains("needs a login", confirm("Push").text)
    bot.land.refusals.push = nil
    assert.matches("to origin, https://example.com/shop.git.*without force", press("Push").text)
    assert.contains("Pushed", bot.press("Push").text)
    assert.equal(0, bridge.schedule.timers().total)
  end)

  it("opens a pull request from the report, and tells once of each commit's checks", function()
    assert.matches("into main of example.com/me/shop.*Add a till.*The till adds up", press("Pull request").text)
    local opened = bot.press("Pull request")
    assert.contains("https://example.com/me/shop/pull/1", opened.text)
    assert.equal("Add a till", bot.land.done[1][3].title)
    bot.land.refusals.checks = "timeout"
    bot.advance("5m")
    bot.land.refusals.checks, bot.land.checks = nil, tables.merge({ pending = 1 }, FAILED)
    bot.advance("30m")
    assert.equal(opened, bot.last())
    bot.land.checks = FAILED
    bot.advance("1h")
    local failed = bot.messages[#bot.messages]
    assert.matches("Checks failed.*unit", failed.text)
    assert.equal(opened, bot.messages[#bot.messages - 1])
    confirm("Pull request")
    assert.equal(0, bridge.schedule.timers().total)

    bot.press("Have the build fix it", { on = failed })
    assert.contains("want 2, got 3", bot.builds.started[2].options.data)
    assert.not_matches("want 2", bot.builds.started[2].options.prompt)
    finish(2)
    bot.land.checks = { passed = 2 }
    confirm("Push")
    bot.advance("2m")
    assert.contains("checks passed on c2c2c2c", bot.last().text)
  end)

  for name, checks in pairs({ ["has no checks"] = {}, ["is closed"] = { open = false, pending = 1 } }) do
    it("stops watching a pull request that " .. name, function()
      bot.land.checks = checks
      local opened = confirm("Pull request")
      bot.advance("15m")
      assert.equal(opened, bot.last())
      assert.equal(0, bridge.schedule.timers().total)
    end)
  end

  it("gives up on checks after a day, and says so", function()
    confirm("Pull request")
    bot.advance("25h")
    assert.contains("stopped looking", bot.last().text)
  end)
end)
