-- An edit of a message that still waited has taken its place, and is routed as new. Any other starts nothing by itself.

bridge.route({
  name = "edit",
  order = 10,
  forwards = true,
  match = function(msg)
    return msg.edited and not msg.again, "because_edit"
  end,
  run = function(msg)
    msg:reply({
      text = bridge.word("edited"),
      buttons = { { require("format").retry_button(msg, "button_run_again") } },
      reply_to = msg.message_id,
      silent = true,
    })
  end,
})
