---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---What bridge.on can handle. A handler gets the event's data and its place.
---
---- `press` (`bridge.PressData`): Someone tapped one of the bot's buttons.
---- `start` (`bridge.StartEvent`): The daemon has started. A reload is no start.
---- `turn` (`bridge.TurnEvent`): A message's wait in agent.queue is over.
---- `request` (`bridge.RequestEvent`): A run or a build waits for agent.decide.
---- `outage` (`bridge.Outage`): A usage limit is spent or a login has expired, so its engine's runs wait for agent.continue.
---- `run_finished` (`bridge.RunFinishedEvent`): An agent's run has ended, well or badly.
---- `failed` (`bridge.FailedEvent`): The handling of a message or an event ended in an error.
---- `script_error` (`bridge.ScriptErrorEvent`): The scripts do not load, or a callback failed.
---- `settings_error` (`bridge.SettingsErrorEvent`): An edit of .env cannot be used, so the last good settings stay.
---- `gap` (`bridge.GapEvent`): Polling works again after more than the 24 hours for which Telegram keeps messages.
---- `polling_trouble` (`bridge.Health`): Something else has been taking the bot's messages.
---- `refused` (`bridge.RefusedEvent`): Telegram refused a file or an answer for good.
---- `chat_moved` (`bridge.ChatMovedEvent`): An allowed group has become a supergroup, whose new id is not allowed yet.
---- `session_notice` (`bridge.SessionNotice`): `bridge notify` has a message for the chat.
---- `session_question` (`bridge.SessionQuestion`): `bridge ask` has a question for the chat.
---- `session_question_ended` (`bridge.SessionQuestionEnded`): A session no longer waits on a question that was sent.
---- `session_joined` (`bridge.Session`): A session has become live beside one other.
---- `keyboard_reply` (`bridge.KeyboardReplyEvent`): Someone ran `bridge reply`, or the Stop hook caught a turn that took a message and did not reply.
---- `keyboard_overdue` (`bridge.KeyboardOverdueEvent`): A message that `bridge poll` took had no reply when the pause ended, or for too long.
---- `terminal_prompt` (`bridge.TerminalPromptEvent`): An agent in a terminal is about to ask for permission.
---- `terminal_turn` (`bridge.TerminalTurnEvent`): A turn has ended in a terminal while the owner is away.
---- `parcel` (`bridge.ParcelEvent`): An agent ran `bridge send`.
---- `directive_proposed` (`bridge.DirectiveProposedEvent`): An agent ran `bridge remember`.
---- `download_failed` (`bridge.DownloadFailedEvent`): A conversation's run asked for a file that could not be had.
---- `due` (`bridge.Due`): A timer or a schedule has fallen due. The library calls its handler.
---- `remind` (`bridge.RemindRequest`): Someone ran `bridge remind`, and waits for schedule.report.
---- `helper_failing` (`bridge.HelperStatus`): A helper ended within seconds of starting. It is tried every five minutes, without further events.
---- `build_progress` (`bridge.BuildProgressEvent`): A build has used a tool. It comes at most every 20 seconds.
---- `build_due` (`bridge.BuildDueEvent`): A build that has waited is about to start, unless agent.decide refuses it.
---- `build_finished` (`bridge.BuildFinishedEvent`): A build has ended, well or badly. It comes once for each.
---- `database_damaged` (`bridge.DatabaseDamagedEvent`): The database has turned out to be damaged, and the daemon stops in a few seconds.
---@class bridge.events
bridge.events = {}

---The daemon has started. A reload is no start.
---@class bridge.StartEvent
---@field version string # The version of the bridge.

---A message's wait in agent.queue is over.
---@class bridge.TurnEvent
---@field data any # What agent.queue was given.
---@field id integer # The id of the message or event that has waited.

---A run or a build waits for agent.decide.
---@class bridge.RequestEvent
---@field id string # What agent.decide takes.
---@field run bridge.RunInfo # The run that asks.
---@field dir? string # Its folder, unless that is the workspace.
---@field name? string # The name of the user that it is for, unless that is the owner.

