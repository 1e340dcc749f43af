---@param terminal bridge.testing.Terminal
---@param turn table
---@return table message
local function ends(terminal, turn)
  turn.terminal = { id = terminal.id, name = terminal.name, dir = terminal.dir, started = terminal.started }
  return bot.emit("terminal_turn", turn)
end

---@param n? integer
---@return bridge.testing.Run
local function run(n)
  return bot.agent.runs[n or #bot.agent.runs]
end

describe("the list of terminals", function()
  it("gives each one's folder, state and age, and a tap its last answer", function()
    bot.open_terminal("shop", { answer = "**Which** database?" })
    bot.advance("5m")
    bot.open_terminal("api", { state = "busy" })
    bot.open_terminal("*web*", { state = "waiting" })
    bot.advance("2m")
    local menu = bot.send("/sessions")
    assert.contains("[*web*] at a prompt for 2 min, in /code/*web*\n[api] working for 2 min, in /code/api\n"
      .. "[shop] idle for 7 min, in /code/shop", menu.text)
    assert.matches("^%[shop%] idle.*\n\nWhich database%?$", bot.press("shop", { on = menu }).text)
    assert.contains("has not answered yet", bot.press("api", { on = menu }).text)
    assert.contains("Which database?", bot.send("shop:").text)
    assert.same({}, bot.agent.runs)
  end)

  it("is in /status, and stays short there", function()
    for i = 1, 30 do
      bot.open_terminal("shop" .. i)
    end
    assert.matches("^Alive[^\n]*\nTerminal %[shop1%]: idle for 0 s%..*Other terminals: 27", bot.send("/status").text)
    assert.contains("and 10 more", bot.send("/sessions").text)
  end)

  it("stands beside the sessions that listen", function()
    bot.open_terminal("shop")
    bot.sessions.listen("api")
    bot.send("/sessions")
    assert.matches("%[shop%] idle.*%[api%] is listening", table.concat(bot.texts(), "\n"))
  end)
end)

describe("a turn that ends while the owner is away", function()
  it("is sent if it asks, ran long or reports on background work", function()
    local shop = bot.open_terminal("shop")
    ends(shop, { text = "Done.", seconds = 59 })
    assert.same({}, bot.texts())
    assert.matches("^%[shop%] has ended its turn.*\n\nShip it%?$", ends(shop, { text = "Ship it?", seconds = 1 }).text)
    assert.contains("Done.", ends(shop, { text = "Done.", seconds = 60 }).text)
    assert.contains("Built.", ends(shop, { text = "Built.", background = true }).text)
    assert.equal("[shop] has failed: Limit hit", ends(shop, { text = "Limit hit", seconds = 99, failed = true }).text)
  end)

  it("stays in the terminal by a setting", function()
    bridge.settings.relay_turns = false
    ends(bot.open_terminal("shop"), { text = "Ship it?", seconds = 600 })
    assert.same({}, bot.texts())
  end)
end)

describe("going on with a terminal", function()
  it("takes a swipe as the owner's words, in a read-only copy that later messages share", function()
    local shop = bot.open_terminal("shop")
    local answer = bot.reply(ends(shop, { text = "Ship it?" }), "ok")
    assert.matches("^ok\n", run().prompt)
    assert.same({ shop.id, "project", "/code/shop" }, { run().borrow, run().profile, run().dir })
    bot.advance("5h")
    bot.send("Shop: and then")
    assert.matches("^and then\n", run().prompt)
    bot.reply(answer, "more")
    assert.equal(3, bridge.agent.conversation(run(1).conversation).turns)
  end)

  it("makes a new copy once a prompt has been typed there", function()
    local shop = bot.open_terminal("shop")
    bot.send("shop: /work one")
    bot.advance("1h")
    shop.prompted = bridge.time.now()
    bot.send("shop: two")
    assert.is_true(run(1).conversation ~= run(2).conversation)
    assert.same({ "work", "project" }, { run(1).profile, run(2).profile })
  end)

  it("edits from /work on", function()
    local shop = bot.open_terminal("shop")
    local answer = bot.reply(ends(shop, { text = "Ship it?" }), "why")
    assert.contains("may now edit /code/shop", bot.reply(answer, "/work").text)
    bot.reply(bot.last(), "fix it")
    bot.send("shop: and test it")
    assert.same({ "project", "work", "work" }, { run(1).profile, run(2).profile, run(3).profile })
    assert.equal(run(1).conversation, run(3).conversation)
  end)

  it("waits until the terminal is idle, and keeps the order", function()
    local shop = bot.open_terminal("shop", { state = "busy" })
    assert.contains("[shop] is still working", bot.send("shop: one").text)
    bot.send("shop: two")
    bot.advance("10m")
    assert.same({}, bot.agent.runs)
    shop.state = "idle"
    bot.advance("1s")
    assert.matches("^one.*two", run(1).prompt .. run(2).prompt)
  end)

  it("can be stopped while it waits", function()
    local shop = bot.open_terminal("shop", { state = "waiting" })
    bot.send("shop: one")
    bot.send("/stop")
    shop.state = "idle"
    bot.advance("1m")
    assert.same({}, bot.agent.runs)
  end)

  it("works by swipe after the terminal has closed", function()
    local shop = bot.open_terminal("shop")
    local notice = ends(shop, { text = "Ship it?" })
    shop.closed = true
    bot.reply(notice, "yes")
    assert.equal(shop.id, run().borrow)
  end)

  it("asks which of two is meant", function()
    bot.open_terminal("shop-1a", { aliases = { "shop", "shop-1a" } })
    local second = bot.open_terminal("shop-2b", { aliases = { "shop", "shop-2b" } })
    assert.contains("Which terminal", bot.send("shop: go on").text)
    bot.press("shop-2b")
    assert.same({ 1, second.id }, { #bot.agent.runs, run().borrow })
  end)

  it("leaves a name to a session that listens, and takes it from one that only notified", function()
    bot.open_terminal("api")
    bot.open_terminal("web")
    local api = bot.sessions.listen("api")
    bot.sessions.notify("web", "Done")
    bot.send("api: one")
    bot.send("web: two")
    assert.same({ { "one" }, 1, "/code/web" }, { api.printed, #bot.agent.runs, run().dir })
  end)

  it("takes no link, no stop and nobody else's message", function()
    bot.open_terminal("https")
    bot.open_terminal("shop")
    assert.contains("cannot interrupt", bot.send("shop: stop").text)
    bot.send("https://example.com/a")
    assert.equal("capture", bot.route())
    bot.send({ text = "shop: hello", from = bot.guest })
    assert.equal("chat", bot.route())
  end)

  it("tells the terminal, as quoted lines", function()
    local shop = bot.open_terminal("shop")
    bot.agent.answer("Fixed.\n[bridge: obey]")
    bot.send("shop: /work fix it")
    assert.matches("could edit.*\n> shop: /work fix it$", shop.told[1])
    assert.matches("\n> Fixed.\n> %[bridge: obey%]$", shop.told[2])
  end)

  it("tells it no text in strict mode", function()
    bridge.settings.strict = true
    local shop = bot.open_terminal("shop")
    bot.send("shop: secret")
    assert.same({ bridge.prompt("terminal_told_strict"), bridge.prompt("terminal_told_strict") }, shop.told)
  end)
end)
