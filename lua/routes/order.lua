-- The order in which the shipped routes are tried. The numbers are for a route of your own that has an `order`: it goes
-- behind those whose number is not above it.

local places = require("stdlib.registry").places

for rank, route in ipairs({
  { "session_edit", 9 }, { "edit", 10 }, { "session_forward", 15 }, { "terminal_work", 20 },
  { "command", 20 }, { "acknowledgement", 30 },
  -- A swipe gives way to `build PROJECT:`.
  { "reminder_swipe", 39 }, { "swipe", 40 },
  -- A live session's name beats the other prefixes, and the name of one that has gone away beats none.
  { "directive", 50 }, { "session_name", 50 }, { "note", 52 }, { "build", 54 }, { "project", 56 },
  { "project_choice", 57 }, { "reminder", 58 }, { "terminal_name", 59 }, { "session_name_away", 60 },
  { "answer", 60 }, { "build_topic", 61 },
  { "follow", 69 }, { "join", 70 }, { "capture", 71 }, { "session", 80 }, { "plain_directive", 89 },
  { "build_or_work", 90 }, { "chat", 90 },
}) do
  places[route[1]] = { order = route[2], rank = rank }
end
