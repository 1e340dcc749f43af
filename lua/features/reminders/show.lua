-- The times, titles and buttons in messages about reminders.

local show = {}

---@param time number
---@return string
function show.short(time)
  local this_year = bridge.time.parts(time).year == bridge.time.parts().year
  return bridge.time.format(bridge.word(this_year and "reminder_time" or "reminder_time_other_year"), time)
end

--- Words a time with the owner's zone.
---@param time number
---@return string
function show.zoned(time)
  local zone, abbreviation = bridge.settings.timezone, bridge.time.format("%Z", time)
  local word = zone and zone ~= abbreviation and "reminder_zoned_named" or "reminder_zoned"
  return bridge.word(word, { time = show.short(time), abbreviation = abbreviation, zone = zone })
end

---@param reminder bridge.Reminder
---@return string
function show.title(reminder)
  return reminder.text ~= "" and reminder.text or bridge.word("reminder_untitled")
end

---@param label string
---@param action string
---@param data table
---@return bridge.Button
function show.button(label, action, data)
  return { text = label, action = "reminder_" .. action, data = data, owner = (data.reminder or data).owner }
end

return show
