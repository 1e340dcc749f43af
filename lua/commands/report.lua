-- REPORT repeats the latest `bridge notify --report`.

local format = require("format")
local messages = require("features.sessions.messages")

local KEY = "report"
--- This many characters fit in a stored value, however they are encoded.
local KEPT = 150000

bridge.filter({
  name = "keep_report",
  on = "notified",
  ---@param notice bridge.filter.notified
  run = function(notice)
    if notice.report then
      bridge.store.set(KEY, {
        text = bridge.text.truncate(notice.text, KEPT), plain = notice.options.plain, session = notice.session,
        time = bridge.time.now(),
      })
    end
  end,
})

bridge.command({
  name = "report",
  share = "sessions",
  run = function(msg)
    local report = bridge.store.get(KEY)
    if not report then
      return msg:reply(bridge.word("report_none"))
    end
    local text, file = messages.shorten(report.text)
    msg:reply({
      text = bridge.word(report.session and "report_again_from" or "report_again", {
        text = report.plain and bridge.text.escape(text) or text, session = report.session,
        time = format.time(report.time),
      }),
      file = file,
      origin = report.session and messages.origin(report.session),
    })
  end,
})
