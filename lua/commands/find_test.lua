describe("/find", function()
  local function note(name, text)
    table.insert(bot.search.hits, { id = "note:" .. name, kind = "note", title = name, text = text, time = 1894006800 })
  end

  it("shows pages of hits as plain text, and opens each", function()
    for i = 1, 6 do
      note("Inbox/*soup* " .. i .. ".md", "[soup](http://a.example) " .. i .. "\nSalt.")
    end
    local page = bot.send("/find soup")
    assert.matches("^1%. Inbox/%*soup%* 1%.md\n+%[soup%]%(http://a.example%) 1\n", page.text)
    assert.equal(6, #page.labels)
    assert.same({ "6. *soup* 6" }, bot.press("More").labels)
    assert.contains("Salt.", bot.press("2. *soup* 2").text)
    bot.search.hits = {}
    assert.equal(bridge.word("find_gone"), bot.press("2. *soup* 2").text)
    assert.equal(0, #bot.agent.runs)
  end)

  it("says when there are no words or no hits, and that it is indexing", function()
    assert.contains("Write it as", bot.send("/find ?").text)
    bot.search.indexing = true
    assert.contains("Nothing has all of these words: soup", bot.send("/find soup").text)
    assert.equal(bridge.word("find_indexing"), bot.messages[2].markdown)
  end)

  it("sends a long note as a file", function()
    note("long.md", ("soup "):rep(1000))
    bot.send("/find soup")
    assert.equal("long.md", bot.press("1. long").file.name)
  end)

  it("opens an exchange with the origin that reopens it", function()
    local thread = { key = "project:x", project = "shop", profile = "project" }
    bot.search.hits[1] = {
      id = "run:1", kind = "conversation", title = "Which", asked = "Which", text = "**Leek** soup.",
      time = 1894006800, thread = thread, session = "s1",
    }
    bot.send("/find soup")
    local opened = bot.press("1. Which")
    assert.matches("shop\n+Which\n+Leek soup%.$", opened.text)
    assert.same({ kind = "conversation", thread = thread, session = "s1", asked = false }, opened.origin)
  end)

  it("shows further hits only to whoever searched", function()
    for i = 1, 6 do
      note(i .. ".md", "soup")
    end
    bot.send({ text = "/find soup", from = bot.guest, chat = bot.group })
    assert.equal(bridge.word("find_gone"), bot.press("More", { from = bot.owner }).text)
  end)
end)

describe("/get", function()
  it("prefers the bound project, then a named one, then the notes and workspace", function()
    bot.projects.names = { "shop", "my blog" }
    bot.files = { ["/projects/shop/a b"] = "1", ["/projects/my blog/a b"] = "2", ["a b"] = "3", ["~/a b"] = "4" }
    for typed, source in pairs({
      ["a b"] = "a b", ["“a b”"] = "a b", ["shop/a b"] = "/projects/shop/a b", ['@shop "a b"'] = "/projects/shop/a b",
      ["My Blog/a b"] = "/projects/my blog/a b", ["~/a b"] = "~/a b",
    }) do
      assert.equal(source, bot.send("/get " .. typed).text)
    end
    assert.contains("I found no sh/a b", bot.send("/get sh/a b").text)
    bot.send("/bind shop")
    assert.equal("/projects/shop/a b", bot.send("/get a b").text)
  end)

  it("is the owner's, and needs a path", function()
    assert.equal(bridge.word("owner_only"), bot.send({ text = "/get a", from = bot.guest }).text)
    assert.contains("Write it as", bot.send("/get").text)
  end)
end)
