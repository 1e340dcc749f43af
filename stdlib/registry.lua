-- What scripts declare: commands, routes, button actions, origins, filters and event handlers.
-- The top level of a script runs anew for each event, so declaring is cheap, and is checked only in the trial load.

local index = require("stdlib.index")
local shelf = require("stdlib.shelf")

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

--- Makes a table by name that loads the shipped declarations of a name when that is looked up.
---@param prefix string
---@return table
local function by_name(prefix)
  return setmetatable({}, {
    __index = function(self, name)
      shelf.need(prefix .. tostring(name))
      return rawget(self, name)
    end,
  })
end

---@class bridge.Registry
local registry = {
  ---@type table<string, bridge.Command>
  command = by_name("command "),
  ---@type table<string, bridge.Action>
  action = by_name("action "),
  ---@type table<string, bridge.Origin>
  origin = by_name("origin "),
  ---@type bridge.Route[]
  routes = {},
  ---@type bridge.Filter[]
  filters = {},
  ---@type table<string, function[]>
  handlers = by_name("on "),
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
  shelf.need("route")
  return registry.routes[position(registry.routes, name)]
end

--- Gives the route that is tried in this place.
---@param place integer
---@return bridge.Route?
function registry.route_at(place)
  if shelf.is_complete("route") then
    return registry.routes[place]
  end
  local name, module = index.routes[2 * place - 1], index.routes[2 * place]
  return name and shelf.peek("route", name, module)
end

--- Gives every command, by name.
---@return table<string, bridge.Command>
function registry.commands()
  for _, name in ipairs(index.commands) do
    shelf.need("command " .. name)
  end
  return registry.command
end

--- Adds to the index what it takes to find the shipped declarations by anything but their topic.
function registry.finish_index()
  for name in pairs(registry.command) do
    table.insert(index.commands, name)
  end
  for _, filter in ipairs(registry.filters) do
    index.points[filter.name] = filter.on
  end
  for _, route in ipairs(registry.routes) do
    table.insert(index.routes, route.name)
    table.insert(index.routes, registry.checker.modules["route " .. route.name])
  end
end

--- How each kind of declaration enters the registry.
local add = {}

function add.command(command)
  registry.command[command.name] = command
end

function add.action(action)
  registry.action[action.name] = action
end

function add.origin(origin)
  registry.origin[origin.name] = origin
end

function add.route(route)
  local routes = registry.routes
  local at = position(routes, route.name)
  local old = at and table.remove(routes, at)
  local neighbour = route.before or route.after or not (old or route.order) and "chat"
  if neighbour then
    at = position(routes, neighbour) or error("bridge.route: there is no route named " .. neighbour, 4)
    route.order = routes[at].order
    at = route.after and at + 1 or at
  elseif route.order then
    at = #routes + 1
    while at > 1 and routes[at - 1].order > route.order do
      at = at - 1
    end
  elseif old then
    route.order = old.order
  end
  table.insert(routes, at --[[@as integer]], route)
end

function add.filter(filter)
  local filters, replaced = registry.filters, index.points[filter.name]
  if replaced then
    shelf.need("filter " .. replaced)
  end
  filters[position(filters, filter.name) or #filters + 1] = filter
end

function add.on(on)
  local handlers = registry.handlers[on.event] or {}
  handlers[#handlers + 1] = on.handler
  registry.handlers[on.event] = handlers
end

---@param kind string
---@param spec table
local function declare(kind, spec)
  if registry.checker and not registry.checker.accepts(kind, spec) then
    return
  end
  local topic = kind == "route" and kind or kind .. " " .. (spec.on or spec.event or spec.name)
  if not shelf.holds(topic, add[kind], spec) then
    add[kind](spec)
  end
end

--- Adds a /command, or replaces the one with this name.
---@param command bridge.Command
function bridge.command(command)
  declare("command", command)
end

--- Adds what a button does, or replaces the action with this name.
---@param action bridge.Action
function bridge.action(action)
  declare("action", action)
end

--- Says where replies go to the messages that were sent with `origin = { kind = NAME }`.
---@param origin bridge.Origin
function bridge.origin(origin)
  declare("origin", origin)
end

--- Adds a route, or replaces the one with this name. The first route that matches takes a message.
---@param route bridge.Route
function bridge.route(route)
  declare("route", route)
end

--- Adds a step to one of the shipped scripts' decisions, or replaces the filter with this name.
---@param filter bridge.Filter
function bridge.filter(filter)
  declare("filter", filter)
end

--- Runs the filters on a value, in the order in which they were added.
---@param on bridge.FilterName|string Which filters. A name written here in quotes is one that filters may use.
---@param value table What they get.
---@return any result The first result other than nil.
function bridge.apply(on, value)
  shelf.need("filter " .. on)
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
  declare("on", { event = event, handler = handler })
end

return registry
