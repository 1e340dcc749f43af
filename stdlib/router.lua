-- Gives a message to the first route that matches it.

local registry = require("stdlib.registry")

local router = {}

---@param route bridge.Route
---@param msg bridge.Message
---@return any matched
---@return string? why
local function try(route, msg)
  if msg.forward and not route.forwards then
    return nil
  end
  local ok, matched, why = pcall(route.match, msg)
  if ok then
    return matched, why
  end
  -- A broken test must not keep every message from the routes behind it.
  bridge.apply("route_error", { msg = msg, route = route.name, error = tostring(matched) })
end

--- Routes a message. A retry that names a route goes there whether or not it matches.
--- The `received` filters may change the message first, or keep it from every route by returning a value.
---@param msg bridge.Message
function router.route(msg)
  local forced = msg.route and registry.route(msg.route)
  local route, place = bridge.apply("received", msg) == nil and (forced or registry.routes[1]), 1
  while route do
    local matched, why = try(route, msg)
    if matched or forced then
      why = forced and "because_button" or type(why) == "string" and why or nil
      bridge.inbox.note(route.name, why and bridge.words[why] and bridge.word(why) or why)
      bridge.apply("routed", { msg = msg, route = route.name })
      route.run(msg, matched)
      break
    end
    place = place + 1
    route = registry.routes[place]
  end
  bridge.apply("handled", msg)
end

--- Gives the origin that says what one of the bot's messages is about. For a build's question that is the build's.
---@param sent bridge.Sent?
---@return table origin Empty if there is none.
function router.about(sent)
  local origin = sent and type(sent.origin) == "table" and sent.origin or {}
  return origin.kind == "question" and origin.asker or origin
end

--- Finds what stands behind one of the bot's messages.
---@param sent bridge.Sent?
---@return bridge.Origin?
function router.origin(sent)
  local origin = sent and sent.origin
  return type(origin) == "table" and registry.origin[origin.kind] or nil
end

--- Tells whether one of the bot's messages is a question that still waits.
---@param sent bridge.Sent?
---@return boolean
function router.is_open(sent)
  local handler = router.origin(sent)
  return sent and handler and handler.open and handler.open(sent.origin, sent) or false
end

--- Tells whether one of the bot's messages asked something, so that a short reply may be its answer.
---@param sent bridge.Sent?
---@return boolean
function router.asked(sent)
  return router.about(sent).asked or router.is_open(sent)
end

--- Finds a command by its name or an alias.
---@param name string
---@return bridge.Command?
function router.command(name)
  if registry.command[name] then
    return registry.command[name]
  end
  for _, command in pairs(registry.command) do
    for _, alias in ipairs(command.aliases or {}) do
      if alias == name then
        return command
      end
    end
  end
end

return router
