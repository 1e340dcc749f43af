-- Words what was used: by the week, and by one message.

local amounts = require("features.status.amounts")
local format = require("format")
local router = require("stdlib.router")
local tables = require("stdlib.tables")

local usage = {}

local MAX_ROUTES, MAX_BUILDS = 3, 50

---@param reading { at: number }
---@return string
local function age(reading)
  return format.duration(bridge.time.now() - reading.at)
end

---@param report bridge.UsageReport
---@return string
local function totals(report)
  local today, last = 0, report.days[#report.days]
  if not last then
    return bridge.word("usage_nothing")
  elseif last.name == bridge.time.format("%Y-%m-%d", report.now) then
    today = last.tokens.total_tokens
  end
  return bridge.word("usage_report", {
    week = amounts.tokens(report.total.total_tokens),
    today = amounts.tokens(today),
    recent = amounts.tokens(report.last_5_hours.total_tokens),
  })
end

---@param report bridge.UsageReport
---@return string?
local function own(report)
  local routes, lines = {}, {}
  for i = 1, math.min(#report.routes, MAX_ROUTES) do
    local route = report.routes[i]
    routes[i] = bridge.word("usage_route", { name = route.name, tokens = amounts.tokens(route.total.total_tokens) })
  end
  local more = #report.routes - #routes
  routes[#routes + 1] = more > 0 and bridge.word("palette_more", { n = more }) or nil
  if #routes > 0 then
    local tokens = amounts.tokens(report.bridge.total.total_tokens)
    lines[1] = bridge.word("usage_bridge", { tokens = tokens, routes = table.concat(routes, ", ") })
  end
  if report.runs.cost_usd > 0 then
    lines[#lines + 1] = bridge.word("usage_cost", { cost = amounts.cost(report.runs) })
  end
  if (report.runs.unpriced or 0) > 0 then
    lines[#lines + 1] = bridge.word("usage_unpriced", { count = report.runs.unpriced })
  end
  return lines[1] and table.concat(lines, "\n")
end

---@param readings bridge.QuotaReading[]
---@return string
local function quota(readings)
  local lines = {}
  for i, reading in ipairs(readings) do
    local engine, span = reading.window:match("^(.-)[:/]?([^:/]*)$")
    local window = bridge.words["usage_window_" .. span] and bridge.word("usage_window_" .. span) or span
    local line = bridge.word("usage_quota_" .. reading.source, {
      window = engine ~= "" and bridge.word("usage_window_of", { engine = engine, window = window }) or window,
      percent = amounts.round(reading.percent),
      age = age(reading),
    })
    local resets = reading.resets_at
    lines[i] = resets and bridge.word("usage_resets", { line = line, time = format.time(resets) }) or line
  end
  return lines[1] and table.concat(lines, "\n") or bridge.word("usage_no_quota")
end

--- The short form of `bridge usage --since 7d`.
---@return string
function usage.week()
  local report = assert(bridge.usage.report("7d"))
  local parts = { totals(report) }
  local names = table.concat(tables.pluck(assert(bridge.computers.list()), "name"), ", ")
  parts[1] = names ~= "" and parts[1] .. "\n" .. bridge.word("usage_computers", { names = names }) or parts[1]
  parts[#parts + 1] = own(report)
  parts[#parts + 1] = quota(report.quota)
  parts[#parts + 1] = report.skipped_count > 0 and bridge.word("usage_skipped") or nil
  for _, problem in ipairs(report.problems or {}) do
    parts[#parts + 1] = bridge.word("usage_problem", { error = problem })
  end
  return table.concat(parts, "\n\n")
end

---@param share bridge.QuotaShare
---@return string
local function part_of_quota(share)
  local round, basis = amounts.round, share.basis
  local values = { percent = round(share.percent), low = round(share.low), high = round(share.high) }
  return bridge.word(values.low == values.high and "usage_share" or "usage_share_range", values) .. "\n\n"
    .. bridge.word("usage_basis_" .. basis.source, {
      percent = round(basis.percent),
      age = age(basis),
      tokens = amounts.tokens(basis.tokens.total_tokens),
    })
end

--- Finds the message whose runs a swipe asks about. A build outlasts that message, and reports by itself.
---@param msg bridge.Message
---@return integer? id
---@return boolean? unfinished
local function cause(msg)
  local origin = router.about(msg.swiped)
  local build_id = origin.kind == "build" and origin.id
  local story = msg.quote.message_id and bridge.receipt.story({ message_id = msg.quote.message_id })
  for _, build in ipairs(assert(bridge.build.list(MAX_BUILDS))) do
    if build.id == build_id or story and build.event == story.id then
      return build.event, build.state ~= "finished"
    end
  end
  if story and not build_id then
    return story.id, not story.done
  end
end

--- What the swiped message used, and how its share of the quota was measured.
---@param msg bridge.Message
---@return string
function usage.swiped(msg)
  local id, unfinished = cause(msg)
  if not id then
    return bridge.word("usage_message_unknown")
  end
  local cost = assert(bridge.usage.message(id))
  if cost.running or unfinished then
    return bridge.word("usage_message_running")
  elseif cost.tokens == 0 then
    return bridge.word(cost.count == 0 and "usage_message_free" or "usage_message_unreported")
  end
  local values = { tokens = amounts.tokens(cost.tokens), cost = amounts.cost(cost) }
  return bridge.word(cost.cost_usd > 0 and "usage_message_cost" or "usage_message", values) .. "\n"
    .. (cost.share and part_of_quota(cost.share) or bridge.word("usage_no_share"))
end

return usage
