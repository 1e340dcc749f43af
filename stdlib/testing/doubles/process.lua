---@class bridge.testing.Bot
---@field process bridge.testing.Process

---@type bridge.testing.Double
return function(fake, bot)
  ---@class bridge.testing.Process
  ---@field runs table[] The options of every program that was run, oldest first.
  local process, results = { runs = {} }, {}
  bot.process = process

  --- Scripts the result of the next program. One without a result fails with the code "not_found".
  ---@param result { code: integer?, stdout: string?, stderr: string? }
  function process.respond(result)
    results[#results + 1] = result
  end

  function fake.process.run(options)
    table.insert(process.runs, options)
    if #results == 0 then
      return nil, tostring(options.args[1]) .. " was not found: no program runs in a test", "not_found"
    end
    return table.remove(results, 1)
  end
end