---A run that is going or waiting.
---@class bridge.RunInfo
---@field chat integer # The chat's id.
---@field thread integer # The topic's id, or 0.
---@field from? integer # The user that it is for.
---@field event integer # The id of the message or event that started it.
---@field route string # The route that started it.
---@field lane string # The lane that it runs in.
---@field profile string # What the agent may do.
---@field build? integer # Its number, if it is a build.
---@field background boolean # It lets conversations go first.
---@field listens? boolean # It only follows the background work of an earlier turn.
---@field queued number # When it was asked for.
---@field started? number # When it started. Absent while it waits.
---@field asks? boolean # It waits for an answer.

---A usage limit is spent or a login has expired, so its engine's runs wait for agent.continue.
---@class bridge.Outage
---@field engine string # The engine's name. On another computer it starts with that one's, as in laptop/claude.
---@field code "usage_limit"|"login" # What is wrong.
---@field detail? string # The agent's own words.
---@field since number # When a run first met it.
---@field resets_at? number # When the limit resets, if that is known.
---@field continues? boolean # What waits goes on at the reset.
---@field instead? bridge.EngineChoice # The engine that takes its runs until the reset.

---Picks an engine.
---@class bridge.EngineChoice
---@field name? string # Such as claude or codex. By default the first that is installed.
---@field command? string[] # The program and arguments that speak ACP. A preset has its own.
---@field hosts? string[] # What it must reach, such as its model's API.
---@field variables? string[] # The names of the variables that it needs, such as its key's.
---@field files? string[] # The files in your home folder that it needs a copy of, such as its login.
---@field unconfined? boolean # Lets it run where it cannot be held to its profile.

---An agent's run has ended, well or badly.
---@class bridge.RunFinishedEvent
---@field chat integer # The chat's id.
---@field thread integer # The topic's id, or 0.
---@field from? integer # The user that it is for.
---@field event integer # The id of the message or event that started it.
---@field route string # The route that started it.
---@field lane string # The lane that it runs in.
---@field profile string # What the agent may do.
---@field build? integer # Its number, if it is a build.
---@field background boolean # It lets conversations go first.
---@field listens? boolean # It only follows the background work of an earlier turn.
---@field queued number # When it was asked for.
---@field started? number # When it started. Absent while it waits.
---@field asks? boolean # It waits for an answer.
---@field result bridge.Run # How it ended.

---How a run ended.
---@class bridge.Run
---@field text string # The answer, or what there was of it.
---@field code? string # Absent on success. Otherwise steered, stopped, paused, interrupted, timeout, too_many, refused, not_shared, no_snapshot, no_engine, unsafe, not_installed, login, usage_limit, too_long, rejected, overloaded, stalled, killed or failed.
---@field detail? string # The agent's own words about a failure.
---@field resets_at? number # When a spent usage limit resets.
---@field overage? boolean # The subscription's limit was spent, so it was paid for as extra usage.
---@field session? string # The agent's session id.
---@field engine? string # The name of the engine that it was for.
---@field switched? boolean # Its conversation had been another engine's, so it began afresh from the end of that.
---@field model? string # The model that answered.
---@field usage bridge.Usage # The tokens and cost of this turn alone.
---@field seconds number # How long it ran.
---@field started boolean # It got as far as an agent.
---@field waited boolean # It had to wait for its lane, or for RESUME.
---@field reset boolean # The conversation could not be resumed, so this turn began a new one.
---@field pending? boolean # Background work goes on, which a turn with listen must follow.
---@field context? integer # How full the model's context is, in percent.
---@field plan? "open"|"approved" # How the planning stands, if it was a turn of that.
---@field changes? bridge.Changes # What a turn with the profile work has changed, if anything.
---@field servers? bridge.AgentServer[] # The MCP servers, after a turn with servers.
---@field limits? bridge.AgentLimit[] # What the agent has reported of its quotas.

---What one turn cost.
---@class bridge.Usage
---@field input integer # Input tokens that were not cached.
---@field output integer # Output tokens.
---@field cache_read integer # Tokens read from the cache.
---@field cache_write integer # Tokens written to the cache.
---@field cost_usd number # The cost at list prices, in US dollars.
---@field estimated? boolean # The run was cut off or its model has no price, so its cost is an estimate.

