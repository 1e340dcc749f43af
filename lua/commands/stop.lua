-- The host has already acted on /stop and PAUSE when these run; they word the reply, and cover the other spellings.

local registry = require("stdlib.registry")
local router = require("stdlib.router")
local voice = require("voice")

---@param count integer
---@return string
local function stopped(count)
  return bridge.word(count == 1 and "stopped" or "stopped_many", { n = count })
end

bridge.command({
  name = "stop",
  run = function(msg)
    local about = router.about(msg.swiped)
    local origin = about.stops and registry.origin[about.kind]
    if origin and origin.stop then
      return origin.stop(msg, about)
    end
    local handlers = bridge.inbox.stop() or 0
    local count = math.max(msg.stopped or 0, bridge.agent.stop() or 0)
    if count > 0 or handlers > 0 then
      return msg:reply(count > 0 and stopped(count) or bridge.word("stopped_script"))
    end
    -- A `stop` filter that finds something else to stop returns its own reply.
    msg:reply(voice.stop() or bridge.apply("stop", msg) or bridge.word("nothing_to_stop"))
  end,
})

bridge.command({
  name = "stopall",
  run = function(msg)
    local handlers = bridge.inbox.stop(true) or 0
    local count = bridge.agent.stop(true) or 0
    local report = { msg = msg, lines = { count > 0 and stopped(count) or nil } }
    report.lines[#report.lines + 1] = handlers > 0 and bridge.word("stopped_script") or nil
    report.lines[#report.lines + 1] = voice.stop()
    bridge.apply("stop_all", report)
    msg:reply(#report.lines > 0 and table.concat(report.lines, "\n") or bridge.word("nothing_to_stop"))
  end,
})

bridge.command({
  name = "pause",
  run = function(msg)
    local interrupted, problem = bridge.agent.pause()
    if not interrupted then
      return msg:reply(bridge.word("pause_failed", { error = problem }))
    end
    msg:reply(bridge.word((msg.stopped or interrupted) > 0 and "paused_interrupted" or "paused"))
  end,
})

bridge.command({
  name = "resume",
  owner = true,
  run = function(msg)
    local was_paused = assert(bridge.system.status()).paused
    assert(bridge.agent.resume())
    msg:reply(bridge.word(was_paused and "resumed" or "not_paused"))
  end,
})
