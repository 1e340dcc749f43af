local function laptop(online)
  return {
    name = "laptop", target = "me@laptop", online = online, since = bridge.time.now() - 120, version = "1.2.0",
    projects = 3, problem = not online and "no route to *host*" or nil, missing = { "git was not found" },
  }
end

describe("/computers", function()
  it("says how to add one", function()
    assert.contains("bridge computer add", bot.send("/computers").text)
  end)

  it("shows what an online computer lacks", function()
    bot.computers = { laptop(true) }
    local list = bot.send("/computers")
    assert.contains("online for 2", list.text)
    assert.contains("git was not found", list.text)
    assert.same({}, list.labels)
  end)

  it("says why one is offline, and tries it at a tap", function()
    bot.computers = { laptop(false) }
    local list = bot.send("/computers")
    assert.contains("no route to", list.text)
    bot.computers = { laptop(true) }
    bot.press("Try laptop now")
    assert.contains("online for", list.text)
  end)
end)

describe("waiting for a computer", function()
  it("is the daemon's own queue, where a folder of the hub never waits", function()
    bot.setup(function()
      bridge.command({ name = "wait", run = function(msg)
        msg:reply(tostring(bridge.computers.await("/code/shop", {})) .. " " .. tostring(bridge.computers.cancel(99)))
      end })
    end)
    assert.equal("nil false", bot.send("/wait").text)
  end)
end)