---What one turn has changed.
---@class bridge.Changes
---@field id string # What work.changes and work.undo take.
---@field began number # When the turn began.
---@field range bridge.DiffRange # Its two snapshots, for bridge.diff.
---@field listing bridge.DiffListing # The totals, and the first ten files.
---@field beyond bridge.Paths # What has changed too, and is in no snapshot: files that are ignored, secret or too large.
---@field commits? boolean # The repository's commit or branch has changed, which stays so.
---@field outside? boolean # The owner let it run a command outside the sandbox, or edit a file elsewhere.
---@field error? string # Why the changes are unknown, and cannot be undone.

---Two trees in one repository.
---@class bridge.DiffRange
---@field dir string # A git folder, or the top of a checkout.
---@field from string # The commit or tree before the change.
---@field to string # The commit or tree after it.

---The totals of a change, with some of its files.
---@class bridge.DiffListing
---@field total integer # The number of files changed.
---@field insertions integer # The number of lines added.
---@field deletions integer # The number of lines removed.
---@field files bridge.DiffFile[] # The files that were asked for.

---One changed file.
---@class bridge.DiffFile
---@field path string # The file's path.
---@field old_path? string # Its earlier path, if it was renamed.
---@field insertions integer # The number of lines added.
---@field deletions integer # The number of lines removed.
---@field binary boolean # The file has no lines to count.
---@field number integer # Its place among the changed files, from 1.
---@field secret boolean # It is a secret file, or was one before a rename, so its lines are never given.

---Some files, by their paths in a project's folder.
---@class bridge.Paths
---@field count integer # How many there are.
---@field names? string[] # The first ten. A folder's ends with a slash.

---The state of an MCP server.
---@class bridge.AgentServer
---@field name string # Its name, or that of a file which cannot be read.
---@field state "ready"|"starting"|"login"|"failed"|"off" # How it is. With login it needs one, and off means that it was not allowed to start.
---@field detail? string # Why it failed.

---A reading of one quota.
---@class bridge.AgentLimit
---@field window string # The quota, such as five_hour or seven_day.
---@field utilization number # How much of it is spent, from 0 to 1.
---@field resets_at? number # When it starts afresh.

---The handling of a message or an event ended in an error.
---@class bridge.FailedEvent
---@field id integer # What inbox.retry takes to try again.
---@field name string # message, press, or the event's name.
---@field message_id? integer # Telegram's id for a message.
---@field about? string # An event's text, a build's task, or the name of a schedule or of a timer's handler.
---@field owner boolean # It was the owner's doing, or the daemon's own.
---@field stopped? boolean # A stop or a PAUSE ended the handler.
---@field error? string # The error, with file and line. Absent when the bridge went down on each of three tries.

---The scripts do not load, or a callback failed.
---@class bridge.ScriptErrorEvent
---@field error string # The error, with file and line.
---@field loading boolean # The scripts do not load, so the last good ones stay in use.

---An edit of .env cannot be used, so the last good settings stay.
---@class bridge.SettingsErrorEvent
---@field error string # What is wrong. It quotes no value.

---Polling works again after more than the 24 hours for which Telegram keeps messages.
---@class bridge.GapEvent
---@field from number # When polling last worked.
---@field before number # What was sent before this may be gone.

---Something else has been taking the bot's messages.
---@class bridge.Health
---@field state "starting"|"ok"|"conflict"|"webhook"|"unauthorized"|"stalled"|"unreachable"|"not_stored" # How the latest poll went.
---@field since number # When that state began.
---@field last_ok? number # When a poll last succeeded.
---@field error? string # The latest poll's error.

---Telegram refused a file or an answer for good.
---@class bridge.RefusedEvent
---@field id integer # What chat.send returned for it.
---@field name? string # A file's name.
---@field error string # Telegram's reason.

---An allowed group has become a supergroup, whose new id is not allowed yet.
---@class bridge.ChatMovedEvent
---@field from integer # The group's old id.
---@field to integer # Its new id.
---@field home boolean # It is the owner's chat.

