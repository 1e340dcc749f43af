-- Which shipped modules declare what. The trial load fills this in, and the host then shares it between all events.

---@class bridge.Index
---@field [string] string[] By topic, such as "command help", "on start" or "route": the modules that declare it.
return {
  --- The modules that do more than the registry knows of, such as adding a schedule.
  ---@type string[]
  always = {},
  ---@type string[]
  commands = {},
  --- Each route's name and then its module, in the order in which they are tried.
  ---@type string[]
  routes = {},
  --- Where each filter applies, by name.
  ---@type table<string, string>
  points = {},
}
