describe("/helpers", function()
  it("says so when there is none", function()
    assert.contains("keep no programs running", bot.send("/helpers").text)
    assert.contains("No helper is named", bot.send("/helpers off nobody").text)
    assert.contains("Send /helpers", bot.send("/helpers restart").text)
  end)

  it("is the owner's alone", function()
    assert.equal(bridge.word("owner_only"), bot.send({ text = "/helpers", from = bot.guest }).text)
  end)

  it("tells of a helper that cannot start", function()
    local helper = { name = "speech", state = "waiting", error = "exit status 3", log = "a.log" }
    local told = bot.emit("helper_failing", helper)
    assert.matches("^The helper speech stopped right after it started: exit status 3.*a%.log$", told.text)
    assert.same({ "Start speech", "Stop speech" }, told.labels)
  end)
end)
