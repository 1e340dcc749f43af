describe("the order of routes", function()
  it("is the list's, which names every shipped route", function()
    local registry = require("stdlib.registry")
    for rank, route in ipairs(registry.routes) do
      assert.equal(rank, registry.places[route.name].rank)
    end
  end)

  for order, expected in pairs({ [51] = "mine", [52] = "note" }) do
    it("gives a note to " .. expected .. " beside a route with the order " .. order, function()
      bot.setup(function()
        bridge.route({ name = "mine", order = order, match = function() return true end, run = function() end })
      end)
      bot.send("note: milk")
      assert.equal(expected, bot.route())
    end)
  end
end)
