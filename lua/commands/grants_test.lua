local COMMAND = { subject = "npm test", grant = "npm test *" }
local HOST = { tool = "Net", action = "fetch", sandbox = "leaves", subject = "a.test", grant = "a.test" }

local function ask(request)
  bot.agent.answer({ text = "Done.", requests = { request } })
  return bot.send("go")
end

describe("/grants", function()
  it("says so when there are none", function()
    assert.equal(bridge.word("grants_none"), bot.send("/grants").text)
  end)

  it("lists what Always and a host's Allow gave, and revokes each", function()
    bot.press(ask(COMMAND).labels[4])
    assert.same({ "Allow", "Deny" }, ask(HOST).labels)
    bot.press("Allow")
    local list = bot.send("/grants")
    assert.contains("1) run npm test *\n2) reach a.test", list.text)
    bot.press(list.labels[1], { on = list })
    assert.contains("1) reach a.test", list.text)
    assert.equal(1, #bridge.agent.grants())
  end)

  it("remembers nothing from a plain Allow or from a turn's", function()
    ask(COMMAND)
    bot.press("Allow")
    ask(COMMAND)
    bot.press("Allow for this turn")
    assert.is_true(bot.agent.runs[2].decisions[1].shell)
    assert.same({}, bridge.agent.grants())
  end)
end)

describe("an approval", function()
  it("says in plain words that a command leaves the sandbox, and offers no standing leave", function()
    local question = ask({ subject = "docker ps", sandbox = "leaves", detail = "dangerouslyDisableSandbox: true" })
    assert.contains("outside", question.text)
    assert.not_matches("dangerously", question.text)
    assert.same({ "Allow", "Deny" }, question.labels)
  end)

  it("shows an edit as a diff", function()
    local question = ask({ tool = "Edit", subject = "/a", detail = "old_string: a", diff = "@@ -1 +1 @@\n-a\n+b" })
    assert.contains("-a\n+b", question.text)
    assert.not_matches("old_string", question.text)
  end)

  it("is refused by a swiped reply, with that reason", function()
    bot.reply(ask(COMMAND), "use yarn")
    local decision = bot.agent.runs[1].decisions[1]
    assert.falsy(decision.allow)
    assert.contains("use yarn", decision.message)
  end)

  it("is not put for what the sandbox holds, which a filter can still refuse", function()
    local inside = { subject = "rm -r src", sandbox = "inside", unasked = true }
    assert.equal("Done.", ask(inside).text)
    bot.setup(function()
      bridge.filter({ name = "no_rm", on = "request", run = function() return { message = "No." } end })
    end)
    assert.equal("Done.", ask(inside).text)
    assert.same({ { allow = true } }, bot.agent.runs[1].decisions)
    assert.same({ { message = "No." } }, bot.agent.runs[2].decisions)
  end)
end)
