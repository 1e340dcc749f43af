describe("shipped modules that load late", function()
  it("give way to a command or a filter of the same name", function()
    bot.setup(function()
      bridge.command({ name = "start", run = function() end })
      bridge.filter({ name = "never_silent", on = "send", run = function() end })
    end)
    assert.is_nil(bot.send("/start"))
    assert.is_nil(bot.reaction())
    assert.contains("/status", bot.send("/help").text)
  end)

  it("still come before the user's filters and handlers", function()
    bot.setup(function()
      local function count()
        bridge.store.set("said", bridge.inbox.said())
      end
      bridge.filter({ name = "mine", on = "handled", run = count })
      bridge.command({ name = "quiet", run = function() end })
      bridge.on("refused", function() bridge.send("mine") end)
    end)
    bot.send("/quiet")
    assert.equal(1, bridge.store.get("said"))
    assert.equal("mine", bot.emit("refused", { id = 1, name = "a" }).text)
    assert.equal(2, #bot.messages)
  end)

  it("keep the order of a full load", function()
    bot.setup(function()
      bridge.command({
        name = "order",
        run = function()
          local registry, names = require("stdlib.registry"), {}
          while registry.route_at(#names + 1) do
            names[#names + 1] = registry.route_at(#names + 1).name
          end
          bridge.store.set("order", names)
        end,
      })
    end)
    bot.send("/order")
    local names = {}
    for i, route in ipairs(require("stdlib.registry").routes) do
      names[i] = route.name
    end
    assert.same(names, bridge.store.get("order"))
  end)

  it("may be required by a script", function()
    bot.setup(function()
      require("routes.chat")
      require("commands.help")
    end)
    assert.equal("The agent's answer.", bot.send("hello").text)
    assert.contains("connected", bot.send("/start").text)
  end)
end)

describe("the shared settings", function()
  it("are each event's own to change and to walk", function()
    bot.setup(function()
      bridge.command({
        name = "grow",
        run = function(msg)
          table.insert(bridge.settings.models, "mine")
          msg:reply(table.concat(bridge.json.decode(bridge.json.encode(bridge.settings)).models, " "))
          msg:reply(tostring(next(bridge.words) ~= nil))
        end,
      })
    end)
    bot.send("/grow")
    bot.send("/grow")
    local models = table.concat(bridge.settings.models, " ") .. " mine"
    assert.same({ models, "true", models, "true" }, bot.texts())
  end)
end)

describe("a table setting that a test changes in place", function()
  for _, name in ipairs({ "reaches the events", "does not reach the next test" }) do
    it(name, function()
      local before = #bot.shipped("settings").models
      table.insert(bridge.settings.models, "mine")
      bot.setup(function()
        bridge.command({ name = "count", run = function(msg) msg:reply(tostring(#bridge.settings.models)) end })
      end)
      assert.equal(tostring(before + 1), bot.send("/count").text)
    end)
  end
end)
