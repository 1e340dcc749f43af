-- What comes from the computer's keyboard: replies, turns that have ended, and permission prompts.
-- And the way back, to a copy of a terminal's conversation.

local approval = require("features.agent.approval")
local conversation = require("conversation")
local copies = require("features.sessions.copies")
local format = require("format")
local messages = require("features.sessions.messages")
local terminals = require("features.sessions.terminals")

---@param reply bridge.KeyboardReplyEvent
---@return string
local function worded(reply)
  local fallback = reply.fallback
  if not fallback then
    return reply.text
  end
  local tag = fallback.session and messages.tag(fallback.session)
  local values = { name = tag or bridge.word("keyboard_name") }
  if fallback.failed then
    values.text = bridge.text.truncate(reply.text, 500)
    return bridge.word("keyboard_failed", values)
  end
  values.text = bridge.text.trim(reply.text)
  return bridge.word(values.text == "" and "keyboard_no_words" or "keyboard_last_words", values)
end

---@param reply bridge.KeyboardReplyEvent
bridge.on("keyboard_reply", function(reply)
  local session = reply.fallback and reply.fallback.session
  local origin = session and messages.origin(session) or {}
  conversation.deliver(worded(reply), { reply_to = reply.message_id, origin = origin })
end)

---@param taken bridge.KeyboardOverdueEvent
bridge.on("keyboard_overdue", function(taken)
  bridge.send({
    text = bridge.word("keyboard_overdue"),
    buttons = { { format.retry_button(taken, nil, taken.route) } },
    reply_to = taken.message_id,
  })
end)

bridge.on("terminal_turn", terminals.relay)

---@param prompt bridge.TerminalPromptEvent
bridge.on("terminal_prompt", function(prompt)
  local when = bridge.settings.relay_prompts
  if when ~= "always" and (when ~= "away" or not assert(bridge.presence.get()).away) then
    return
  end
  bridge.agent.decide(prompt.id, function(request)
    local name = bridge.word("terminal_name", { dir = bridge.text.tail(bridge.text.visible(prompt.dir), 80) })
    -- Only the request for a tool says by itself whom it is for.
    if request.kind ~= "tool" then
      bridge.send({ text = bridge.word("terminal_asks", { name = name }), silent = true })
    end
    return approval.ask(request, { name = name, owner = true })
  end)
end)

bridge.origin({
  name = "terminal",
  reply = function(msg, origin)
    copies.talk(msg, origin.terminal)
  end,
})

bridge.route({
  name = "terminal_work",
  match = function(msg)
    return msg.command == "work" and copies.swiped(msg), "because_swipe"
  end,
  run = function(msg, thread)
    copies.work(msg, thread or assert(copies.swiped(msg)), msg.args)
  end,
})

bridge.route({
  name = "terminal_name",
  match = function(msg)
    return copies.addressed(msg), "because_session_name"
  end,
  run = copies.send,
})

bridge.action({ name = "terminal_choice", run = copies.chosen })
bridge.filter({ name = "terminal_copy", on = "run", run = copies.prepare })
bridge.filter({ name = "terminal_told", on = "answered", run = copies.answered })
