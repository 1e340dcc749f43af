---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Timers and cron schedules, which outlast reloads and restarts. After sleep or downtime each fires once, marked late.
---@class bridge.schedule
bridge.schedule = {}

---A timer to set.
---@class bridge.TimerOptions
---@field handler string # The name of a bridge.schedule.handler.
---@field at? number # When it is due.
---@field after? bridge.Duration # How long from now it is due, instead of at.
---@field every? bridge.Repeat # When it is due again and again, instead of at.
---@field data? any # Plain data for the handler, at most 64 KB.
---@field id? string # An id of your own, of up to 200 bytes. It replaces any timer with that id.
---@field chat? integer # Where the handler's messages go. By default where this event came from.
---@field thread? integer # A topic in that chat.
---@field always? boolean # Fire during a pause too. Otherwise it waits for the pause to end.

---When a timer repeats: after a length of time, or at times of day on some days.
---@class bridge.Repeat
---@field seconds? integer # The time between two firings, whatever the clocks do. It needs start, and takes nothing else.
---@field start? number # With seconds, the first time.
---@field minutes? integer[] # Instead of seconds, the times of day in minutes from midnight: in order, and less than a day apart.
---@field from? string # With minutes, the first day that counts, such as 2030-03-05.
---@field unit? "day"|"week"|"month" # What step counts. By default days. A week begins on Monday.
---@field step? integer # 2 for every other unit, beginning with that of from. By default 1.
---@field weekdays? integer[] # Only these days of the week, from 1 for Monday to 7.
---@field nth? integer[] # Only these of a month's days, or of its weekdays if some are given. -1 is the last, and so is one too high.
---@field zone? string # Whose clocks it goes by. By default the owner's, also after that zone changes.

---A table used by `bridge.schedule.timers`.
---@class bridge.schedule.TimersFilter
---@field id? string # Only the timer with this id.
---@field handler? string # Only the timers of this handler.
---@field chat? integer # Only the timers for this chat.
---@field repeats? boolean # Only the timers that repeat.
---@field offset? integer # How many to pass over.
---@field limit? integer # How many to return. By default 100, and at most 1,000.

---A table used by `bridge.schedule.timers`.
---@class bridge.schedule.TimersResult
---@field timers bridge.Timer[] # The timers, soonest first.
---@field total integer # How many there are, whatever the limit.

---A timer that is still to fire.
---@class bridge.Timer
---@field chat integer # The chat's id.
---@field thread integer # The topic's id, or 0.
---@field id string # What schedule.cancel takes.
---@field handler string # The name of its handler.
---@field at number # When it is due, or would be if it were not paused.
---@field every? bridge.Repeat # When it repeats.
---@field paused? boolean # It repeats, but is paused.
---@field always? boolean # It also fires while the bridge is paused.
---@field data? any # Its data.

---A schedule and its next time.
---@class bridge.PlannedCron
---@field name string # The schedule's name.
---@field at string # Its cron fields.
---@field always? boolean # It also runs while the bridge is paused.
---@field next number # When it is next due.

---What came of a use of `bridge remind`.
---@class bridge.RemindResult
---@field reminders bridge.RemindResultReminders[] # What was set, listed or cancelled, or each thing that an ambiguous time can mean.
---@field total? integer # How many a list has, of which this may be one page.
---@field proposed? boolean # Nothing is set until a button in the chat confirms it.
---@field problem? "no_time"|"ambiguous"|"past"|"invalid"|"too_far"|"repeats"|"too_long"|"no_project"|"owner_only"|"full"|"not_found" # Why nothing was done.

---A table used by `bridge.RemindResult`.
---@class bridge.RemindResultReminders
---@field id? string # Its id, if it is set.
---@field at number # When it rings.
---@field when string # That time in words, with the zone.
---@field text string # What it is about.
---@field repeats? string # When it repeats, as that was asked for.
---@field paused? boolean # It repeats, but is paused.

---Stores a timer.
---
---Handling an event again after a crash sets none twice. bridge.schedule.timer also checks the handler's name, and is usually what you want.
---@param options bridge.TimerOptions # When, and for which handler.
---@return string? result Its id. The code is full when 100,000 are set.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.schedule.add(options) end

---Removes a timer.
---@param id string # The timer's id.
---@return boolean? result Whether it was still to fire. The code is owner_only for someone else's.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.schedule.cancel(id) end

---Pauses a repeating timer, or lets it go on from its next time.
---@param id string # The timer's id.
---@param paused boolean # Whether it is to be paused.
---@return boolean? result Whether there is such a timer. The code is owner_only for someone else's.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.schedule.pause(id, paused) end

---Lists timers.
---@param filter? bridge.schedule.TimersFilter # Which ones.
---@return bridge.schedule.TimersResult? result Those that are still to fire. Another user gets only those that they set.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.schedule.timers(filter) end

---Lists the schedules.
---@return bridge.PlannedCron[]? result Them, soonest first.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.schedule.crons() end

---Gives `bridge remind` its result, from a handler of the remind event.
---@param id string # The request's id.
---@param result bridge.RemindResult # What came of it.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.schedule.report(id, result) end

---Works out when a schedule would be due.
---
---A time of day that the clocks skip is due when they jump, and one that they repeat only the first time.
---@param at string # Five cron fields, a name such as "@daily", or "@every 90m".
---@param time? number # The time; by default now.
---@param zone? string # A zone such as "Europe/Paris" or "UTC"; by default the owner's.
---@return number? result The time. The code is invalid.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.schedule.next(at, time, zone) end

---Works out when a repeating timer would be due.
---@param every bridge.Repeat # When it repeats.
---@param time? number # The time; by default now.
---@param zone? string # A zone such as "Europe/Paris" or "UTC"; by default the owner's.
---@return number[]? result Its next three times. The code is invalid.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.schedule.times(every, time, zone) end
