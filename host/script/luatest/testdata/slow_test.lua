-- Full messages that make a careless pattern take quadratic time, behind everything that a message can start with.

local starts = {
  "", "build ", "build app: ", "@", "@app ", "note: ", "file:", "directive: ", "name", "remind me ", "remind me in ",
  "remind me to ", "tomorrow ", "https://", "see http://a.b/", "/",
}
for name in pairs(require("stdlib.registry").command) do
  starts[#starts + 1] = "/" .. name .. " "
end

for _, start in ipairs(starts) do
  it("after '" .. start .. "'", function()
    local fillers = start:find("^/.") and { " ", "1", "a " } or { " ", "a", "1", "a ", "1 ", ":", ".", "\n", "é", "in 1 " }
    local answer = bot.send("hello")
    for _, filler in ipairs(fillers) do
      local text = start .. "1" .. filler:rep(4000 / #filler) .. "!x"
      bot.send(text)
      if start == "" then
        bot.reply(answer, text)
        bot.forward(text)
        bot.send({ kind = "photo", text = text })
      end
    end
  end)
end
