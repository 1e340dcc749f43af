---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Clocks, calendars and durations.
---@class bridge.time
bridge.time = {}

---A time on the calendar. `bridge.time.parts` fills every field.
---@class bridge.time.Parts
---@field year integer # The year, such as 2030.
---@field month integer # The month, from 1 to 12.
---@field day integer # The day of the month, from 1.
---@field hour? integer # The hour, from 0 to 23.
---@field minute? integer # The minute, from 0 to 59.
---@field second? integer # The second, from 0 to 59.
---@field weekday? integer # The day of the week, from 1 for Monday to 7 for Sunday.
---@field yearday? integer # The day of the year, from 1.
---@field offset? integer # Seconds east of UTC.

---Reads the clock.
---@return number result Seconds since 1970, with a fraction.
function bridge.time.now() end

---Writes a time as text.
---
---Names of days and months are English.
---@param layout string # A strftime layout of up to 4,096 bytes, such as "%Y-%m-%d %H:%M".
---@param time? number # The time; by default now.
---@param zone? string # A zone such as "Europe/Paris" or "UTC"; by default the owner's.
---@return string result
function bridge.time.format(layout, time, zone) end

---Reads a time from text.
---
---The zone applies only when the text gives none.
---@param layout string # A strftime layout, such as "%Y-%m-%d %H:%M" or "%FT%T%:z".
---@param text string # The text.
---@param zone? string # A zone such as "Europe/Paris" or "UTC"; by default the owner's.
---@return number? result The time. The code is "invalid".
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.time.parse(layout, text, zone) end

---Breaks a time into its year, month, day and so on.
---@param time? number # The time; by default now.
---@param zone? string # A zone such as "Europe/Paris" or "UTC"; by default the owner's.
---@return bridge.time.Parts result
function bridge.time.parts(time, zone) end

---Makes a time from its parts.
---
---Parts out of range carry over, so adding 1 to day gives the same hour tomorrow, also when the clocks change. An absent hour, minute or second is 0. weekday, yearday and offset are ignored.
---@param parts bridge.time.Parts # The date, and the time of day.
---@param zone? string # A zone such as "Europe/Paris" or "UTC"; by default the owner's.
---@return number result
function bridge.time.from_parts(parts, zone) end

---Turns a duration such as "1h30m" into seconds.
---@param duration bridge.Duration # The length of time.
---@return number result
function bridge.time.seconds(duration) end

---Pauses this handler for up to 24 hours.
---
---Time that the computer spends asleep counts. A restart of the bridge ends the handler.
---@param duration bridge.Duration # The length of time.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.time.sleep(duration) end
