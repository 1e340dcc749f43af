-- A shopping list. /buy milk adds to it, /buy shows it, and a tap on an item takes it off.

---@param at bridge.Message|bridge.Press
---@param items string[]?
local function show(at, items)
  local buttons = {}
  for i, item in ipairs(items or {}) do
    buttons[i] = { { text = item, action = "bought", data = item } }
  end
  at:reply({ text = #buttons > 0 and "Tap what you have bought." or "The list is empty.", buttons = buttons })
end

bridge.command({
  name = "buy",
  help = "Add to the shopping list, or show it",
  run = function(msg)
    show(msg, bridge.store.update("shopping", function(items)
      items = items or {}
      if msg.args ~= "" then
        table.insert(items, bridge.text.truncate(msg.args, 60))
      end
      return items
    end))
  end,
})

bridge.action({
  name = "bought",
  run = function(press, bought)
    bridge.chat.delete(press.message.id)
    show(press, bridge.store.update("shopping", function(items)
      local rest = {}
      for _, item in ipairs(items or {}) do
        rest[#rest + 1] = item ~= bought and item or nil
      end
      return rest
    end))
  end,
})
