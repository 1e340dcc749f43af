-- "ok", "thanks", a thumb or a sticker costs a reaction and no run, unless it answers something.

local ask = require("features.agent.ask")
local format = require("format")
local router = require("stdlib.router")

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
  return word ~= nil and only_acknowledges(word)
end

--- Tells whether a message answers a question, or swipes what an agent said, where "ok" may accept an offer that was
--- not put as one. A build costs more than a turn, so it gets a word of consent but no thanks.
---@param msg bridge.Message
---@return boolean
local function answers(msg)
  local sent = msg.swiped or msg.previous
  local about = router.about(sent)
  if about.kind == "build" and not router.is_open(sent) then
    local is_report = about.asked ~= nil
    return (about.asked or is_report and msg.swiped ~= nil) and ask.is_yes_or_no(msg)
  end
  local by_agent = about.kind == "conversation" or about.kind == "terminal"
    or about.kind == "session" and not about.receipt
  return router.asked(sent) or msg.swiped ~= nil and by_agent
end

bridge.route({
  name = "acknowledgement",
  match = function(msg)
    return is_acknowledgement(msg) and not answers(msg), "because_ack"
  end,
  run = function(msg)
    msg:react(bridge.word("react_ack"))
  end,
})
