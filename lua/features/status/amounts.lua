-- Words counts of tokens, percentages and money, with no more digits than they deserve.

local amounts = {}

local UNITS = { { 1e9, "usage_billions" }, { 1e6, "usage_millions" }, { 1e3, "usage_thousands" } }

--- Rounds to two significant digits, or to a whole number from 10 on.
---@param n number
---@return string
function amounts.round(n)
  if n >= 10 or n <= 0 then
    return string.format("%.0f", n)
  end
  return (string.format("%." .. 1 - math.floor(math.log10(n)) .. "f", n):gsub("%.?0+$", ""))
end

---@param n number
---@return string
function amounts.tokens(n)
  for _, unit in ipairs(UNITS) do
    if n >= unit[1] * 0.9995 then
      return bridge.word(unit[2], { n = amounts.round(n / unit[1]) })
    end
  end
  return amounts.round(n)
end

---@param n number
---@return string
function amounts.usd(n)
  return bridge.word("usage_dollars", { n = n > 0 and n < 0.01 and amounts.round(n) or string.format("%.2f", n) })
end

--- A cost, marked if any of it is an estimate.
---@param used { cost_usd: number, estimated?: boolean, estimated_usd?: number }
---@return string
function amounts.cost(used)
  local cost = amounts.usd(used.cost_usd)
  return (used.estimated or (used.estimated_usd or 0) > 0) and bridge.word("usage_estimate", { cost = cost }) or cost
end

return amounts
