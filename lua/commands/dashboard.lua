---@param state bridge.DashboardState
---@param private boolean
---@return string
local function describe(state, private)
  local lines = {}
  if state.off then
    return bridge.word("dashboard_off_" .. state.off)
  elseif state.tailscale or state.loopback then
    local word = state.loopback and "dashboard_both" or "dashboard_tailscale"
    word = state.tailscale and word or "dashboard_loopback"
    lines[1] = private and bridge.word(word, state) or bridge.word("dashboard_in_group")
  end
  lines[#lines + 1] = state.error and bridge.word("dashboard_error", state)
  return table.concat(lines, "\n\n")
end

bridge.command({
  name = "dashboard",
  owner = true,
  run = function(msg)
    local change = ({ [""] = {}, on = { on = true }, off = { on = false } })[bridge.text.lower(msg.args)]
    if not change then
      return msg:reply(bridge.word("dashboard_how"))
    end
    msg:reply(describe(assert(bridge.dashboard.open(change)), msg.chat > 0))
  end,
})

---@param failure { error: string?, stopped: boolean? }
local function list_error(failure)
  if failure.error and not failure.stopped then
    bridge.dashboard.error(failure.error)
  end
end

bridge.on("failed", list_error)
bridge.on("script_error", list_error)
bridge.filter({ name = "dashboard", on = "route_error", run = list_error })
