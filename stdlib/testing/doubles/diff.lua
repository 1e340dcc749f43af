-- Diffs. Every range has the files that the test gives.

--- A changed file. Its counts come from `hunks`, unless it gives them.
---@class bridge.testing.DiffFile
---@field path string
---@field hunks? string
---@field [string] any Any other field of bridge.DiffFile.

---@class bridge.testing.Diff
---@field files bridge.testing.DiffFile[] By default one small file.
---@field range? bridge.DiffRange The range that was last listed.

---@class bridge.testing.Bot
---@field diff bridge.testing.Diff

---@type bridge.testing.Double
return function(fake, bot, world)
  bot.diff = { files = { { path = "a.txt", hunks = "@@ -1 +1 @@\n-old\n+new" } } }

  function fake.diff.files(range, options)
    local listing = { total = #bot.diff.files, insertions = 0, deletions = 0, files = {} }
    local skip, limit = options and options.skip or 0, options and options.limit or 200
    bot.diff.range = range
    for number, given in ipairs(bot.diff.files) do
      local _, insertions = (given.hunks or ""):gsub("\n%+", "")
      local _, deletions = (given.hunks or ""):gsub("\n%-", "")
      local file = world.merge({ number = number, insertions = insertions, deletions = deletions }, given)
      listing.insertions, listing.deletions = listing.insertions + file.insertions, listing.deletions + file.deletions
      file.hunks = nil
      listing.files[#listing.files + 1] = number > skip and number <= skip + limit and file or nil
    end
    return listing
  end

  function fake.diff.text(_, number)
    if not bot.diff.files[number] then
      return nil, "there is no such file", "no_file"
    end
    return bot.diff.files[number].hunks or ""
  end

  for name, path in pairs({ page = "/media/diff.html", patch = "/media/diff.diff" }) do
    fake.diff[name] = function(range)
      fake.fs.write(path, "the " .. name .. " of " .. range.to)
      return path
    end
  end
end
