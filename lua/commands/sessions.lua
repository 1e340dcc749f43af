local target = require("features.sessions.target")
local terminals = require("features.sessions.terminals")

---@param terminal bridge.Terminal
---@return table
local function show_button(terminal)
  return { action = "terminal_show", data = terminal, keep = true }
end

bridge.action({ name = "terminal_show", run = terminals.show })
bridge.filter({ name = "terminals_in_status", on = "status", run = terminals.status })

bridge.command({
  name = "sessions",
  share = "sessions",
  aliases = { "s", "sesiones" },
  run = function(msg)
    local live, open = assert(bridge.sessions.list()), terminals.list()
    if #open > 0 then
      msg:reply(terminals.menu(open, "terminal_menu", show_button))
    end
    if #live > 0 then
      target.ask(msg, live)
    elseif #open == 0 then
      msg:reply(bridge.word("sessions_none"))
    end
  end,
})
