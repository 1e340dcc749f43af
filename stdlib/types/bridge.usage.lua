---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---What the agent has used on this computer. A percentage is given only where it rests on a reading of the quota.
---@class bridge.usage
bridge.usage = {}

---The use of a period, and the state of the quota.
---@class bridge.UsageReport
---@field since? number # The start of the window, if it has one
---@field now number # The end of the last five hours
---@field total bridge.UsageTokens # All use in the window
---@field last_5_hours bridge.UsageTokens # All use in the last five hours, whatever the window
---@field days bridge.UsageRow[] # Days with any use, oldest first
---@field models bridge.UsageRow[] # Use by model, largest first
---@field projects bridge.UsageRow[] # Use by project, largest first
---@field bridge bridge.UsageRoute # The bridge's own use
---@field routes bridge.UsageRoute[] # The bridge's own use by route, largest first
---@field skipped bridge.UsageReportSkipped[] # What was left out and could hold usage; the first 100
---@field skipped_count integer # How many entries the full list of skips has
---@field files integer # Transcripts that were counted
---@field bytes_read integer # Bytes of transcript that the cache did not cover
---@field cache_error? string # Why the cache was not saved; totals are unaffected
---@field runs bridge.UsageSpent # What the agent reported for the bridge's runs in the window.
---@field quota bridge.QuotaReading[] # How much of each quota is spent. Empty when nothing was measured.
---@field problems? string[] # Why the bridge's share, the quota or another computer's use is missing.

---The tokens of some replies.
---@class bridge.UsageTokens
---@field input_tokens integer # Input tokens that were not cached
---@field output_tokens integer # Output tokens
---@field cache_creation_input_tokens integer # Input tokens written to the prompt cache
---@field cache_read_input_tokens integer # Input tokens read from the prompt cache
---@field total_tokens integer # The sum of the four kinds
---@field messages integer # Replies from a model

---The use of one day, model or project.
---@class bridge.UsageRow
---@field name string # The date as YYYY-MM-DD, model or project folder
---@field tokens bridge.UsageTokens # Its use

---The use of one of the bridge's routes, or of all.
---@class bridge.UsageRoute
---@field name? string # The route; absent for all routes together
---@field total bridge.UsageTokens # Use in the window
---@field last_5_hours bridge.UsageTokens # Use in the last five hours
---@field days bridge.UsageRow[] # Days with any use, oldest first

---A table used by `bridge.UsageReport`.
---@class bridge.UsageReportSkipped
---@field path string # The file or folder
---@field reason string # unreadable, malformed or unfinished
---@field lines? integer # How many lines, unless it is unreadable
---@field error? string # Why it is unreadable

---What the agent reported for some of the bridge's runs.
---@class bridge.UsageSpent
---@field count integer # How many runs.
---@field tokens integer # Their tokens of all four kinds.
---@field cost_usd number # Their cost at list prices, in US dollars, with any estimate.
---@field estimated_usd? number # The part of that which is an estimate, for runs that reported no cost and are not in the setting prices.
---@field unpriced? integer # How many of those count at the highest usual price, because no run of their model has a cost.

---How much of a quota is spent.
---@class bridge.QuotaReading
---@field window string # The quota, such as five_hour, codex:seven_day or laptop/seven_day.
---@field percent number # How much of it is spent.
---@field source "agent"|"calibration" # Whether the agent reported it, or it rests on the owner's reading.
---@field at number # When the reading was taken.
---@field resets_at? number # When the quota starts afresh, if that is known.

---What the runs for one message used.
---@class bridge.MessageCost
---@field count integer # How many runs.
---@field tokens integer # Their tokens of all four kinds.
---@field cost_usd number # Their cost at list prices, in US dollars, with any estimate.
---@field estimated_usd? number # The part of that which is an estimate, for runs that reported no cost and are not in the setting prices.
---@field unpriced? integer # How many of those count at the highest usual price, because no run of their model has a cost.
---@field running boolean # A run for it has not ended, and is not counted.
---@field share? bridge.QuotaShare # Its part of the weekly quota. Absent when that cannot be measured.

---A part of the weekly quota.
---@class bridge.QuotaShare
---@field percent number # The part if all tokens weigh the same.
---@field low number # The least that any weighing of the four kinds gives.
---@field high number # The most that any weighing gives.
---@field basis bridge.QuotaShareBasis # The reading that it is scaled from.

---A table used by `bridge.QuotaShare`.
---@class bridge.QuotaShareBasis
---@field window string # The quota, such as five_hour, codex:seven_day or laptop/seven_day.
---@field percent number # How much of it is spent.
---@field source "agent"|"calibration" # Whether the agent reported it, or it rests on the owner's reading.
---@field at number # When the reading was taken.
---@field resets_at? number # When the quota starts afresh, if that is known.
---@field tokens bridge.UsageTokens # All use on this computer from the start of the reading's week until the reading.

---Counts all use from the transcripts.
---@param period bridge.Duration # How far back to count.
---@return bridge.UsageReport? result What `bridge usage --json` prints.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.usage.report(period) end

---Totals the bridge's own runs, without reading a transcript.
---@param period bridge.Duration # How far back to count.
---@return bridge.UsageSpent? result Their tokens and cost.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.usage.spent(period) end

---Says how much of an engine's weekly quota is spent.
---@param engine? bridge.EngineChoice # Which one.
---@param dir? string # A folder. If it is on another computer, that one's own reading goes first.
---@return bridge.QuotaReading? result The reading, or nil when there is none.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.usage.weekly(engine, dir) end

---Measures the runs that a message started.
---@param id integer # The message's id, or the event of one of the bot's answers.
---@return bridge.MessageCost? result What they used.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.usage.message(id) end
