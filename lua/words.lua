-- Every word that the bot says, as Markdown. Change an entry in init.lua, as in `bridge.words.stopped = "Halted."`.
-- {name} shows a value as plain text, {name:code} as code, {name:block} as a code block and {name:raw} as it is.
-- Labels of buttons and help_ lines are plain text.

---@class bridge.Words
---@field [string] string|fun(values: table): string
local words = {
  -- Reactions
  react_ack = "👍",
  react_queued = "👀",
  react_done = "👌",

  -- Time
  time_format = "%a %-d %b %H:%M",
  seconds = "{n} s",
  minutes = "{n} min",
  hours = "{n} h {minutes} min",
  days = "{n} d {hours} h",

  -- Commands
  welcome = "You are connected. Write anything and Claude Code answers from your computer. /help lists the commands.",
  help = "Write anything to talk to Claude Code. Swipe a message to reply to it.\n\n{commands:raw}",
  help_line = "/{name:raw} – {help}",
  help_compact = "Shorten the conversation to free context",
  help_help = "List the commands",
  help_model = "Choose the model",
  help_new = "Start a new conversation",
  help_pause = "Emergency stop: interrupt everything and start nothing",
  help_resume = "End the pause",
  help_status = "Show what is going on",
  help_stop = "Stop what is running here",
  unknown_command = "There is no command {command:code}. /help lists them.",
  owner_only = "Only the owner can do that.",
  new = "Started a new conversation.",
  model_choose = "The model is {model:code}. Choose another, or send its name after /model.",
  model_set = "The model is now {model:code}.",
  model_invalid = "{model:code} is not a model's name.",
  compacted = "The conversation is compacted.",
  nothing_to_compact = "There is no conversation to compact.",
  stopped = "Stopped the run. The conversation is kept.",
  stopped_many = "Stopped {n} runs. The conversation is kept.",
  nothing_to_stop = "Nothing is running here.",
  paused = "Paused. Nothing starts until you send RESUME.",
  paused_interrupted = "Paused, and interrupted what was running. Nothing starts until you send RESUME.",
  pause_failed = "I could not store the pause, so new runs can still start: {error}",
  resumed = "Resumed.",
  not_paused = "I was not paused.",

  -- /status
  status_up = "Alive for {uptime}.",
  status_paused = "**Paused**: send RESUME.",
  status_idle = "Nothing is running.",
  status_running = "Running: {route}, for {time}.",
  status_waiting = "Waiting: {n}.",
  status_conversation = "Conversation: {turns} of {limit} turns, with {model}.",
  status_polling = "Receiving is failing ({state}) since {time}.",
  status_unsent = "{n} messages wait to be sent.",
  status_scripts = "Your scripts do not load, so the last good ones are in use: {error:code}",

  -- Buttons
  button_retry = "Retry",
  button_retry_new = "Retry in a new conversation",
  button_run_again = "Run again",
  button_as_chat = "Send as chat",
  button_allow = "Allow",
  button_deny = "Deny",
  button_always_command = "Always allow this command",
  button_always_host = "Always allow {grant:raw}",
  button_approve = "Approve",
  button_reject = "Reject",
  button_done = "Done",
  button_chosen = "✓ {label:raw}",
  button_expired = "That button has expired.",
  retry_gone = "That message is no longer stored, or is already being retried. Please send it again.",

  -- Messages that take no run
  edited = "You edited a message that I had already taken.",
  unreadable = "I cannot read this kind of message. Try text, a link or a file.",

  -- Questions
  ask_answered = "{question:raw}\n\n→ {answer}",
  ask_timeout = "{question:raw}\n\n_Expired with no answer._",
  ask_withdrawn = "{question:raw}\n\n_No longer needed._",
  ask_continued = "Your answer to the above:",
  ask_unanswered = "Nobody answered.",
  ask_use_buttons = "That one takes a button.",
  request_command = "Run this command?\n{subject:block}",
  request_tool = "Allow **{tool}**?\n{subject:block}",
  request_detail = "{detail:block}",
  request_purpose = "The agent says: {description}",
  request_by_other = "This is for {name}.",
  request_plan = "**Approve this plan?**\n\n{plan:raw}",
  request_file = "It is too long to show whole. Read the file above before you decide.",
  request_file_name = "request.txt",
  question = "**{question}**",
  question_option = "• {label}: {description}",
  question_hint = "_Tap an answer, or write your own._",
  question_hint_many = "_Tap all that apply and then Done, or write your own._",

  -- Work in progress
  progress_tool = "🔧 {tool} {detail:code}",
  progress_retry = "⏳ The model is busy, trying again…",
  progress_compact = "🗜 Compacting the conversation…",
  holding = "Still working on it. /stop ends it.",
  waiting_for_resume = "I am paused, so this waits. Send RESUME to go on.",
  empty_answer = "Done. The agent had nothing to add.",
  context_reset = "_I could not resume our conversation, so this is a new one._\n\n{answer:raw}",
  answer_cut = "{start:raw}\n\n_The whole answer is in the file._",
  answer_file_name = "answer.md",

  -- Runs that failed. Each comes with a Retry button.
  run_not_installed = "Claude Code is not installed on the computer, or is not on its PATH. Install it with "
    .. "`npm install -g @anthropic-ai/claude-code` and run `claude` once to log in, or set `BRIDGE_CLAUDE` in `.env`. "
    .. "Commands work meanwhile, and your message is kept.",
  run_login = "Claude Code is not logged in, or its login has expired. On the computer, run `claude` and then "
    .. "`/login`. Your message is kept.",
  run_usage_limit = "Your Claude usage limit is spent. Your message is kept.\n\n{detail}",
  run_usage_limit_until = "Your Claude usage limit is spent until {time}. Your message is kept.",
  run_too_long = "The conversation has become too long for the model. Try /compact and Retry, or start a new one.",
  run_overloaded = "The model is overloaded or cannot be reached just now. Your message is kept.",
  run_stalled = "The agent went silent, so I ended it. Your message is kept.",
  run_killed = "The agent was killed before it finished. Your message is kept.",
  run_timeout = "The run took too long, so I ended it. Your message is kept.",
  run_interrupted = "The bridge went down while the agent was working on this, and part of it may be done. "
    .. "I have not repeated it.",
  run_too_many = "Too many messages are waiting already. This one is kept.",
  run_paused = "PAUSE interrupted this one.",
  run_stopped = "Stopped before it started.",
  run_failed = "The agent failed. Your message is kept.\n{detail:block}",

  -- Trouble
  script_broken = "Your scripts do not load, so I keep using the last good ones.\n{error:block}",
  script_error = "A script failed.\n{error:block}",
  route_skipped = "The route {route:code} fails when it tests a message, so I skip it.\n{error:block}",
  handler_failed = "A script failed on this. It is kept.\n{error:block}",
  handler_crashed = "The bridge went down each of the three times that it tried this, so I set it aside.",
  gap = "I was offline from {from}. Telegram keeps messages for only 24 hours, so please resend anything from before "
    .. "{before}.",
  polling_conflict = "Another program is polling with this bot's token, and may be taking your messages. Stop it, or "
    .. "give it a bot of its own.",
  polling_webhook = "Something set a webhook on this bot, which took your messages. I am removing it. If that was not "
    .. "you, revoke the token with @BotFather.",
  file_refused = "Telegram refused the file {name:code}: {error}",
}

return words