---`bridge notify` has a message for the chat.
---@class bridge.SessionNotice
---@field text string # The text, which may be empty beside a file.
---@field markdown? boolean # The text is Markdown. Otherwise it is to be shown as it is.
---@field file? string # The path of a file to send.
---@field report? boolean # It is also to be kept as the latest report.
---@field voice? boolean # It is also to be spoken.
---@field test? boolean # It is the note of bridge test, for the scripts to word.
---@field session? string # The session's name. Absent when one of the bridge's own runs sent it.
---@field untagged? boolean # The session wants its messages sent without its name.
---@field computer? string # The other computer that it is from, if no session sent it.

---`bridge ask` has a question for the chat.
---@class bridge.SessionQuestion
---@field text string # The question.
---@field markdown? boolean # The text is Markdown. Otherwise it is to be shown as it is.
---@field choices? string[] # The labels of its buttons.
---@field exact? string # The only text that answers it, when the owner types it.
---@field test? boolean # It is the question of bridge test, for the scripts to word.
---@field id string # The question's id.
---@field session string # The session's name.
---@field untagged? boolean # The session wants its messages sent without its name.
---@field time number # When it was asked.
---@field deadline number # When it expires.
---@field sent? integer # The id of its message, once sessions.posed has it.

---A session no longer waits on a question that was sent.
---@class bridge.SessionQuestionEnded
---@field text string # The question.
---@field markdown? boolean # The text is Markdown. Otherwise it is to be shown as it is.
---@field choices? string[] # The labels of its buttons.
---@field exact? string # The only text that answers it, when the owner types it.
---@field test? boolean # It is the question of bridge test, for the scripts to word.
---@field id string # The question's id.
---@field session string # The session's name.
---@field untagged? boolean # The session wants its messages sent without its name.
---@field time number # When it was asked.
---@field deadline number # When it expires.
---@field sent? integer # The id of its message, once sessions.posed has it.
---@field why "expired"|"withdrawn"|"unread" # withdrawn means that its command was ended, and unread that this was just as the answer came.

---A session has become live beside one other.
---@class bridge.Session
---@field name string # Its name, which no other session has in any case of letters.
---@field dir? string # The folder that it is named after.
---@field computer? string # The other computer that it is on.
---@field state "listening"|"busy"|"asking"|"holding"|"away" # busy is between two listens, asking waits only for answers, and holding is the keyboard while it owes a reply.
---@field untagged? boolean # It wants its messages sent without its name.
---@field recent boolean # It is live, or was seen in the last 24 hours and has not been stopped since.
---@field since? number # When its present series of listens began.
---@field seen number # When one of its commands last began or ended.
---@field kept integer # How many messages wait for it to listen.
---@field notice? integer # The id of the event of its latest notice.
---@field questions bridge.SessionQuestion[] # Its open questions, oldest first.

---Someone ran `bridge reply`, or the Stop hook caught a turn that took a message and did not reply.
---@class bridge.KeyboardReplyEvent
---@field text string # The answer, as Markdown.
---@field message_id? integer # Telegram's id for the latest message that it answers, if any.
---@field fallback? bridge.KeyboardReplyEventFallback # Set when the text is not a reply, but the last words of a turn that sent none.

---A table used by `bridge.KeyboardReplyEvent`.
---@class bridge.KeyboardReplyEventFallback
---@field session? string # The name under which it listened, unless it polled.
---@field failed? boolean # The turn ended in an error, which the text describes.

---A message that `bridge poll` took had no reply when the pause ended, or for too long.
---@class bridge.KeyboardOverdueEvent
---@field id integer # What inbox.retry takes to handle it again.
---@field message_id integer # Telegram's id for the message.
---@field owner boolean # The owner sent it.
---@field route string # The route that it was waiting in.

---An agent in a terminal is about to ask for permission.
---@class bridge.TerminalPromptEvent
---@field id string # What agent.decide takes.
---@field dir string # The session's working folder.

---A turn has ended in a terminal while the owner is away.
---@class bridge.TerminalTurnEvent
---@field text string # Its last text, or the error.
---@field failed? boolean # It ended in an error.
---@field seconds number # How long it ran.
---@field background? boolean # It reports on background work, all of which has now ended.
---@field terminal bridge.Terminal # Where it ended. Its state may still be busy.

