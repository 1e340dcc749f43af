-- The owner's other computers. They are added and removed at the hub's terminal.

local computers = require("features.computers.computers")

bridge.command({
  name = "computers",
  owner = true,
  run = function(msg)
    for _, computer in ipairs(assert(bridge.computers.list())) do
      bridge.computers.probe(computer.name) -- it may have just gone to sleep
    end
    msg:reply(computers.listing())
  end,
})

bridge.action({ name = "computer_cancel", run = computers.cancel })

bridge.action({
  name = "computer_connect",
  run = function(press, name)
    bridge.chat.typing(true)
    bridge.computers.connect(name) -- the list says how it went
    local now = computers.listing()
    bridge.chat.edit({ id = press.message.id, text = now.text, buttons = now.buttons })
  end,
})
