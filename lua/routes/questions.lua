-- Presses and typed answers for the questions of bridge.ask.

local ask = require("features.agent.ask")
local conversation = require("conversation")
local format = require("format")

bridge.action({
  name = "answer",
  run = function(press, data)
    local taken, _, code = bridge.chat.answer(press.message.id, data, data.more)
    -- A double tap is no news, and the question itself shows which answer counted.
    if not taken and code ~= "answered" then
      bridge.chat.edit({ id = press.message.id })
      format.expired(press)
    end
  end,
})

--- An answer is text alone, so a message with more in it goes to the conversation whole.
---@param msg bridge.Message
---@return boolean
local function only_words(msg)
  for _, part in ipairs(msg.parts or {}) do
    if part.forward then
      return false
    end
  end
  return msg.text ~= "" and (msg.kind == "text" or msg.kind == "sticker")
end

--- A single word stays bare, since the asker may compare it with one.
---@param msg bridge.Message
---@return string
local function answer_in(msg)
  return msg.text:find("%s") and bridge.text.markdown(msg.text, msg.formatting) or msg.text
end

bridge.origin({
  name = "question",
  open = function(_, sent)
    return bridge.chat.is_open(sent.id) or false
  end,
  reply = function(msg, origin, sent)
    if bridge.chat.is_open(sent.id) then
      local choice = ask.typed_choice(msg, origin)
      if origin.owner and not msg.owner then
        return msg:reply(bridge.word("owner_only"))
      elseif choice and bridge.chat.answer(sent.id, { choice = choice }) then
        return
      elseif not origin.typed and not (origin.reasons and only_words(msg) and not ask.is_meant(msg, origin)) then
        return msg:reply({
          text = bridge.word("ask_use_buttons"),
          buttons = { { format.chat_button(msg) } },
        })
      elseif only_words(msg) and bridge.chat.answer(sent.id, { text = answer_in(msg) }) then
        return
      end
    end
    conversation.talk(msg)
  end,
})
