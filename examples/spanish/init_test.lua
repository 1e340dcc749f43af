local spanish = require("words")

local function placeholders(text)
  local found = {}
  for placeholder in text:gmatch("{[%w_:]+}") do
    found[placeholder] = true
  end
  return found
end

describe("Spanish", function()
  it("has every word", function()
    local missing = {}
    for name in pairs(bot.shipped("words")) do
      missing[#missing + 1] = not spanish[name] and name or nil
    end
    assert.same({}, missing, "words.lua lacks these")
  end)

  it("keeps every placeholder", function()
    for name, english in pairs(bot.shipped("words")) do
      assert.same(placeholders(english), placeholders(spanish[name] or english), name)
    end
  end)

  it("is what the bot says and understands", function()
    assert.equal("Conversación nueva.", bot.send("/new").text)
    bot.send("Gracias")
    assert.equal("acknowledgement", bot.route())
  end)
end)
