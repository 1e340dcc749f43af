local WORK = { commits = 1, subjects = { "Add a till" }, files = 1 }

---@param findings table
---@param run? table
---@return table report
local function built(findings, run)
  bot.send("build shop: add a till")
  bot.builds.finish(#bot.builds.started, run, WORK, findings)
  return bot.last()
end

local function latest()
  return bot.builds.started[#bot.builds.started].options
end

describe("a project's build", function()
  before_each(function()
    bot.projects.names = { "Shop", "notes on rust" }
  end)

  it("gets its settings and the standing orders, and no commit is named by the owner's words", function()
    bridge.settings.projects.shop = { check = "npm test", setup = "npm ci", copy = { ".env" } }
    bot.send("directive: use tabs")
    bot.send("build shop: add a till")
    assert.same({ "npm test", "npm ci", { ".env" } }, { latest().check, latest().setup, latest().copy })
    assert.contains("`npm test`, failed on your work. Its output is in {log}", latest().check_failed)
    assert.contains("use tabs", latest().system)
    assert.equal("Update {files}", latest().commit)
  end)

  it("has a tick only for a check that passed", function()
    assert.matches("^✅.*Check passed: make", built({ check = { command = "make", result = "passed" } }).text)
    assert.matches("^🔨.*Not checked", built({}, { text = "All tests pass." }).text)
    local failed = { command = "make", result = "failed", exit = 2, output = ("early\n"):rep(9) .. ("*x*\n"):rep(15) }
    local report = built({ check = failed }, { text = "✅ All tests pass." })
    assert.matches("^❌.*make exited with 2.\n%*x%*", report.text)
    assert.not_matches("✅", report.text)
    assert.not_matches("early", report.text)
    assert.contains("check failed on this commit", bot.press("Merge", { on = report }).text)
    assert.contains("Build 3 in Shop failed its check", bot.send("/builds").text)
  end)

  it("shows the paths in a failed check from the project's top", function()
    bot.send("build shop: add a till")
    local output = "at " .. bridge.build.list()[1].worktree.dir .. "/cart.js:1"
    bot.builds.finish(1, nil, WORK, { check = { command = "make", result = "failed", exit = 2, output = output } })
    assert.contains("\nat cart.js:1", bot.last().text)
  end)

  it("adopts the agent's test command by one button, and checks with it at once", function()
    local commands = { "ls test", "npm i jest", "npm test", "npm test -- till", "cat test.js", "git log" }
    assert.contains("The agent ran npm test,", built({ commands = commands }).text)
    bot.press("Use it as the check")
    assert.same({ "npm test", "", true, 1 }, { latest().check, latest().prompt, latest().recheck, latest().after })
    assert.not_matches("The agent ran", built({ commands = commands }).text)
    assert.equal("npm test", latest().check)
    bridge.settings.projects.shop = { check = false }
    assert.not_matches("The agent ran", built({ commands = commands }).text)
    assert.is_nil(latest().check)
  end)

  for command, tests in pairs({
    ["cd api && CI=1 uv run pytest -q"] = true, ["go test ./..."] = true, ["./run-tests.sh"] = true,
    [".venv/bin/pytest"] = true, ["node --test"] = true, ["timeout 60 make check"] = true,
    [". ./.venv/bin/activate && pytest"] = true, ["node cart.test.js"] = true, ["npx jest --version"] = false,
    ["test -f x"] = false, ["grep -r pytest ."] = false, ["npm run build"] = false, ["uv add pytest"] = false,
  }) do
    it("knows whether " .. command .. " runs tests", function()
      assert.equal(tests, bridge.text.contains(built({ commands = { command } }).text, "The agent ran"))
    end)
  end

  it("gets a secret file by the owner's button, until that is revoked", function()
    local supplied = { withheld = { ".env" } }
    assert.not_matches("env", built({ supplied = supplied, check = { command = "make", result = "passed" } }).text)
    local report = built({ supplied = supplied })
    assert.equal(bridge.word("owner_only"), bot.press("Give builds .env", { on = report, from = bot.guest }).text)
    bot.press("Give builds .env", { on = report })
    assert.same({ 2, true }, { latest().after, latest().recheck })
    assert.contains("give builds .env", bot.send("/grants").text)
  end)

  it("answers a question with no second report", function()
    bot.reply(built({}), "why that way?")
    bot.builds.finish(2, { text = "It is shorter." }, bot.builds.work[bot.builds.started[1].data.worktree.branch])
    assert.equal("It is shorter.", bot.last().text)
    bot.reply(bot.last(), "make it longer")
    bot.builds.finish(3, { text = "Done." }, { commits = 2 })
    assert.contains("2 commits", bot.last().text)
  end)

  it("answers a question with no second report after a merge too, when the work counts from elsewhere", function()
    bot.reply(built({}), "why that way?")
    bot.builds.finish(2, { text = "It is shorter." }, { commit = ("c1"):rep(20), since = ("b"):rep(40), commits = 3 })
    assert.equal("It is shorter.", bot.last().text)
  end)

  it("offers the command that runs every test, and drops it again by a button", function()
    built({ commands = { "go test ./...", "go test ./db" } })
    bot.press("Use it as the check")
    assert.equal("go test ./...", latest().check)
    bot.builds.finish(2, {}, WORK, { check = { command = "go test ./...", result = "failed" } })
    assert.contains("no longer", bot.press("Stop using this check").text)
    built({})
    assert.is_nil(latest().check)
  end)

  it("starts from the branch that is named, also after a button and on a retry", function()
    bot.builds.branches["origin/fix"] = true
    for _, joint in ipairs({ " from ", " on ", "@" }) do
      bot.send("build shop" .. joint .. "origin/fix: x")
      assert.equal("origin/fix", latest().from)
    end
    bot.builds.finish(3, { code = "failed" })
    bot.press("Retry")
    bot.send("build shpo from origin/fix: x")
    bot.press("Build in Shop")
    assert.same({ "origin/fix", "origin/fix" }, { bot.builds.started[4].options.from, latest().from })
    assert.contains("cannot start from that branch", bot.send("build shop from nowhere: x").text)
    bot.send("build notes on rust: x")
    assert.same({ "notes on rust" }, { latest().project, latest().from })
  end)
end)
