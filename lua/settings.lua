-- How the bot behaves. Change an entry in init.lua, as in `bridge.settings.model = "opus"`. `false` means "not set".

---@class bridge.ProjectSettings
---@field engine? string The agent of its conversations and builds, until /engine chooses another.
---@field check? string|false The shell line that checks a build's work. With `false`, none is run or offered.
---@field setup? string|false The shell line that makes a new worktree ready.
---@field copy? string[] Files to copy from the checkout, as lines of a .gitignore.

---@class bridge.Settings
local settings = {
  --- The owner's zone, such as "Europe/Paris". By default the computer's.
  ---@type string|false
  timezone = false,

  --- What other allowed users may reach: any of "workspace", "notes", "projects", "directives", "builds", "sessions"
  --- and "extensions".
  ---@type string[]
  share = {},

  --- The commands that lead the / menu and /help, most used first. The others follow by name.
  menu = {
    "new", "stop", "status", "work", "diff", "undo", "model", "plan", "effort", "history", "builds", "projects", "find",
    "every", "reminders", "usage", "pause", "why", "help",
  },

  -- Conversation

  --- Keep every message's text out of prompts: the agent gets it only as the output of `bridge poll`.
  strict = false,
  --- The agent that answers until /engine chooses another, such as "codex". By default the first that is installed.
  ---@type string|false
  engine = false,
  --- More agents, which speak ACP, as in `mine = { command = { "my-agent", "--acp" }, hosts = { "api.example.com" } }`.
  ---@type table<string, bridge.EngineChoice>
  engines = {},
  --- The model of that agent, until /model chooses another. By default its own.
  ---@type string|false
  model = false,
  --- The buttons of /model. Until you change this list, it offers the models that the agent lists.
  models = { "default", "opus", "sonnet", "haiku" },
  --- A conversation is resumed until it has been idle this long,
  resume_idle = "4h",
  --- or is this old,
  resume_age = "24h",
  --- or has had this many turns.
  resume_turns = 40,
  --- Unswiped text goes to the conversation that answered last, such as a project's, for this long.
  follow_within = "10m",
  --- What you write during a run joins it after its current tool. With `false`, each message gets a turn of its own.
  steer = true,
  --- How long the agent's process stays ready after a turn.
  keep_warm = "30m",
  --- How long the agent may be silent before it counts as stuck.
  stall_after = "5m",
  --- The longest that one run may take.
  run_timeout = "2h",
  --- How many agents may exist at once, with builds and those that are kept ready. Further runs wait their turn.
  agent_limit = 8,
  --- At a spent usage limit, go on at the reset without waiting for the Continue button.
  continue_after_limit = false,
  --- How long a question waits. For an agent's request, no answer means no.
  ask_timeout = "15m",

  -- Showing work

  --- Show tool calls and the growing answer in a silent message.
  progress = true,
  --- Show an answer's tables and headings as such. Set it to false if your Telegram app says "not supported".
  rich = true,
  --- Where the chat has topics, a build that is asked for outside one gets its own.
  topics = true,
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
  bare_commands = { "help", "status", "report", "now", "pause", "resume" },
  stop_words = { "stop", "stop listening", "para", "parar", "detente", "deja de escuchar" },
  stop_all_words = {
    "stop all", "stopall", "stop all sessions", "para todo", "parar todo", "stop todo", "detener todo", "para todas",
    "parar todas",
  },
  --- Typed under a question that takes only buttons, these get a pointer to the buttons and no run.
  answer_words = { "yes", "y", "yep", "yeah", "sure", "ok", "okay", "go", "go ahead", "no", "n", "allow", "deny", "👍" },
  --- As a reply to a reminder, these cancel it.
  cancel_words = { "cancel", "cancel it", "cancel that", "never mind", "nevermind", "forget it", "delete", "undo" },
  --- These get a reaction and no run, unless they answer something. "yes", "no" and "go" never belong here.
  acknowledgements = {
    "ok", "okay", "k", "kk", "thanks", "thank you", "thx", "ty", "ok thanks", "got it", "great", "cool", "nice",
    "perfect", "noted", "cheers", "👍", "👌", "🙏", "❤", "🔥", "🎉",
  },

  -- Unattended agents

  --- Record the owner's plain messages as directives, in place of talking.
  plain_directives = false,
  --- The file whose top NOW shows.
  ---@type string|false
  todo_file = false,
  --- The files whose open checkboxes /tasks lists. By default `todo_file`.
  ---@type string[]
  task_files = {},
  --- The file that /changes reads.
  ---@type string|false
  changelog_file = false,
  --- A path on each disk that /disk shows. By default every local disk.
  ---@type string[]
  disks = {},
  --- How many minutes a message that `bridge poll` took may go unanswered before its sender is told.
  ---@type number|string
  keyboard_minutes = 30,
  --- When the permission prompts of terminal sessions come to the phone: "away", "always" or "never".
  relay_prompts = "away",
  --- While you are away, a terminal's turn sends its last text if that asks something,
  relay_turns = true,
  --- or if the turn ran this long.
  relay_turns_after = "1m",

  -- Notes and links

  --- Where new notes go, inside the notes folder.
  notes_inbox = "Inbox",
  --- Also save each of the owner's messages that is no command as a note.
  notes_save_all = false,
  --- The model that files what is shared. By default the setting `model`.
  ---@type string|false
  capture_model = false,
  --- The longest that filing one thing may take.
  capture_timeout = "15m",
  --- A link or file with your words joins a conversation whose latest turn is no older than this. For as long, a turn
  --- can see what was filed.
  capture_joins_within = "10m",
  --- Non-public places that links may lead to, such as "192.168.1.0/24" or "wiki.lan:8080".
  ---@type string[]
  media_allow = {},
  --- How many seconds reading one link may take,
  ---@type number|string
  media_seconds = 240,
  --- and how large its file or video may be.
  media_megabytes = 200,
  --- The subtitles to prefer, such as "de". By default the video's own language, then English.
  ---@type string|false
  media_language = false,
  --- The yt-dlp program.
  media_yt_dlp = "yt-dlp",

  -- Voice

  --- What transcribes: `{ preset = "whisper.cpp", model = FILE }`, `{ command = { … } }` or `{ url = …, model = … }`.
  ---@type table|false
  transcriber = false,
  --- What speaks: `{ command = { … } }` or `{ url = …, model = …, voice = … }`.
  ---@type table|false
  speaker = false,
  --- An answer of more characters is also read aloud.
  ---@type integer|false
  speak_after = false,

  -- Reminders and presence

  --- The hours that these words mean. A day with no time means its morning.
  reminder_hours = { morning = 9, noon = 12, afternoon = 15, evening = 18, night = 21 },
  --- The Snooze buttons, each a time as you would type it.
  reminder_snoozes = { "10 min", "1 h" },
  --- At the keyboard, messages that you did not ask for do not ring the phone.
  quiet_at_keyboard = true,
  --- While you drive, answers also come as voice notes. It needs the setting `speaker`.
  speak_while_driving = true,

  -- Builds

  --- How many builds run at once. More wait in order.
  build_limit = 3,
  --- The longest that one build may take.
  build_timeout = "2h",
  --- A request that has waited this long is confirmed by a button before it starts.
  build_confirm_after = "1h",
  --- The model of builds. By default that of the conversation where the build is asked for.
  ---@type string|false
  build_model = false,
  --- What each project's builds need, as in `shop = { check = "npm test", setup = "npm ci", copy = { ".env" } }`.
  ---@type table<string, bridge.ProjectSettings>
  projects = {},
  --- The longest that a project's setup or check may take.
  build_check_timeout = "30m",

  -- Budget and dashboard

  --- Warn once, and then ask before each run, when this percentage of the weekly quota is used,
  ---@type number|false
  budget_percent = false,
  --- or when the bridge's own runs have used this many tokens,
  ---@type number|false
  budget_tokens = false,
  --- or have cost this many US dollars at list prices,
  ---@type number|false
  budget_usd = false,
  --- the last two within this time.
  budget_period = "7d",
  --- US dollars for a million tokens, for the agents that report no cost. These are the list prices of December 2026.
  ---@type table<string, { input: number, cached: number, output: number }>
  prices = {
    ["gpt-5.5"] = { input = 5, cached = 0.5, output = 30 },
    ["gpt-5.6-luna"] = { input = 0.2, cached = 0.02, output = 1.2 },
    ["gpt-5.6-terra"] = { input = 2, cached = 0.2, output = 12 },
    ["gpt-5.6-sol"] = { input = 4, cached = 0.4, output = 20 },
    ["gpt-6-luna"] = { input = 0.1, cached = 0.01, output = 0.5 },
    ["gpt-6-sol"] = { input = 2, cached = 0.2, output = 10 },
    ["gpt-6-astra"] = { input = 10, cached = 1, output = 50 },
    ["gpt-6.1-terra"] = { input = 1, cached = 0.05, output = 5 },
    ["gpt-6.1-sol"] = { input = 2, cached = 0.1, output = 10 },
    ["gpt-6.2-sol"] = { input = 2, cached = 0.1, output = 10 },
    ["gpt-6.2-astra"] = { input = 8, cached = 0.4, output = 40 },
    ["gpt-6.3-astra"] = { input = 8, cached = 0.4, output = 40 },
    ["gemini-2.5-flash-lite"] = { input = 0.1, cached = 0.01, output = 0.4 },
    ["gemini-2.5-flash"] = { input = 0.3, cached = 0.03, output = 2.5 },
    ["gemini-2.5-pro"] = { input = 1.25, cached = 0.125, output = 10 },
    ["gemini-3-flash-preview"] = { input = 0.5, cached = 0.05, output = 3 },
    ["gemini-3-pro-preview"] = { input = 2, cached = 0.2, output = 12 },
    ["gemini-3.1-flash-lite"] = { input = 0.25, cached = 0.025, output = 1.5 },
    ["gemini-3.1-pro-preview"] = { input = 2, cached = 0.2, output = 12 },
    ["gemini-3.5-flash"] = { input = 1.5, cached = 0.15, output = 9 },
  },
  --- Serve the dashboard, on loopback and on Tailscale.
  dashboard = true,

  -- Upkeep

  --- Days to keep finished messages, runs and downloaded media: at least 2. 0 keeps them for ever.
  ---@type number|string
  retention_days = 90,
}

return settings
