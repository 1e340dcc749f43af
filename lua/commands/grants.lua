-- Lists what projects remember that they may do unasked, and revokes it.

local format = require("format")

--- More buttons would not fit one message. The rest show as these are revoked, or by `/grants WORD`.
local SHOWN = 30

---@param word string Lists only the grants that have it.
---@return bridge.chat.SendOptions
local function listing(word)
  local lines, buttons, workspace, dir = {}, {}, assert(bridge.agent.places()).workspace, nil
  local more = 0
  for _, grant in ipairs(assert(bridge.agent.grants())) do
    local fits = bridge.text.contains(bridge.text.lower(grant.dir .. " " .. grant.scope), word)
    if fits and #buttons >= SHOWN then
      more = more + 1
    elseif fits then
      if grant.dir ~= dir then
        dir = grant.dir
        lines[#lines + 1] = "\n" .. bridge.word(dir == workspace and "grants_chat" or "grants_project", grant)
      end
      local values = { n = #buttons + 1, scope = bridge.text.truncate(bridge.text.visible(grant.scope), 80) }
      lines[#lines + 1] = bridge.word("grants_" .. grant.action, values)
      local data = { grant = grant, word = word }
      buttons[values.n] = {
        text = bridge.word("button_revoke", values), action = "revoke", data = data, owner = true, keep = true,
      }
    end
  end
  lines[#lines + 1] = more > 0 and bridge.word("grants_more", { n = more }) or nil
  local text = bridge.word(#buttons > 0 and "grants" or "grants_none", { lines = table.concat(lines, "\n") })
  return { text = text, buttons = format.rows(buttons) }
end

bridge.command({
  name = "grants",
  owner = true,
  run = function(msg)
    msg:reply(listing(bridge.text.lower(msg.args)))
  end,
})

bridge.action({
  name = "revoke",
  run = function(press, data)
    assert(bridge.agent.revoke(data.grant))
    local now = listing(data.word)
    bridge.chat.edit({ id = press.message.id, text = now.text, buttons = now.buttons })
  end,
})
