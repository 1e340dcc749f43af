-- A search over the hits that a test gives it, and the packing of `bot.files`.

---@class bridge.testing.Search
---@field hits bridge.Hit[] What there is to find, best first. One is found if its `text` holds the words as given.
---@field indexing? boolean A search with `patience` runs out of it.

---@class bridge.testing.Bot
---@field search bridge.testing.Search

---@type bridge.testing.Double
return function(fake, bot, world)
  bot.search = { hits = {} }

  function fake.search.find(options)
    if not options.words:find("[%w\128-\255]") then
      return nil, "give from 1 to 50 words to look for", "bad_words"
    elseif bot.search.indexing and (options.patience or 0) > 0 then
      return nil, "the index is not ready yet", "indexing"
    end
    local hits, skip, limit = {}, options.skip or 0, options.limit or 10
    for _, hit in ipairs(bot.search.hits) do
      if hit.text:find(options.words, 1, true) then
        skip = skip - 1
        hits[#hits + 1] = skip < 0 and world.merge({ lines = { hit.text:match("[^\n]*") } }, hit) or nil
      end
    end
    return { hits = { unpack(hits, 1, math.min(#hits, limit)) }, more = #hits > limit }
  end

  function fake.search.open(id)
    for _, hit in ipairs(bot.search.hits) do
      if hit.id == id then
        return hit
      end
    end
    return nil, id .. " is not there", "gone"
  end

  function fake.search.pack(paths)
    if not world.job.owner then
      return nil, "only the owner may fetch files", "owner_only"
    end
    for _, path in ipairs(paths) do
      if bot.files[path] then
        return { path = path, name = path:match("[^/]*$"), source = path }
      end
    end
    return nil, "there is no such file or folder", "not_found"
  end
end
