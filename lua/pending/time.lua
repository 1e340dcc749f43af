local words = {
  -- Reminders
  help_reminders = "List and cancel reminders",
  reminder_time = "%a %-d %b %H:%M",
  reminder_time_other_year = "%a %-d %b %Y %H:%M",
  reminder_zoned = "{time:raw} {abbreviation:raw}",
  reminder_zoned_named = "{time:raw} {abbreviation:raw} ({zone:raw})",
  reminder_untitled = "Reminder",
  reminder_set = "I will remind you on **{time}**:\n{text}",
  reminder_set_untitled = "I will remind you on **{time}**.",
  reminder_which = "Which time do you mean?\n{text}",
  reminder_ring = "⏰ {text}",
  reminder_ring_late = "⏰ {text}\n\n_Late: this was due on {time}._",
  reminder_done = "✓ {text}",
  reminder_snoozed = "{text}\n\n_Snoozed until {time}._",
  reminder_cancelled = "Cancelled: {text}",
  reminder_gone = "That reminder has already rung or been cancelled.",
  reminder_past = "That time has passed, so I set no reminder. Swipe this message with another time.",
  reminder_invalid = "There is no such date or time, so I set no reminder. Swipe this message with another time.",
  reminder_too_far = "That is over 20 years away, so I set no reminder. Swipe this message with another time.",
  reminder_repeats = "A reminder rings only once, so I set none. Swipe this message with a time for the first one.",
  reminder_failed = "I could not set the reminder: {error}",
  reminder_button_cancel = "Cancel",
  reminder_button_snooze = "Snooze {length:raw}",
  reminder_button_later = "Later ones",
  reminder_button_cancel_nth = "Cancel {n}",
  reminders_none = "No reminders are set. Write “remind me in 2h to stretch”, or swipe a message and write a time.",
  reminders_list = "**Reminders** ({zone})\n{lines:raw}",
  reminders_line = "{n}\\) {time} – {text}",
  reminders_more = "…and {n} more.",
  reminders_how = "Send /reminders for the list, or `/reminders cancel 2` for the second on it.",
  reminders_open = "Reminders: {n}, the next on {time}.",
  timers_open = "Timers of scripts: {n}.",
  status_next_run = "Next scheduled: {name}, {time}.",

  -- Presence and helpers
  help_presence = "Show or set where you are",
  help_helpers = "Show and switch the programs that your scripts keep running",
  presence_keyboard = "You are **at the keyboard**, so messages that you did not ask for arrive silently.",
  presence_away = "You are **away** from the keyboard, so messages ring.",
  presence_unknown = "This computer does not tell its idle time, so you count as **away** and messages ring.",
  presence_place = "Place: {place}, until {time}.",
  presence_driving = "Driving, until {time}.",
  presence_driving_spoken = "Driving, until {time}: answers are also spoken.",
  presence_how = "Send /presence with home, out, driving or parked.",
  presence_button_home = "Home",
  presence_button_out = "Out",
  presence_button_driving = "Driving",
  presence_button_parked = "Parked",
  helpers_none = "Your scripts keep no programs running. `bridge.helpers.keep` declares one.",
  helpers_how = "Send /helpers, `/helpers off NAME` or `/helpers on NAME`.",
  helpers_unknown = "No helper is named {name:code}. /helpers lists them.",
  helpers_switch_failed = "I could not switch {name:code}: {error}",
  helper_starting = "{name}: starting.",
  helper_running = "{name}: running for {time}.",
  helper_waiting = "{name}: failing ({error}). Next try in {retry}.",
  helper_off = "{name}: off until the computer restarts.",
  helper_failing = "The helper **{name}** stopped right after it started: {error}\n\n"
    .. "I will keep trying every five minutes, without more messages. Its output is in {log:code}",
  helper_button_on = "Start {name:raw}",
  helper_button_off = "Stop {name:raw}",
  status_helper_failing = "The helper {name} is failing: see /helpers.",
}

local settings = {
  -- Reminders and presence

  --- The hours that these words mean. A day with no time means its morning.
  reminder_hours = { morning = 9, noon = 12, afternoon = 15, evening = 18, night = 21 },
  --- The Snooze buttons, each a time as you would type it.
  reminder_snoozes = { "10 min", "1 h" },
  --- At the keyboard, messages that you did not ask for do not ring the phone.
  quiet_at_keyboard = true,
  --- While you drive, answers also come as voice notes. It needs the setting `speaker`.
  speak_while_driving = true,
}

return { words = words, settings = settings, prompts = {} }
