local words = {
  -- Projects
  help_projects = "List the projects",
  help_bind = "Tie this chat or topic to a project",
  projects = "{lines:raw}\n\nAsk with `@project question`, or write code with `build project: task`.",
  projects_line = "• {name:code}",
  projects_more = "…and {n} more. Send /projects with part of a name.",
  projects_none = "I found no projects.",
  project_no_roots = "No projects are set up. On the computer, set `BRIDGE_PROJECT_ROOTS` in `.env` to the folder that "
    .. "holds them, and restart the bridge.",
  project_unreadable = "I cannot read the projects: {error}",
  project_unknown = "There is no project {name:code}. /projects lists them.",
  project_ambiguous = "Several projects fit {name:code}. Which one?",
  project_many = "{n} projects fit {name:code}. Choose one, or give more of the name.",
  project_no_question = "Put your question after the name: {example:code}",
  project_bound = "Messages here go to **{name}**, read-only. /unbind ends that.",
  project_unbound = "Messages here go to no project.",
  project_bind_usage = "Send `/bind project` to make this chat or topic a conversation about it.",
  project_new = "Started a new conversation about **{project}**.",

  -- Hand-off
  help_handoff = "Continue this conversation in a terminal",
  help_continue = "Continue a terminal session here",
  handoff = "Run this on the computer:\n{command:block}\nI have let go of the conversation. /continue brings it back.",
  handoff_none = "There is no conversation to hand off.",
  handoff_busy = "The agent is still working in that conversation. Wait for it or /stop it, and try again.",
  continue_usage = "Send `/continue project` to choose one of its terminal sessions.",
  continue_none = "There are no recent terminal sessions in {dir:code}.",
  continue_choose = "Which session in {dir:code}?",
  button_continue = "{title:raw} · {age:raw} ago",
  continued = "Continuing a copy of “{title}”. Write your next message.",
  continued_bound = "Continuing a copy of “{title}”. Messages here now go to **{name}**, read-only, until /unbind.",

  -- Starting a build
  help_builds = "List and stop builds",
  build_usage = "Write it as `build project: task`.",
  build_needs_words = "To go on with that build, say in words what to do.",
  build_confirm_inexact = "Build this in **{project}**?\n\n{task}",
  build_confirm_spoken = "Build this in **{project}**? I heard:\n\n{task}",
  build_confirm_old = "You asked for this {age} ago. Still build it in **{project}**?\n\n{task}",
  button_build = "Build in {project:raw}",
  build_no_repository = "**{project}** is not a git repository, so I cannot build there.",
  build_subfolder = "**{project}** is only a part of a git repository, so I cannot build there.",
  build_no_commit = "**{project}** has no commit yet, so there is nothing to branch from.",
  build_no_branch = "That branch no longer exists.",
  build_branch_in_use = "That branch is checked out, by a build or on the computer.",
  build_gone = "That build is no longer stored. Start a new one with `build project: task`.",
  build_too_many = "Too many builds are waiting. /builds lists them.",
  build_refused = "That did not work.\n{error:block}",
  build_started = "🔨 Build {id} started in **{project}**, on {branch:code}.",
  build_waits = "Build {id} in **{project}** waits for an earlier one.",
  build_waits_for_resume = "I am paused, so build {id} in **{project}** waits. Send RESUME to go on.",

  -- A running build
  build_asks = "**{project}**, build {id}",
  button_build_shell = "Allow any command for this build",
  build_shell_hint = "_Commands run as you, and can reach beyond the worktree._",
  button_build_stop = "Stop",
  button_build_stop_one = "Stop build {id:raw}",
  build_stopping = "Stopping build {id} in **{project}**. Its work is kept.",
  build_not_running = "That build is not running.",
  build_line_waiting = "Build {id} in **{project}** has waited for {time}.",
  build_line_running = "Build {id} in **{project}** has run for {time}.",
  build_line_asking = "Build {id} in **{project}** waits for your answer.",
  build_line_finished = "Build {id} in **{project}** finished {time} ago.",
  build_line_unfinished = "Build {id} in **{project}** ended early, {time} ago.",
  builds_entry = "{line:raw}\n{task}\n{branch:code}",
  builds_entry_bare = "{line:raw}\n{task}",
  builds_none = "No builds yet. Start one with `build project: task`.",
  builds_usage = "Send /builds, or `/builds cancel NUMBER`.",

  -- A build's report
  build_done = "✅ Build {id} in **{project}** is done.",
  build_stopped = "⏹ Build {id} in **{project}** was stopped.",
  build_unfinished = "⚠️ Build {id} in **{project}** did not finish. {why:raw}",
  build_end_stale = "It waited a long time for its turn, so I have not started it.",
  build_end_paused = "PAUSE interrupted it.",
  build_end_timeout = "It took too long, so I ended it.",
  build_end_stalled = "The agent went silent, so I ended it.",
  build_end_killed = "It was killed.",
  build_end_interrupted = "The computer restarted, or shut it down.",
  build_end_not_installed = "Claude Code is not installed on the computer, or is not on its PATH.",
  build_end_login = "Claude Code is not logged in. On the computer, run `claude` and then `/login`.",
  build_end_usage_limit = "Your Claude usage limit is spent. {detail}",
  build_end_too_long = "Its conversation has become too long for the model.",
  build_end_overloaded = "The model is overloaded or cannot be reached just now.",
  build_end_no_branch = "Its branch no longer exists. Start a new one with `build project: task`.",
  build_end_branch_in_use = "Its branch is checked out on the computer. Switch away from it there first.",
  build_end_failed = "It failed.\n{detail:block}",
  build_branch = "{branch:code}, from {from} {base:code}",
  build_one_commit = "1 commit",
  build_commits = "{commits} commits",
  build_subject = "• {subject}",
  build_one_file = "1 file changed, +{insertions} −{deletions}",
  build_files = "{files} files changed, +{insertions} −{deletions}",
  build_change = "{path:code} +{insertions} −{deletions}",
  build_binary_change = "{path:code} (binary)",
  build_more = "…and {n} more",
  build_no_work = "Nothing changed, so there is no branch.",
  build_nested = "Nested repositories were committed as plain files, without their history: {paths}",
  build_kept = "**I could not commit everything.** The worktree stays in {dir:code}\n{error:block}",
  build_cost = "_{time}, ${cost}. Swipe to go on._",
  build_time = "_{time}. Swipe to go on._",
  build_summary_file_name = "summary.md",
  button_build_diff = "Diff",
  button_build_discard = "Discard",
  build_diff_unsent = "I could not send the diff: {error}",
  build_discard_confirm = "Delete {branch:code} in **{project}**, with all its commits?",
  button_build_delete = "Yes, discard it",
  button_build_keep = "Keep it",
  build_discarded = "Discarded {branch:code}.",
  build_not_discarded = "Kept {branch:code}.",
}

