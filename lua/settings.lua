-- How the bot behaves. Change an entry in init.lua, as in `bridge.settings.model = "opus"`. `false` means "not set".

---@class bridge.Settings
local settings = {
  --- The owner's zone, such as "Europe/Paris". By default the computer's.
  ---@type string|false
  timezone = false,

  -- Conversation

  --- Keep every message's text out of prompts: the agent gets it only as the output of `bridge poll`.
  strict = false,
  --- The model until /model chooses another. By default Claude Code's own.
  ---@type string|false
  model = false,
  --- The buttons of /model.
  models = { "default", "opus", "sonnet", "haiku" },
  --- A conversation is resumed until it has been idle this long,
  resume_idle = "4h",
  --- or is this old,
  resume_age = "24h",
  --- or has had this many turns.
  resume_turns = 40,
  --- How long the agent's process stays ready after a turn.
  keep_warm = "30m",
  --- How long the agent may be silent before it counts as stuck.
  stall_after = "5m",
  --- The longest that one run may take.
  run_timeout = "2h",
  --- How long a question waits. For an agent's request, no answer means no.
  ask_timeout = "15m",

  -- Showing work

  --- Show tool calls and the growing answer in a silent message.
  progress = true,
  --- When to say that work goes on,
  holding_after = "90s",
  --- and when if the message holds one of the slow things.
  holding_after_slow = "15s",
  --- Voice and photos are not slow: they are dealt with before the agent starts.
  slow = { "link", "video" },
  --- An answer of more characters also comes as a file,
  file_after = 12000,
  --- and of one this long the chat shows only the start.
  cut_after = 40000,

  -- Whole messages with a meaning of their own, in lower case

  --- Words that act as the command of the same name.
  bare_commands = { "status", "report", "now", "pause", "resume" },
  stop_words = { "stop", "stop listening", "para", "parar", "detente", "deja de escuchar" },
  stop_all_words = {
    "stop all", "stopall", "stop all sessions", "para todo", "parar todo", "stop todo", "detener todo", "para todas",
    "parar todas",
  },
  --- These get a reaction and no run, unless they answer something. "yes", "no" and "go" never belong here.
  acknowledgements = {
    "ok", "okay", "k", "kk", "thanks", "thank you", "thx", "ty", "ok thanks", "got it", "great", "cool", "nice",
    "perfect", "noted", "cheers", "👍", "👌", "🙏", "❤", "🔥", "🎉",
  },
}

return settings
