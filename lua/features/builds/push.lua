-- Pushes a build's branch, opens its pull request, and tells how the checks there end.

local review = require("features.builds.review")
local tables = require("stdlib.tables")

local push = {}

--- In seconds: how long a pull request's checks may take to appear, and how long to end.
local APPEAR_WITHIN, END_WITHIN = 600, 24 * 3600

--- The data of the timer that looks at a pull request.
---@class bridge.PullWatch
---@field review bridge.Review
---@field url string
---@field began number

--- Where a branch's pull request is stored, with the last commit that was pushed to it.
---@param r bridge.Review
---@return string
local function key(r)
  return "pull_request:" .. r.worktree.branch
end

--- Sets the next look: after a minute at first, and at last every ten.
---@param watch bridge.PullWatch
local function look_later(watch)
  local after = math.min(math.max(math.floor((bridge.time.now() - watch.began) / 5), 60), 600)
  local id = "pull_checks:" .. watch.review.commit
  assert(bridge.schedule.timer({ handler = "pull_checks", id = id, after = after, data = watch }))
end

--- Begins to watch a commit's checks, unless an earlier press has.
---@param r bridge.Review
---@param url string? By default the branch's known pull request, if it has one.
local function begin_watch(r, url)
  local known = bridge.store.get(key(r)) or {}
  url = url or known.url
  if url and (known.url ~= url or known.commit ~= r.commit) then
    look_later({ review = r, url = url, began = bridge.time.now() })
    bridge.store.set(key(r), { url = url, commit = r.commit })
  end
end

--- Says what a push would do, with a pull request or without.
---@param r bridge.Review
---@param pull_request? boolean
function push.plan(r, pull_request)
  local plan, problem, code = bridge.land.plan_push(review.branch(r), pull_request)
  if not plan then
    return review.refuse(r, problem, code)
  end
  r = review.latest(r)
  local lines = {
    review.word("land_confirm_push", r, plan),
    review.word(plan.commits == 1 and "land_brings_one" or "land_brings", r, plan) .. " " .. bridge.word("land_only"),
  }
  if plan.github then
    lines[3] = "\n" .. bridge.word("land_confirm_pull", tables.merge({ title = r.title, body = r.body }, plan.github))
  end
  review.confirm(r, plan.github and "pull_request" or "push", plan, lines)
end

--- Carries out a plan that the owner has confirmed.
---@param _ bridge.Press
---@param data { review: bridge.Review, plan: bridge.PushPlan }
function push.run(_, data)
  local r, plan = data.review, data.plan
  local url, problem, code
  bridge.chat.progress(review.word("land_pushing", r))
  if plan.github then
    url, problem, code = bridge.land.pull_request(plan, { title = r.title, body = r.body })
  else
    problem, code = select(2, bridge.land.push(plan))
  end
  if code == "changed" then
    review.say(r, bridge.word("land_changed"))
    return push.plan(r, plan.github ~= nil)
  elseif problem then
    return review.refuse(r, problem, code)
  end
  begin_watch(r, url)
  review.say(r, review.word(url and "land_pull_opened" or "land_pushed", r, { url = url, remote = plan.remote }))
end

--- Looks at a pull request's checks, and says how they ended or looks again later.
---@param due bridge.Due
function push.look(due)
  local watch = due.data --[[@as bridge.PullWatch]]
  local r, waited = watch.review, bridge.time.now() - watch.began
  if (bridge.store.get(key(r)) or {}).commit ~= r.commit then
    return -- a later push has its own watch
  end
  local checks, problem = bridge.land.checks(watch.url, false, r.worktree.repo)
  local count = checks and checks.pending + checks.passed + #checks.failed
  local early = checks and (count == 0 or checks.commit ~= r.commit) and waited < APPEAR_WITHIN
  if checks and checks.open and early then
    return look_later(watch)
  elseif checks and (count == 0 or not checks.open and checks.pending > 0) then
    return
  elseif not checks or checks.pending > 0 then
    if waited < END_WITHIN then
      return look_later(watch)
    end
    return review.say(r, review.word("land_checks_unknown", r, { url = watch.url, error = problem }))
  end
  local names = bridge.text.truncate(table.concat(tables.pluck(checks.failed, "name"), ", "), 500)
  local values = { url = watch.url, names = names, short = checks.commit:sub(1, 7) }
  local row = checks.failed[1] and { review.button("land_fix", "land_fix", watch) }
  review.say(r, review.word(row and "land_checks_failed" or "land_checks_passed", r, values), row)
end

--- Hands the failed checks and their logs to the build.
---@param press bridge.Press
---@param watch bridge.PullWatch
function push.fix(press, watch)
  bridge.chat.typing(true)
  local r = watch.review
  local checks, problem, code = bridge.land.checks(watch.url, true, r.worktree.repo)
  if not checks then
    local text = review.word("land_checks_unread", r, { error = problem or code })
    return review.say(r, text, { review.button("land_fix", "land_fix", watch) })
  elseif not checks.failed[1] then
    return review.say(r, bridge.word("land_checks_mended"))
  end
  local logs = {}
  for i, check in ipairs(checks.failed) do
    logs[i] = table.concat({ check.name, check.url, check.log }, "\n")
  end
  review.hand_over(press, r, "land_fix", table.concat(logs, "\n\n"))
end

return push
