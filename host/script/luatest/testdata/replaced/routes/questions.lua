bridge.action({
  name = "answer",
  run = function(press, data) bridge.chat.answer(press.message.id, data) end,
})
