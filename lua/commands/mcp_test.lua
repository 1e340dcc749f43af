local LOGIN = { kind = "login", tool = "wiki", detail = "https://wiki.test/authorize?a_b=1&c_d=2" }

describe("/mcp", function()
  it("lists each server with what is wrong", function()
    assert.equal(bridge.word("servers_none"), bridge.text.trim(bot.send("/mcp").markdown))
    local failed = { name = "db", state = "failed", detail = "no such\nprogram" }
    bot.agent.answer({ servers = { { name = "wiki", state = "ready" }, failed } })
    assert.equal("✓ wiki\n✗ db does not start\nno such program", bot.send("/mcp").text)
    assert.is_true(bot.agent.runs[2].servers)
  end)

  it("takes the address that a login ends on, and files nothing", function()
    bot.agent.answer({ requests = { LOGIN } })
    assert.contains(LOGIN.detail, bot.send("/mcp").text)
    assert.contains("code=", bot.send("https://wiki.test/other").text)
    bot.send("localhost:4000/callback?state=s&code=a_b")
    assert.same({ login = "http://localhost:4000/callback?state=s&code=a_b" }, bot.agent.runs[1].decisions[1].answers)
    assert.equal(1, #bot.agent.runs)
  end)

  it("lets a login be skipped", function()
    bot.agent.answer({ requests = { LOGIN } })
    bot.send("/mcp")
    bot.press("Skip")
    assert.is_nil(bot.agent.runs[1].decisions[1].allow)
  end)
end)

describe("a server's form", function()
  local function form(...)
    local request = { kind = "form", tool = "shop", subject = "*Order*", questions = (...) and { ... } }
    bot.agent.answer({ text = "Done.", requests = { request } })
    return bot.send("go")
  end
  local SIZES = { { label = "S, short" }, { label = "L" } }

  it("asks for each field in its own way", function()
    local first = form(
      { question = "Count", type = "integer", options = {} },
      { question = "Gift", type = "boolean", options = {} },
      { question = "Note", type = "text", optional = true, options = {} },
      { question = "Sizes", type = "choice", multi_select = true, options = SIZES }
    )
    assert.contains("shop asks:\n*Order*", first.text)
    assert.contains("whole number", bot.send("1.5").text)
    bot.send("3")
    for _, label in ipairs({ "No", "Skip", "S, short", "L", "Done" }) do
      bot.press(label)
    end
    assert.same({ Count = "3", Gift = "false", Sizes = "S, short\nL" }, bot.agent.runs[1].decisions[1].answers)
  end)

  it("can be refused at any field, and with none is a yes or no", function()
    form({ question = "Size", type = "choice", options = SIZES })
    bot.press("Deny")
    assert.is_nil(bot.agent.runs[1].decisions[1].allow)
    assert.same({ "Allow", "Deny" }, form().labels)
    bot.press("Allow")
    assert.is_true(bot.agent.runs[2].decisions[1].allow)
  end)
end)

describe("hooks and servers", function()
  it("are shown, and either answer is remembered until it is revoked", function()
    for file, label in pairs({ ["a.json 01"] = "Allow", ["b.json 02"] = "Deny" }) do
      local request = { kind = "start", action = "start", tool = "start", subject = "Stop: make", grant = file }
      bot.agent.answer({ text = "Done.", requests = { request } })
      assert.matches("outside the sandbox.*Stop: make", bot.send("go").text)
      bot.press(label)
    end
    local list = bot.send("/grants").text
    assert.contains(") start what is in a.json 01", list)
    assert.contains(") never start what is in b.json 02", list)
  end)
end)

describe("the agent's own commands", function()
  local function have()
    bot.agent.commands.owner = {
      { name = "standup", word = "standup" }, { name = "git:code-review", word = "code_review" },
      { name = "status", word = "status" },
    }
  end

  it("run with their arguments, which stay out of the prompt", function()
    have()
    bot.send("/standup monday\nand tuesday")
    assert.same({ name = "standup", arguments = "monday\nand tuesday" }, bot.agent.runs[1].invoke)
    assert.not_matches("monday", bot.agent.runs[1].prompt)
    bot.send("/code_review")
    bot.send("/git:code-review https://git.test/pull/1")
    assert.equal("git:code-review", bot.agent.runs[2].invoke.name)
    assert.equal("https://git.test/pull/1", bot.agent.runs[3].invoke.arguments)
  end)

  it("can plan first", function()
    have()
    bot.send("/plan /standup monday")
    assert.equal("monday", bot.agent.runs[1].invoke.arguments)
    assert.is_true(bot.agent.runs[1].plan)
  end)

  it("run again on Retry", function()
    have()
    bot.agent.answer({ code = "overloaded" })
    bot.press(bot.send("/standup monday").labels[1])
    assert.equal("monday", bot.agent.runs[2].invoke.arguments)
  end)

  it("yield to ours, and leave paths and unknown words alone", function()
    have()
    bot.send("/status")
    assert.contains("/standdown", bot.send("/standdown").text)
    assert.equal(0, #bot.agent.runs)
    bot.send("/standup/notes is missing")
    assert.is_nil(bot.agent.runs[1].invoke)
  end)

  it("include a project's, in its conversation", function()
    bot.projects.names = { "shop" }
    bot.agent.commands[bridge.project.resolve("shop").project.path] = { { name = "ship", word = "ship" } }
    assert.contains("/ship", bot.send("/ship").text)
    bot.reply(bot.send("@shop /ship now"), "/ship again")
    assert.equal("now", bot.agent.runs[1].invoke.arguments)
    assert.equal("project", bot.agent.runs[2].profile)
    assert.equal("again", bot.agent.runs[2].invoke.arguments)
  end)

  it("get no arguments in strict mode", function()
    have()
    bridge.settings.strict = true
    bot.send("/standup monday")
    assert.same({ name = "standup" }, bot.agent.runs[1].invoke)
  end)

  it("are not another user's", function()
    have()
    bot.send({ text = "/standup", from = bot.guest })
    assert.equal(0, #bot.agent.runs)
  end)
end)
