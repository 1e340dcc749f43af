---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---What bridge.on can handle. A handler gets the event's data and its place.
---
---- `press` (`bridge.PressData`): Someone tapped one of the bot's buttons. - `start` (`bridge.StartEvent`): The daemon has started. A reload is no start. - `run_finished` (`bridge.RunFinishedEvent`): An agent's run has ended, well or badly. - `failed` (`bridge.FailedEvent`): The handling of a message or an event ended in an error. - `script_error` (`bridge.ScriptErrorEvent`): The scripts do not load, or a callback failed. - `gap` (`bridge.GapEvent`): Polling works again after more than the 24 hours for which Telegram keeps messages. - `polling_trouble` (`bridge.Health`): Something else has been taking the bot's messages. - `file_refused` (`bridge.FileRefusedEvent`): Telegram refused a file for good. - `parcel` (`bridge.ParcelEvent`): An agent ran `bridge send`. - `download_failed` (`bridge.DownloadFailedEvent`): A conversation's run asked for a file that could not be had. - `due` (`bridge.Due`): A timer or a schedule has fallen due. The library calls its handler. - `helper_failing` (`bridge.HelperStatus`): A helper ended within seconds of starting. It is tried every five minutes, without further events. - `database_damaged` (`bridge.DatabaseDamagedEvent`): The database has turned out to be damaged, and the daemon stops in a few seconds.
---@class bridge.events
bridge.events = {}

---The daemon has started. A reload is no start.
---@class bridge.StartEvent
---@field version string # The version of the bridge.

---An agent's run has ended, well or badly.
---@class bridge.RunFinishedEvent
---@field chat integer # The chat's id.
---@field thread integer # The topic's id, or 0.
---@field event integer # The id of the message or event that started it.
---@field route string # The route that started it.
---@field lane string # The lane that it runs in.
---@field profile string # What the agent may do.
---@field background boolean # It lets conversations go first.
---@field queued number # When it was asked for.
---@field started? number # When it started. Absent while it waits.
---@field result bridge.Run # How it ended.

---How a run ended.
---@class bridge.Run
---@field text string # The answer, or what there was of it.
---@field code? string # Absent on success. Otherwise stopped, paused, interrupted, timeout, not_installed, login, usage_limit, too_long, overloaded, stalled, killed or failed.
---@field detail? string # The agent's own words about a failure.
---@field resets_at? number # When a spent usage limit resets.
---@field session? string # The agent's session id.
---@field model? string # The model that answered.
---@field usage bridge.Usage # The tokens and cost of this turn alone.
---@field seconds number # How long it ran.
---@field started boolean # It got as far as an agent.
---@field waited boolean # It had to wait for its lane, or for RESUME.
---@field reset boolean # The conversation could not be resumed, so this turn began a new one.

---What one turn cost.
---@class bridge.Usage
---@field input integer # Input tokens that were not cached.
---@field output integer # Output tokens.
---@field cache_read integer # Tokens read from the cache.
---@field cache_write integer # Tokens written to the cache.
---@field cost_usd number # The cost at list prices, in US dollars.

---The handling of a message or an event ended in an error.
---@class bridge.FailedEvent
---@field id integer # What inbox.retry takes to try again.
---@field name string # message, press, or the event's name.
---@field message_id? integer # Telegram's id for a message.
---@field owner boolean # It was the owner's doing, or the daemon's own.
---@field error? string # The error, with file and line. Absent when the bridge went down on each of three tries.

---The scripts do not load, or a callback failed.
---@class bridge.ScriptErrorEvent
---@field error string # The error, with file and line.
---@field loading boolean # The scripts do not load, so the last good ones stay in use.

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

---Telegram refused a file for good.
---@class bridge.FileRefusedEvent
---@field name string # The file's name.
---@field error string # Telegram's reason.

---An agent ran `bridge send`.
---@class bridge.ParcelEvent
---@field path? string # A copy of the file, which lasts as long as the run.
---@field caption? string # The agent's words about it.
---@field say? string # Words to speak, instead of a file.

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
---@field action string # The name of the bridge.action that a press runs.
---@field data? any # Plain data for the action. It never leaves this computer.
---@field owner? boolean # Only the owner's press counts.
---@field keep? boolean # A press leaves the message's buttons usable. Otherwise the first press uses them up.
