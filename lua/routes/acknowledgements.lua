-- "ok", "thanks", a thumb or a sticker costs a reaction and no run, unless it answers something.

local format = require("format")
local router = require("stdlib.router")

--- Skin tones and the emoji selector, which do not change what a thumb means.
local MODIFIERS = [=[[\x{1F3FB}-\x{1F3FF}\x{FE0F}]]=]

--- Tells whether a text is a run of acknowledgements, such as "great, thank you 🙏".
---@param text string
---@return boolean
local function only_acknowledges(text)
  local longest = ""
  for _, word in ipairs(bridge.settings.acknowledgements) do
    if #word > #longest and text:sub(1, #word) == word and not text:find("^%w%w", #word) then
      longest = word
    end
  end
  local rest = text:match("^[%s,%.!]*(.*)", #longest + 1)
  return longest ~= "" and (rest == "" or only_acknowledges(rest))
end

---@param msg bridge.Message
---@return boolean
local function is_acknowledgement(msg)
  if msg.kind == "sticker" then
    return true
  end
  local word = format.bare(msg)
  if word and word:find("[\128-\255]") then
    word = bridge.re.replace(word, MODIFIERS, "")
  end
  return word ~= nil and only_acknowledges(word)
end

--- Tells whether a message swipes what an agent said, where "ok" may accept an offer that was not put as a question.
--- A build costs more than a turn, so it gets only a word of consent, and only after a question.
---@param msg bridge.Message
---@return boolean
local function swipes_an_answer(msg)
  local about = router.about(msg.swiped)
  if about.kind == "build" then
    return format.asks(msg.quote.text) and format.among(bridge.settings.answer_words, format.bare(msg))
  end
  return about.kind == "conversation" or about.kind == "session" and not about.receipt
end

bridge.route({
  name = "acknowledgement",
  match = function(msg)
    return is_acknowledgement(msg) and not router.asked(msg.swiped or msg.previous) and not swipes_an_answer(msg),
      "because_ack"
  end,
  run = function(msg)
    msg:react(bridge.word("react_ack"))
  end,
})
