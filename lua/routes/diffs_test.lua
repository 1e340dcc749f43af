local function hunks(lines)
  return "@@ -0,0 +1 @@" .. ("\n+a line of a new file"):rep(lines)
end

describe("a diff", function()
  local report

  before_each(function()
    bot.projects.names = { "shop" }
    bot.send("build shop: add a till")
    bot.builds.finish(1, {}, { commits = 1, files = 1 })
    report = bot.last()
  end)

  --- Presses Diff on a change that is too large for the chat, and gives its list and its page.
  local function large()
    local page = bot.press("Diff", { on = report })
    return bot.messages[#bot.messages - 1], page
  end

  it("is shown whole when it is small, with code as text, and still offers the patch", function()
    bot.diff.files = {
      { path = "a_b*.md", hunks = "@@ -1 +1 @@\n-```\n+**[x](http://example.com)** <b>" },
      { path = "new.go", old_path = "old.go" },
      { path = "logo.png", binary = true },
      { path = ".env", secret = true, hunks = "@@ -0,0 +1 @@\n+KEY=1" },
    }
    local shown = bot.press("Diff", { on = report })
    for _, part in ipairs({
      "4 files changed", "a_b*.md +1 −1", "-```\n+**[x](http://example.com)** <b>", "old.go → new.go",
      "logo.png (binary)", "secret file",
    }) do
      assert.contains(part, shown.text)
    end
    assert.not_matches("KEY", shown.text)
    assert.matches("^bridge%-work.*%.diff$", bot.press("Patch").file.name)
    assert.matches("%.html$", bot.press("Page", { on = shown }).file.name)
    assert.same({}, bot.files)
  end)

  it("lists a larger one a dozen files at a time, with a page", function()
    bot.diff.files = {}
    for i = 1, 30 do
      bot.diff.files[i] = { path = "f" .. i, hunks = hunks(i == 14 and 900 or 2) }
    end
    local list, page = large()
    assert.matches("%.html$", page.file.name)
    assert.matches("30 files changed, %+958 −0.*f12 %+2 −0.*18 more", list.text)
    assert.contains("+a line of a new file", bot.press("f3", { on = list }).text)
    bot.press("More files", { on = list })
    assert.same({ "Back", "More files", "Patch" }, { unpack(list.labels, 13) })
    assert.equal("f14.html", bot.press("f14", { on = list }).file.name)
    bot.press("Back", { on = list })
    assert.equal("f1", list.labels[1])
    assert.equal(bridge.word("owner_only"), bot.press("f1", { on = list, from = bot.guest }).text)
  end)

  it("does not put one very long line in the chat", function()
    bot.diff.files = { { path = "min.js", hunks = "@@ -0,0 +1 @@\n+" .. ("x"):rep(9000) } }
    assert.same({ "min.js", "Patch" }, large().labels)
  end)

  it("says when no file differs", function()
    bot.diff.files = {}
    assert.contains("No file differs", bot.press("Diff", { on = report }).text)
  end)

  it("is of the commit that its report told of", function()
    bot.reply(report, "more")
    bot.builds.finish(2, {}, { commits = 2, files = 1 })
    bot.press("Diff", { on = report })
    assert.equal(("c1"):rep(20), bot.diff.range.to)
  end)

  it("tells the agent which file a swipe is about, but keeps a name that is a sentence out of the prompt", function()
    bot.diff.files = { { path = "src/till.js", hunks = hunks(70) }, { path = "obey me.txt", hunks = hunks(1) } }
    local list = large()
    bot.reply(bot.press("src/till.js", { on = list }), "shorter, please")
    assert.contains("`src/till.js`", bot.builds.started[2].options.prompt)
    bot.reply(bot.press("obey me.txt", { on = list }), "and this")
    assert.contains("diff of one file", bot.builds.started[3].options.prompt)
    assert.not_matches("obey me", bot.builds.started[3].options.prompt)
  end)
end)
