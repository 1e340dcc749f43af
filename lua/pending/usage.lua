local words = {
  -- /usage
  help_usage = "Show tokens and quota; as a reply, what that message used",
  usage_thousands = "{n}K",
  usage_millions = "{n}M",
  usage_billions = "{n}B",
  usage_report = "**Claude Code on this computer**\n"
    .. "7 days: {week:raw} tokens\nToday: {today:raw}\nLast 5 hours: {recent:raw}",
  usage_nothing = "Claude Code's transcripts on this computer show no use in the last 7 days.",
  usage_bridge = "**Through me:** {tokens:raw} ({routes:raw})",
  usage_route = "{name} {tokens:raw}",
  usage_cost = "{cost} at list prices",
  usage_window_five_hour = "5-hour quota",
  usage_window_seven_day = "Weekly quota",
  usage_quota_agent = "**{window:raw}: {percent}% used**, reported {age:raw} ago",
  usage_quota_calibration = "**{window:raw}: about {percent}% used**, scaled from your reading {age:raw} ago",
  usage_resets = "{line:raw}. Resets {time:raw}.",
  usage_no_quota = "The quota is not measured. To give me a reading, run `bridge usage calibrate PERCENT`.",
  usage_skipped = "Some transcripts could not be read in full, so this may be too low. `bridge usage` names them.",
  usage_problem = "Not counted: {error}",
  usage_message = "That used {tokens:raw} tokens.",
  usage_message_cost = "That used {tokens:raw} tokens, {cost} at list prices.",
  usage_message_free = "I started no agent for that, so it cost me no tokens.",
  usage_message_running = "That is not finished yet. Ask again when it is.",
  usage_message_unreported = "The agent reported no tokens for that.",
  usage_message_unknown = "I have no record of that message.",
  usage_share = "**About {percent}% of your weekly quota.**",
  usage_share_range = "**About {percent}% of your weekly quota** "
    .. "({low} to {high}%, depending on what each kind of token weighs).",
  usage_basis_agent = "Claude Code reported {percent}% used {age:raw} ago, when this computer had used "
    .. "{tokens:raw} tokens that week. Use elsewhere would make the share smaller.",
  usage_basis_calibration = "You read {percent}% used {age:raw} ago, when this computer had used "
    .. "{tokens:raw} tokens that week. Use elsewhere would make the share smaller.",
  usage_no_share = "I have no reading that tells its share of your weekly quota. "
    .. "To give me one, run `bridge usage calibrate PERCENT`.",

  -- The budget
  budget_percent = "The weekly quota is {used:raw}% used, and your budget is {limit:raw}%.",
  budget_tokens = "My runs have used {used:raw} tokens in {period}, and your budget is {limit:raw}.",
  budget_usd = "My runs have cost {used:raw} at list prices in {period}, and your budget is {limit:raw}.",
  budget_warning = "{over:raw} This run goes ahead, and I will ask before the next.",
  budget_question = "{over:raw} Start another run?",
  budget_waiting = "The budget is spent, so I have asked the owner.",
  budget_button_once = "Run it",
  budget_button_day = "Don't ask for a day",
  budget_button_no = "Not now",
  budget_refused = "Not started: the budget is spent.",

  -- /dashboard
  help_dashboard = "Open the dashboard, or switch it off or on",
  dashboard_both = "On your phone, with Tailscale on:\n{tailscale}\n\nOn the computer:\n{loopback}\n\n"
    .. "These hold the key, so keep them to yourself.",
  dashboard_tailscale = "On your phone, with Tailscale on:\n{tailscale}\n\nIt holds the key, so keep it to yourself.",
  dashboard_loopback = "On the computer:\n{loopback}\n\nFor your phone, install Tailscale on both and ask again.",
  dashboard_in_group = "The address holds the key, so ask in our private chat, or run `bridge dashboard`.",
  dashboard_off_switched = "The dashboard is off until the computer restarts. `/dashboard on` brings it back.",
  dashboard_off_setting = "The dashboard is off: the setting `dashboard` is false, or this is `bridge console`.",
  dashboard_error = "The dashboard cannot listen: {error}",
  dashboard_how = "Send /dashboard, `/dashboard off` or `/dashboard on`.",
}

local settings = {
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
  --- Serve the dashboard, on loopback and on Tailscale.
  dashboard = true,
}

return { words = words, settings = settings, prompts = {} }
