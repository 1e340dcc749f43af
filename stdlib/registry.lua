-- What scripts declare: commands, routes, button actions, origins, filters and event handlers.
-- The top level of a script runs anew for each event, so declaring is cheap, and is checked only in the trial load.

--- A /command.
---@class bridge.Command
---@field name string What follows the slash: 1 to 32 of a-z, 0-9 and _.
---@field run fun(msg: bridge.Message): any # Handles it. `msg.args` is the rest of the message.
---@field help? string Its line in /help and the menu. By default the word `help_NAME`; without either it is not listed.
---@field aliases? string[] Other names for it.
---@field owner? boolean Only the owner may use it.
---@field share? string Another user may use it only if the setting `share` has this.

--- A rule that takes some messages.
---@class bridge.Route
---@field name string Its name, for `before`, `after` and receipts.
---@field match fun(msg: bridge.Message): any, string? # Returns a true value to take the message, and optionally why:
--- a text, or the name of a word.
---@field run fun(msg: bridge.Message, matched: any): any # Handles the message, given what `match` returned.
---@field before? string The route that it goes just ahead of. By default `chat`, or the place of a route it replaces.
---@field after? string The route that it goes just behind.
---@field order? number Its place among the shipped routes, which run from 10 to 90.
---@field forwards? boolean It also sees forwards, whose words are not the sender's.

--- What a button does.
---@class bridge.Action
---@field name string What a button's `action` says.
---@field run fun(press: bridge.Press, data: any): any # Handles a press, given the button's data.

--- What stands behind some of the bot's messages.
---@class bridge.Origin
---@field name string The `kind` in the origin of the messages that it stands for.
---@field reply fun(msg: bridge.Message, origin: table, sent: bridge.Sent): any # Takes a swipe-reply or an answer.
---@field open? fun(origin: table, sent: bridge.Sent): boolean # Whether it is a question that still waits.
---@field stop? fun(msg: bridge.Message, origin: table): any # Handles a swiped `stop`, if `origin.stops` is set.

--- A step in a decision. The section Filters of the reference lists where.
---@class bridge.Filter
---@field name string Its name, by which a later script can replace it.
---@field on bridge.FilterName|string Where it applies.
---@field run fun(value: table): any # Changes the value in place. A result other than nil ends the filtering.

---@class bridge.Registry
local registry = {
  ---@type table<string, bridge.Command>
  command = {},
  ---@type table<string, bridge.Action>
  action = {},
  ---@type table<string, bridge.Origin>
  origin = {},
  ---@type bridge.Route[]
  routes = {},
  --- Where each shipped route goes, by name. See lua/routes/order.lua.
  ---@type table<string, { order: number, rank: integer }>
  places = {},
  --- Where the event that is being handled came from.
  ---@type bridge.Place?
  here = nil,
  --- That event's data.
  ---@type any
  event = nil,
  ---@type bridge.Filter[]
  filters = {},
  ---@type table<string, function[]>
  handlers = {},
  --- Each gives plain data for the host, or nil, once the trial load has run every script.
  ---@type table<string, fun(): any>
  describers = {},
  --- Set for the trial load.
  ---@type bridge.Checker?
  checker = nil,
}

---@param list { name: string }[]
---@param name string
---@return integer?
local function position(list, name)
  for i = 1, #list do
    if list[i].name == name then
      return i
    end
  end
end

---@param name string
---@return bridge.Route?
function registry.route(name)
  return registry.routes[position(registry.routes, name)]
end

--- How a route, a filter and an event's handler enter the registry. The other kinds are kept by name.
local add = {}

---@param route bridge.Route
---@param place { order: number, rank: integer? }
---@return boolean
local function comes_after(route, place)
  local rank = (registry.places[route.name] or { rank = 0 }).rank
  return route.order > place.order or route.order == place.order and rank > (place.rank or math.huge)
end

function add.route(route)
  local routes = registry.routes
  local at = position(routes, route.name)
  local old = at and table.remove(routes, at)
  local place = route.order and { order = route.order } or registry.places[route.name]
  local neighbour = route.before or route.after or not (old or place) and "chat"
  if neighbour then
    at = position(routes, neighbour) or error("bridge.route: there is no route named " .. neighbour, 4)
    route.order = routes[at].order
    at = route.after and at + 1 or at
  elseif old and not route.order then
    route.order = old.order
  else
    route.order, at = place.order, #routes + 1
    while at > 1 and comes_after(routes[at - 1], place) do
      at = at - 1
    end
  end
  table.insert(routes, at --[[@as integer]], route)
end

function add.filter(filter)
  local filters = registry.filters
  filters[position(filters, filter.name) or #filters + 1] = filter
end

function add.on(on)
  local handlers = registry.handlers[on.event] or {}
  handlers[#handlers + 1] = on.handler
  registry.handlers[on.event] = handlers
end

--- Enters a declaration, unless the trial load finds fault with it.
---@param kind string
---@param spec table
---@param more? fun(spec: any): string? # Finds a further problem, in the trial load.
function registry.declare(kind, spec, more)
  if registry.checker and not registry.checker.accepts(kind, spec, more) then
    return
  elseif add[kind] then
    add[kind](spec)
  else
    registry[kind][spec.name] = spec
  end
end

--- Adds a /command, or replaces the one with this name.
---@param command bridge.Command
function bridge.command(command)
  registry.declare("command", command)
end

--- Adds what a button does, or replaces the action with this name.
---@param action bridge.Action
function bridge.action(action)
  registry.declare("action", action)
end

--- Says where replies go to the messages that were sent with `origin = { kind = NAME }`.
---@param origin bridge.Origin
function bridge.origin(origin)
  registry.declare("origin", origin)
end

--- Adds a route, or replaces the one with this name. The first route that matches takes a message.
---@param route bridge.Route
function bridge.route(route)
  registry.declare("route", route)
end

--- Adds a step to one of the shipped scripts' decisions, or replaces the filter with this name.
---@param filter bridge.Filter
function bridge.filter(filter)
  registry.declare("filter", filter)
end

--- Runs the filters on a value, in the order in which they were added.
---@param on bridge.FilterName|string Which filters. A name written here in quotes is one that filters may use.
---@param value table What they get.
---@return any result The first result other than nil.
function bridge.apply(on, value)
  local filters = registry.filters
  for i = 1, #filters do
    if filters[i].on == on then
      local result = filters[i].run(value)
      if result ~= nil then
        return result
      end
    end
  end
end

--- Adds a handler for an event. Every handler runs, in the order in which they were added.
---@param event bridge.EventName The event.
---@param handler fun(data: any, place: bridge.Place): any # Gets the event's data, and where it happened.
function bridge.on(event, handler)
  registry.declare("on", { event = event, handler = handler })
end

return registry
