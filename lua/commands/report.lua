-- REPORT repeats the latest `bridge notify --report`.

local KEY = "report"

bridge.filter({
  name = "keep_report",
  on = "notified",
  ---@param notice bridge.filter.notified
  run = function(notice)
    if notice.report then
      local text = notice.options.plain and bridge.text.escape(notice.text) or notice.text
      bridge.store.set(KEY, { text = text, session = notice.session, time = bridge.time.now() })
    end
  end,
})

bridge.command({
  name = "report",
  run = function(msg)
    local report = bridge.store.get(KEY)
    if not report then
      return msg:reply(bridge.word("report_none"))
    end
    local values = { text = report.text, session = report.session, time = require("format").time(report.time) }
    msg:reply(bridge.word(report.session and "report_again_from" or "report_again", values))
  end,
})
