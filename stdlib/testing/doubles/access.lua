---@param fake table
---@param world bridge.testing.World
return function(fake, _, world)
  function fake.access.may(what)
    return world.job.owner or require("format").among(bridge.settings.share, what)
  end
end
