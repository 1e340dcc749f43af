-- The report of a build, and its buttons.

local amounts = require("features.status.amounts")
local build = require("features.builds.build")
local conversation = require("conversation")
local diff = require("features.builds.diff")
local engines = require("features.agent.engines")
local findings = require("features.builds.findings")
local format = require("format")
local held = require("features.computers.held")
local opinion = require("features.builds.opinion")
local projects = require("features.projects.projects")
local review = require("features.builds.review")

local report = {}

local LISTED = 8
local SUMMARY_SHOWN = 2500

---@param lines string[]
---@param list any[]
---@param total integer
---@param word fun(item: any): string
local function add_list(lines, list, total, word)
  for i = 1, math.min(#list, LISTED) do
    lines[#lines + 1] = word(list[i])
  end
  if total > LISTED then
    lines[#lines + 1] = bridge.word("build_more", { n = total - LISTED })
  end
end

--- Tells whether a build has anything to go on from, or to discard.
---@param b bridge.Build
---@return boolean
local function holds_work(b)
  return b.work ~= nil and (b.work.commits > 0 or b.work.ignored ~= nil)
end

--- Adds the work that is not on the branch.
---@param lines string[]
---@param work bridge.Work
local function add_uncommitted(lines, work)
  if work.ignored then
    lines[#lines + 1] = "\n" .. bridge.word("build_ignored", { dir = work.ignored_dir })
    add_list(lines, work.ignored, #work.ignored, function(ignored)
      local values = { path = bridge.text.truncate(ignored.path, 120), files = ignored.files }
      return bridge.word(ignored.files > 1 and "build_ignored_folder" or "build_ignored_file", values)
    end)
  end
  if work.stashes then
    lines[#lines + 1] = "\n" .. bridge.word("build_stashes")
    add_list(lines, work.stashes, #work.stashes, function(commit)
      return bridge.word("build_stash", { commit = commit:sub(1, 12) })
    end)
  end
  if work.branches then
    local names = bridge.text.truncate(table.concat(work.branches, ", "), 300)
    lines[#lines + 1] = "\n" .. bridge.word("build_other_branches", { names = names })
  end
end

---@param b bridge.Build
---@param work bridge.Work
---@return string
local function describe_work(b, work)
  local lines = {}
  if work.commits > 0 then
    local from = b.worktree.start or b.worktree.from
    lines[1] = build.word("build_branch", b, { from = from, base = b.worktree.base:sub(1, 7) })
    lines[2] = bridge.word(work.commits == 1 and "build_one_commit" or "build_commits", work)
    add_list(lines, work.subjects or {}, work.commits, function(subject)
      return bridge.word("build_subject", { subject = bridge.text.truncate(subject, 80) })
    end)
    lines[#lines + 1] = "\n" .. bridge.word(work.files == 1 and "build_one_file" or "build_files", work)
    add_list(lines, work.changes or {}, work.files, function(change)
      return bridge.word(change.binary and "build_binary_change" or "build_change", change)
    end)
  end
  add_uncommitted(lines, work)
  if #lines == 0 and work.removed and b.run.started then
    lines[1] = bridge.word("build_no_work")
  end
  if work.nested then
    local paths = bridge.text.truncate(table.concat(work.nested, ", "), 300)
    lines[#lines + 1] = "\n" .. bridge.word("build_nested", { paths = paths })
  end
  if work.problem and (work.kept or work.problem ~= b.run.detail) then -- else the heading has said it
    local values = { dir = work.kept, error = bridge.text.truncate(work.problem, 600) }
    lines[#lines + 1] = "\n" .. bridge.word(work.kept and "build_kept" or "build_refused", values)
  end
  return bridge.text.trim(table.concat(lines, "\n"))
end

---@param b bridge.Build
---@param run bridge.Run
---@return string
local function heading(b, run)
  if not run.code then
    local result = findings.result(b)
    local mark = bridge.word(result == "passed" and "build_mark_checked" or "build_mark_unchecked")
    return build.word(result == "failed" and "build_failed_check" or "build_done", b, { mark = mark })
  end
  local word = "build_end_" .. run.code
  local why = engines.word(bridge.words[word] and word or "build_end_failed", run.engine, {
    dir = b.worktree.repo,
    detail = bridge.text.tail(run.detail or "", 1000),
    time = run.resets_at and format.time(run.resets_at),
  })
  return build.word(run.code == "stopped" and "build_stopped" or "build_unfinished", b, { why = why })
end

--- Makes one of the owner's buttons for a branch.
---@param action string
---@param data bridge.BuildBranch
---@param keep? boolean
---@return bridge.Button
local function button(action, data, keep)
  local style = (action == "build_discard" or action == "build_delete") and "danger" or nil
  local text = bridge.word("button_" .. action)
  return { text = text, action = action, data = data, owner = true, keep = keep, style = style }
end

---@param b bridge.Build
---@param run bridge.Run
---@return bridge.Button[][]
local function buttons(b, run)
  local rows, worked = {}, holds_work(b)
  if worked then
    local data = { worktree = b.worktree, project = b.project, commit = b.work.commit, since = b.work.since }
    rows[1] = { b.work.commits > 0 and button("build_diff", data, true) or nil }
    table.insert(rows[1], button("build_discard", data, true))
    rows[2] = b.work.commits > 0 and review.ways(review.of(b)) or nil
    rows[#rows + 1] = opinion.buttons(b)
  end
  for _, row in ipairs(findings.buttons(b)) do
    rows[#rows + 1] = row
  end
  if run.code and run.code ~= "stopped" and run.code ~= "no_branch" then
    local use = {
      act = "build",
      words = b.task,
      after = (worked or b.after) and b.id or nil,
      from = not (worked or b.after) and b.worktree.start or nil,
      project = { name = b.project, path = b.worktree.repo },
    }
    local label = bridge.word(run.code == "stale" and "button_build" or "button_retry", b)
    rows[#rows + 1] = { projects.button({ id = b.event, owner = true }, label, use) }
  end
  return rows
end

--- Before the report of a build is sent. A result drops it.
---@alias bridge.filter.build_report bridge.Build

--- Tells how a build ended. The agent's words come last, so that they cannot hide or mimic the facts.
---@param b bridge.Build
function report.send(b)
  local run, text = b.run --[[@as bridge.Run]], bridge.text
  local announced = bridge.store.get("build:" .. b.id)
  local superseded = run.code == "steered"
    or run.code == "replaced" and (not b.work or b.work.removed and not holds_work(b))
  if announced and (superseded or b.unchanged) then
    bridge.chat.delete(announced)
  elseif announced then
    bridge.chat.edit({ id = announced, text = b.work and build.word("build_started", b) or nil })
  end
  bridge.store.set("build:" .. b.id, nil)
  local summary = text.trim(run.text)
  if superseded or bridge.apply("build_report", b) then
    return
  elseif b.unchanged then -- a question gets only its answer, and the earlier report's buttons still hold
    return conversation.deliver(summary ~= "" and summary or bridge.word("empty_answer"), { origin = build.origin(b) })
  end
  run.code = run.code == "replaced" and "stopped" or run.code
  local parts = { text.trim(heading(b, run) .. "\n" .. findings.describe(b)) }
  local work = b.work and describe_work(b, b.work) or ""
  parts[#parts + 1] = work ~= "" and work or nil
  if run.started then
    local values = { time = format.duration(run.seconds), cost = amounts.cost(run.usage) }
    parts[#parts + 1] = bridge.word(run.usage.cost_usd > 0 and "build_cost" or "build_time", values)
  end
  parts[#parts + 1] = summary ~= "" and text.tail(summary, SUMMARY_SHOWN) or nil
  local whole = table.concat(parts, "\n\n")
  if findings.result(b) == "failed" then -- not even in the agent's words
    whole = text.replace(whole, bridge.word("build_mark_checked"), "")
  end
  local origin = build.origin(b)
  origin.asked = format.asks(summary)
  bridge.send({ text = whole, rich = bridge.settings.rich, buttons = buttons(b, run), origin = origin })
  if text.len(summary) > SUMMARY_SHOWN then
    local file = { name = bridge.word("build_summary_file_name"), content = summary }
    bridge.send({ file = file, origin = origin, silent = true })
  end
end

---@alias bridge.BuildBranch { worktree: bridge.Worktree, project: string, commit: string?, since: string? }

--- Shows the commit that a button is about, or else the branch as it is now.
---@param press bridge.Press|bridge.Message
---@param data bridge.BuildBranch
---@param origin? table For a message, the build's.
function report.diff(press, data, origin)
  local work, problem, code = bridge.worktree.work(data.worktree)
  if held.hold(code, data.worktree.repo) then
    return
  elseif not work then
    return press:reply(build.refusal(code, problem, data.project, data.worktree.repo))
  end
  local shown, base = data.commit and data or work, data.worktree.base
  local range = { dir = data.worktree.git_dir, from = shown.since or base, to = shown.commit or base }
  diff.show({ range = range, title = data.worktree.branch, origin = origin or press.message.origin })
end

--- Answers /diff for a finished build.
---@param msg bridge.Message
---@param origin table The build's.
function report.diff_command(msg, origin)
  local latest
  for _, b in ipairs(assert(bridge.build.list(100))) do
    latest = b.worktree.branch == origin.branch and b or latest
  end
  if not latest or latest.state ~= "finished" then
    return msg:reply(bridge.word(latest and "land_refused_building" or "build_gone", origin))
  end
  local work = latest.work or {}
  local data = { worktree = latest.worktree, project = latest.project, commit = work.commit, since = work.since }
  report.diff(msg, data, build.origin(latest))
end

--- Asks whether a branch is really to go.
---@param press bridge.Press
---@param data bridge.BuildBranch
function report.confirm_discard(press, data)
  press:reply({
    text = bridge.word("build_discard_confirm", { branch = data.worktree.branch, project = data.project }),
    buttons = { { button("build_delete", data), button("build_keep", data) } },
  })
end

---@param press bridge.Press
---@param data bridge.BuildBranch
function report.delete(press, data)
  local ok, problem, code = bridge.worktree.discard(data.worktree)
  if held.hold(code, data.worktree.repo) then
    return
  end
  local text = ok and bridge.word("build_discarded", data.worktree)
    or build.refusal(code, problem, data.project, data.worktree.repo)
  bridge.chat.edit({ id = press.message.id, text = text })
end

---@param press bridge.Press
---@param data bridge.BuildBranch
function report.keep(press, data)
  bridge.chat.edit({ id = press.message.id, text = bridge.word("build_not_discarded", data.worktree) })
end

return report