---An agent's session that someone has open on the computer.
---@class bridge.Terminal
---@field id string # The agent's session id.
---@field name string # The name that it was given, or else its folder's. A suffix tells it from others of that name.
---@field dir string # Its folder.
---@field state "idle"|"busy"|"waiting" # waiting means that it shows a prompt, such as for permission.
---@field since number # When it came into that state.
---@field started number # When it was opened.
---@field prompted? number # When a person last typed a prompt there.
---@field aliases? string[] # All the names that may mean it, in lower case.

---An agent ran `bridge send`.
---@class bridge.ParcelEvent
---@field path? string # A copy of the file, which lasts as long as the run.
---@field caption? string # The agent's words about it.
---@field say? string # Words to speak, instead of a file.

---An agent ran `bridge remember`.
---@class bridge.DirectiveProposedEvent
---@field text string # The agent's words, which are no order until the owner has confirmed them.

---A conversation's run asked for a file that could not be had.
---@class bridge.DownloadFailedEvent
---@field file bridge.Attachment # The file.
---@field code string # too_big or failed.
---@field error string # The cause.

---A file in a message.
---@class bridge.Attachment
---@field kind "photo"|"document"|"video"|"audio"|"voice" # How it was sent.
---@field file_id string # Telegram's id for the file.
---@field name? string # The sender's name for it. Never use it as a path.
---@field mime? string # The type that the sender claims.
---@field size? integer # Its size in bytes.
---@field duration? integer # Its length in seconds.
---@field path? string # Where it is on this computer, once downloaded.
---@field error? string # Why it could not be downloaded.

---A timer or a schedule has fallen due. The library calls its handler.
---@class bridge.Due
---@field name string # The name of the schedule, or of the timer's handler.
---@field cron? boolean # It is a schedule, not a timer.
---@field id? string # The timer's id.
---@field at number # When it was due. Of several missed times, the first.
---@field late boolean # The bridge was not running then, or more than a minute has passed.
---@field data? any # The timer's data.

---Someone ran `bridge remind`, and waits for schedule.report.
---@class bridge.RemindRequest
---@field id string # What schedule.report takes, and the id for a new reminder.
---@field args string[] # The time and the text of a reminder to set. Without any, it lists or cancels.
---@field cancel? string # The id of a reminder to cancel.
---@field run? boolean # The text is a prompt to run at a time that repeats, which the owner must confirm.
---@field offset? integer # How many reminders a list passes over.
---@field from_run? boolean # An agent asks, and may reach only this event's chat.

---A helper ended within seconds of starting. It is tried every five minutes, without further events.
---@class bridge.HelperStatus
---@field name string # The helper's name.
---@field state string # starting, running, waiting or off.
---@field pid? integer # The process id, while running.
---@field since integer # When this state began, in Unix seconds.
---@field retry_at? integer # When a waiting helper is tried again, in Unix seconds.
---@field restarts integer # How often it has been started again.
---@field error? string # Why it last ended or could not start.
---@field log string # The file that holds its output.

---A build has used a tool. It comes at most every 20 seconds.
---@class bridge.BuildProgressEvent
---@field chat integer # The chat's id.
---@field thread integer # The topic's id, or 0.
---@field supplied? bridge.Supplied # What it has of the checkout's untracked files.
---@field setup? bridge.BuildStep # How the setup went, if it was due.
---@field check? bridge.BuildStep # How the check went. Absent if none is set.
---@field commands? string[] # The last 100 simple commands that agents on its branch gave, each as it would run from the project's top.
---@field any_shell? boolean # The owner has allowed any command, which holds for follow-ups too.
---@field id integer # Its number.
---@field event integer # The id of the message or event that asked for it.
---@field project string # The project's name.
---@field task string # What it was asked to do.
---@field after? integer # The build whose branch it continues.
---@field state "waiting"|"running"|"finished" # How far it is.
---@field worktree bridge.Worktree # Its branch and folder.
---@field queued number # When it was asked for.
---@field started? number # When it started.
---@field finished? number # When it ended.
---@field doing? bridge.AgentEvent # Its latest tool call, with its to-do list, while it runs.
---@field asking? integer # The number of the request that it waits on.
---@field run? bridge.Run # How the agent ended. Further codes are stale, for a build that waited too long, replaced, and those of bridge.worktree.
---@field work? bridge.Work # What is on the branch. Absent if it never started.
---@field fate? "merged"|"pushed"|"discarded" # What the owner has since done with its branch.
---@field unchanged? boolean # It is a follow-up that succeeded, and left the work and its check as they were.

