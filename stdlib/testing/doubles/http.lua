---@class bridge.testing.Bot
---@field http bridge.testing.Http

---@type bridge.testing.Double
return function(fake, bot, world)
  ---@class bridge.testing.Http
  ---@field requests table[] The options of every request, oldest first.
  local http, responses = { requests = {} }, {}
  bot.http = http

  --- Scripts the next response. A request without one fails with the code "network".
  ---@param response { status: integer?, body: string?, headers: table<string, string>? }
  function http.respond(response)
    responses[#responses + 1] = response
  end

  function fake.http.request(options)
    table.insert(http.requests, options)
    local response = table.remove(responses, 1)
    if not response then
      return nil, "the request failed: there is no network in a test", "network"
    end
    local status = response.status or 200
    return world.merge({ status = status, ok = status >= 200 and status < 300 }, response)
  end
end
