return {
  words = {
    -- Directives
    help_directives = "List the directives that wait for an agent",
    directive_added = "Directive {id:code} recorded.",
    directive_text_only = "Directive {id:code} recorded: your words only, without what came with them.",
    directive_empty = "Write the order after the colon, as in `directive: run the tests before each push`.",
    directive_failed = "I could not record that directive: {error}",
    directives_none = "No directive waits for an agent. Give one with `directive:` and your order.",
    directives_line = "{id:code} {text}",
    directives_line_edited = "{id:code} (edited in the file) {text}",

    -- The palette
    help_changes = "Show the changelog's last five entries",
    help_disk = "Show how full the disks are",
    help_loops = "List what is open: listeners, questions, timers, builds",
    help_now = "Show the top of the to-do file",
    help_report = "Send the latest report again",
    help_system = "Show CPU, memory and disk",
    help_tasks = "List the open tasks",
    palette_item = "• {text}",
    palette_more = "_…and {n} more._",
    palette_unset = "No file is set for this. Fill in the setting {setting:code} in `lua/init.lua`:\n{example:block}",
    palette_unreadable = "I cannot read {file:code}: check the setting {setting:code}.",
    palette_empty = "{file:code} has nothing to show.",
    now_line = "{text}",
    status_running_more = "Also running: {n}.",
    tasks_heading = "**Open tasks: {n}**",
    tasks_none = "No open tasks.",
    loops_none = "Nothing is open.",
    loops_questions = "Approvals and questions of agents: {n}.",
    loops_taken = "Taken at the keyboard, not yet answered: {n}.",
    system_cpu = "CPU: {percent}% of {cores} cores",
    system_memory = "Memory: {percent}% used, {free} free of {total}",
    system_disk = "Disk {path:code}: {percent}% used, {free} free of {total}",
    system_failed = "I could not measure that: {error}",
    disks_none = "No disk answered. Check the setting `disks`.",
    report_again = "_Report of {time}_\n\n{text:raw}",
    report_again_from = "_Report from {session}, {time}_\n\n{text:raw}",
    report_none = "There is no report yet. `bridge notify --report` stores one.",

    -- The keyboard and terminal sessions
    run_taken = "It was taken at the keyboard.",
    keyboard_overdue = "This was taken at the keyboard, and has had no answer.",
    keyboard_name = "The session at the keyboard",
    keyboard_last_words = "_{name} ended its turn without replying. Its last words:_\n\n{text:raw}",
    keyboard_no_words = "_{name} ended its turn without replying._",
    keyboard_failed = "_{name} failed before it replied:_ {text}",
    terminal_asks = "{name}, asks:",
    terminal_name = "Claude Code in a terminal, in {dir:raw}",
  },

  settings = {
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
    keyboard_minutes = 30,
    --- When the permission prompts of terminal sessions come to the phone: "away", "always" or "never".
    relay_prompts = "away",
  },

  prompts = {
    -- Directives. One of these follows a run's prompt when there is something to read.
    directives_unacked = "[bridge: the owner has given directives, {unacked} of them not yet acknowledged. Run "
      .. "`bridge directives` first, and follow those from the owner as standing orders. Acknowledge each that you "
      .. "handle with `bridge directives ack ID 'what you did'`.]",
    directives_standing = "[bridge: the owner has given directives. Run `bridge directives` first, and follow those "
      .. "that still apply as standing orders.]",
    directives_after_pause = "[bridge: this waited through a pause. Run `bridge directives` first, in case the owner "
      .. "gave orders meanwhile, and acknowledge each that you handle with `bridge directives ack ID 'what you did'`.]",
  },
}