---What a worktree has of the checkout's untracked files.
---@class bridge.Supplied
---@field secrets? string[] # The secret files that were named, which its commands may read.
---@field withheld? string[] # The first 200 of the checkout's ignored secret files that nothing names, the nearest first.
---@field problem? string # Why something could not be copied.

---How a project's setup or check went.
---@class bridge.BuildStep
---@field command string # The shell line.
---@field result "passed"|"failed"|"not_run" # What its exit status says. A check is not_run unless it ran on exactly the files that the branch now has.
---@field exit? integer # Its exit status.
---@field timed_out? boolean # It failed by taking too long.
---@field refused? boolean # There is no sandbox, and the owner did not allow it.
---@field output? string # The end of what a failure printed, or why it could not be run. It is data, not a prompt.
---@field returns? integer # How often a failure went back to the agent.
---@field tree? string # For a check, the git tree that the result is about.

---A branch and its folder, as plain data.
---@class bridge.Worktree
---@field repo string # The project's checkout.
---@field git_dir string # The repository's shared git folder.
---@field dir string # The folder to work in.
---@field branch string # The branch, which starts with bridge/, or with bridge- where a branch is called bridge.
---@field base string # The commit that the branch started from.
---@field from string # The branch that it began from, without any remote's name. Empty if the checkout was on none.
---@field start? string # That branch, with its remote's name if it is a remote's. Absent if none was asked for.

---A sign of progress in a run.
---@class bridge.AgentEvent
---@field kind string # One of text, tool, tool_done, todo, retry and compact.
---@field text? string # The current block of text so far.
---@field tool? string # The name of the tool being called.
---@field action? string # What that tool does, as in a request.
---@field detail? string # The tool's command, path or URL, or the cause of a retry.
---@field todo? bridge.AgentTodo[] # The agent's whole to-do list.

---One entry of an agent's to-do list.
---@class bridge.AgentTodo
---@field text string # What is to be done.
---@field state "open"|"doing"|"done" # How far it is.

---What is on a branch since its branch point.
---@class bridge.Work
---@field commit? string # The branch's tip.
---@field since? string # The branch point, or the last commit that it has since come to share with the branch that it began from.
---@field commits integer # The number of commits.
---@field subjects? string[] # The subjects of the last 200 commits, oldest first.
---@field files integer # The number of files changed.
---@field insertions integer # The number of lines added.
---@field deletions integer # The number of lines removed.
---@field changes? bridge.Change[] # The first 200 changed files.
---@field removed boolean # The branch had no work and is gone.
---@field nested? string[] # Nested repositories whose files were committed without their history.
---@field ignored? bridge.Ignored[] # The first 200 names of what git ignores. It is kept for 14 days, and comes back when the branch is next checked out.
---@field ignored_dir? string # The folder in which that is kept.
---@field stashes? string[] # The commits of the stashes that it left in the repository.
---@field branches? string[] # Other branches on which it left commits.
---@field kept? string # The worktree's folder, if it had to stay.
---@field code? string # Why it stayed: filter_required, submodule_work, branch_in_use, no_repository or git_failed.
---@field problem? string # The cause in full.

---One line of a diffstat.
---@class bridge.Change
---@field path string # The file's path.
---@field old_path? string # Its earlier path, if it was renamed.
---@field insertions integer # The number of lines added.
---@field deletions integer # The number of lines removed.
---@field binary boolean # The file has no lines to count.

---A file that git ignores, or a folder with many.
---@class bridge.Ignored
---@field path string # Its path. A folder's ends in a slash.
---@field files integer # How many files it stands for.

---A build that has waited is about to start, unless agent.decide refuses it.
---@class bridge.BuildDueEvent
---@field id string # What agent.decide takes. A decision with a message refuses the build.
---@field build bridge.Build # The build.