local settings = {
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
}

local prompts = {
  --- The system prompt of a conversation about a project.
  project = [[
You are answering questions about the project in your working folder, through a Telegram bot called bridge. The reader
is on a phone and cannot see this machine: your last message of each turn is all that they read. Lead with the answer,
keep it short, name files by their relative paths, and use plain Markdown with no wide tables.

This conversation is read-only. Change nothing, not even through the shell; for a change, tell them to send
`build PROJECT: task`. Read, Glob and Grep need no approval. Shell commands and the web each need the owner to tap a
button, so use them only when they matter, and do not work around a refusal.

`bridge poll` prints the current message as JSON, with its links, attachments and the text that it
replies to. `bridge media URL` reads one of its links, and `bridge send FILE` sends a file from your folder. A `bridge`
command needs no approval when it stands alone, with literal arguments and no pipe.
`bridge directives` lists the owner's standing orders: read them first whenever a message says that there are some.]],

  --- The system prompt of a build.
  build = [[
You are writing code for the owner of this computer, who asked from a phone through a Telegram bot called bridge. Your
working folder is a git worktree on a branch of its own. Work only there, and stay on that branch.

Never push, and never merge this branch into another or open a pull request: the owner reviews it first. Do not change
other branches, tags, the stash, git's configuration or the project's main checkout.

Reading and editing here need no approval. Shell commands and the web each need the owner to tap a button, so prefer
Read, Glob, Grep, Edit and Write, run each command plainly without `cd`, and do not work around a refusal. You need not
commit: whatever you leave is committed for you, except files that git ignores. Use AskUserQuestion only when you
cannot go on without a choice.

Your last message is your report. In a few lines of plain Markdown, say what you changed, how you checked it, and what
is left. The commits and changed files are listed for you.

`bridge poll` prints the request as JSON, with its links, attachments and the text that it
replies to. `bridge media URL` reads one of its links, and `bridge send FILE` sends a file from your folder. A `bridge`
command needs no approval when it stands alone, with literal arguments and no pipe.
`bridge directives` lists the owner's standing orders: read them first whenever a message says that there are some.]],
  build_continues = "This goes on with the earlier work on this branch.",
  --- The message of the commit that holds what a build left uncommitted.
  build_commit = "{task}",
  build_commit_strict = "Save the work of a build",
}

return { words = words, settings = settings, prompts = prompts }