---One task for an agent on one branch.
---@class bridge.Build
---@field chat integer # The chat's id.
---@field thread integer # The topic's id, or 0.
---@field supplied? bridge.Supplied # What it has of the checkout's untracked files.
---@field setup? bridge.BuildStep # How the setup went, if it was due.
---@field check? bridge.BuildStep # How the check went. Absent if none is set.
---@field commands? string[] # The last 100 simple commands that agents on its branch gave, each as it would run from the project's top.
---@field any_shell? boolean # The owner has allowed any command, which holds for follow-ups too.
---@field id integer # Its number.
---@field event integer # The id of the message or event that asked for it.
---@field project string # The project's name.
---@field task string # What it was asked to do.
---@field after? integer # The build whose branch it continues.
---@field state "waiting"|"running"|"finished" # How far it is.
---@field worktree bridge.Worktree # Its branch and folder.
---@field queued number # When it was asked for.
---@field started? number # When it started.
---@field finished? number # When it ended.
---@field doing? bridge.AgentEvent # Its latest tool call, with its to-do list, while it runs.
---@field asking? integer # The number of the request that it waits on.
---@field run? bridge.Run # How the agent ended. Further codes are stale, for a build that waited too long, replaced, and those of bridge.worktree.
---@field work? bridge.Work # What is on the branch. Absent if it never started.
---@field fate? "merged"|"pushed"|"discarded" # What the owner has since done with its branch.
---@field unchanged? boolean # It is a follow-up that succeeded, and left the work and its check as they were.

---A build has ended, well or badly. It comes once for each.
---@class bridge.BuildFinishedEvent
---@field chat integer # The chat's id.
---@field thread integer # The topic's id, or 0.
---@field supplied? bridge.Supplied # What it has of the checkout's untracked files.
---@field setup? bridge.BuildStep # How the setup went, if it was due.
---@field check? bridge.BuildStep # How the check went. Absent if none is set.
---@field commands? string[] # The last 100 simple commands that agents on its branch gave, each as it would run from the project's top.
---@field any_shell? boolean # The owner has allowed any command, which holds for follow-ups too.
---@field id integer # Its number.
---@field event integer # The id of the message or event that asked for it.
---@field project string # The project's name.
---@field task string # What it was asked to do.
---@field after? integer # The build whose branch it continues.
---@field state "waiting"|"running"|"finished" # How far it is.
---@field worktree bridge.Worktree # Its branch and folder.
---@field queued number # When it was asked for.
---@field started? number # When it started.
---@field finished? number # When it ended.
---@field doing? bridge.AgentEvent # Its latest tool call, with its to-do list, while it runs.
---@field asking? integer # The number of the request that it waits on.
---@field run? bridge.Run # How the agent ended. Further codes are stale, for a build that waited too long, replaced, and those of bridge.worktree.
---@field work? bridge.Work # What is on the branch. Absent if it never started.
---@field fate? "merged"|"pushed"|"discarded" # What the owner has since done with its branch.
---@field unchanged? boolean # It is a follow-up that succeeded, and left the work and its check as they were.

---The database has turned out to be damaged, and the daemon stops in a few seconds.
---@class bridge.DatabaseDamagedEvent
---@field error string # Which file it is, and what to do.

---A chat, or a topic in one.
---@class bridge.Place
---@field chat integer # The chat's id.
---@field thread integer # The topic's id, or 0.

---One of the bot's own messages.
---@class bridge.Sent
---@field id integer # What chat.send returned for it.
---@field event integer # The id of the message or event that caused it.
---@field time number # When it was written.
---@field origin? any # The origin that it was sent with.

---A button under a message.
---@class bridge.Button
---@field text string # The label, as plain text.
---@field action? string # The name of the bridge.action that a press runs.
---@field copy? string # Instead of an action, up to 256 characters that a press copies.
---@field style? "success"|"danger"|"primary" # Its colour: green, red or blue.
---@field data? any # Plain data for the action. It never leaves this computer.
---@field owner? boolean # Only the owner's press counts.
---@field keep? boolean # A press leaves the message's buttons usable. Otherwise the first press uses them up.
