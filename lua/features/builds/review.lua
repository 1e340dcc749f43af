-- A build's branch at the commit that the owner was shown, and what all the ways of landing it share.

local build = require("features.builds.build")
local held = require("features.computers.held")
local tables = require("stdlib.tables")

local review = {}

--- How much of the agent's summary a pull request gets: what the report shows.
local SUMMARY_KEPT = 2500

--- What travels in the buttons that land a branch.
---@class bridge.Review
---@field worktree bridge.Worktree
---@field project string
---@field commit string
---@field since string Where the branch's own work starts.
---@field origin table The build's.
---@field title string For a pull request.
---@field summary string What the agents have reported of the branch.
---@field body string For a pull request, as Markdown: that, and the check's result.
---@field doubts string[] The names of words that each confirmation adds, such as that the check failed.

--- Lists the builds on a branch that have sent a report, oldest first.
---@param worktree bridge.Worktree
---@return bridge.Build[]
local function reported(worktree)
  local list = {}
  for _, b in ipairs(assert(bridge.build.list(100))) do
    list[#list + 1] = b.worktree.branch == worktree.branch and b.work and not b.unchanged and b or nil
  end
  return list
end

--- Joins the reports on a build's branch, since a follow-up's tells only of itself, and one that only checks has none.
---@param b bridge.Build
---@return string
local function summary_of(b)
  local texts = {}
  for _, other in ipairs(b.after and reported(b.worktree) or {}) do
    texts[#texts + 1] = other.id < b.id and not other.run.code and other.run.text:match("%S.*") or nil
  end
  texts[#texts + 1] = b.run.text:match("%S.*")
  for i, text in ipairs(texts) do
    texts[i] = bridge.text.tail(bridge.text.trim(text), math.floor(SUMMARY_KEPT / #texts))
  end
  local subjects = b.work.subjects or {}
  if #subjects > 1 then
    texts[#texts + 1] = bridge.text.truncate("- " .. table.concat(subjects, "\n- "), SUMMARY_KEPT)
  end
  return table.concat(texts, "\n\n")
end

---@param b bridge.Build A finished build with commits.
---@return bridge.Review
function review.of(b)
  local work, summary, check = b.work --[[@as bridge.Work]], summary_of(b), b.check
  local doubts = { (b.run.code or work.kept) and "land_unfinished" or nil }
  doubts[#doubts + 1] = check and check.result ~= "passed" and "land_check_" .. check.result or nil
  if check and check.result == "failed" then
    summary = bridge.text.replace(summary, bridge.word("build_mark_checked"), "")
  end
  return {
    worktree = b.worktree, project = b.project, commit = work.commit, since = work.since, origin = build.origin(b),
    title = bridge.text.truncate((work.subjects or {})[1] or b.worktree.branch, 200),
    summary = summary,
    body = bridge.text.trim(summary .. "\n\n" .. (check and bridge.word("land_body_" .. check.result, check) or "")),
    doubts = doubts,
  }
end

--- Returns what is known of a commit now. A later build may have checked it.
---@param r bridge.Review
---@return bridge.Review
function review.latest(r)
  local latest
  for _, b in ipairs(reported(r.worktree)) do
    latest = b.id > r.origin.id and b.work.commit == r.commit and b or latest
  end
  return latest and review.of(latest) or r
end

--- What the functions of bridge.land take.
---@param r bridge.Review
---@return bridge.LandBranch
function review.branch(r)
  return { worktree = r.worktree, commit = r.commit }
end

--- Words something about a branch.
---@param word string
---@param r bridge.Review
---@param values? table
---@return string
function review.word(word, r, values)
  local own = { project = r.project, branch = r.worktree.branch, from = r.worktree.from, short = r.commit:sub(1, 7) }
  return bridge.word(word, tables.merge(own, values))
end

--- Makes one of the owner's buttons.
---@param label string The name of its word, less `button_`.
---@param action string
---@param data table
---@param keep? boolean
---@return bridge.Button
function review.button(label, action, data, keep)
  return { text = bridge.word("button_" .. label), action = action, data = data, owner = true, keep = keep }
end

--- Sends a message that a swipe answers as it does the report.
---@param r bridge.Review
---@param text string
---@param row? bridge.Button[]
function review.say(r, text, row)
  bridge.send({ text = text, buttons = { row }, origin = r.origin })
end

--- Makes the buttons for the ways of landing that can work.
---@param r bridge.Review
---@return bridge.Button[]? row Nil if none can.
function review.ways(r)
  local offer, row = bridge.land.offer(review.branch(r)) or {}, {}
  for _, way in ipairs({ "merge", "push", "pull_request" }) do
    row[#row + 1] = offer[way] and review.button(way, "land_plan_" .. way, r, true) or nil
  end
  row[#row + 1] = offer.unresolved and review.button("land_settle", "land_settle", r) or nil
  return row[1] and row
end

--- Offers the branch as it is now, in place of a commit that it has left behind.
---@param r bridge.Review
---@param word string
function review.renew(r, word)
  local work, problem, code = bridge.worktree.work(r.worktree)
  if not work or not work.commit then
    return review.say(r, build.refusal(code or "no_branch", problem, r.project, r.worktree.repo))
  end
  local moved = { commit = work.commit, since = work.since, body = r.summary, doubts = { "land_unreported" } }
  local now = review.latest(tables.merge(tables.merge({}, r), moved))
  local buttons = { { review.button("build_diff", "build_diff", now, true) }, review.ways(now) }
  bridge.send({ text = review.word(word, now), buttons = buttons, origin = now.origin })
end

--- Says why bridge.land refused.
---@param r bridge.Review
---@param problem string?
---@param code string?
function review.refuse(r, problem, code)
  if code == "moved" then
    return review.renew(r, "land_moved")
  elseif held.hold(code, r.worktree.repo) then
    return
  end
  local word = "land_refused_" .. tostring(code)
  local text = bridge.words[word] and review.word(word, r, { error = bridge.text.truncate(problem or "", 1000) })
  review.say(r, text or build.refusal(code, problem, r.project, r.worktree.repo))
end

--- Asks for the owner's word on a plan, with all that differs from their own git.
---@param r bridge.Review
---@param way "merge"|"push"|"pull_request"
---@param plan bridge.MergePlan|bridge.PushPlan
---@param lines string[] What will happen.
function review.confirm(r, way, plan, lines)
  local doubts = { unpack(r.doubts) }
  doubts[#doubts + 1] = plan.earlier > 0 and "land_earlier" or nil
  doubts[#doubts + 1] = plan.unsigned and "land_unsigned" or nil
  doubts[#doubts + 1] = plan.cannot_sign and "land_cannot_sign" or nil
  doubts[#doubts + 1] = plan.skipped and "land_hooks_skipped" or nil
  for _, word in ipairs(doubts) do
    lines[#lines + 1] = "\n" .. bridge.word(word, { n = plan.earlier, hooks = table.concat(plan.skipped or {}, ", ") })
  end
  review.say(r, table.concat(lines, "\n"), {
    review.button(way, "land_" .. way, { review = r, plan = plan }),
    review.button("land_cancel", "land_cancel", {}),
  })
end

--- Starts a follow-up on the branch, as a swipe would.
---@param press bridge.Press
---@param r bridge.Review
---@param prompt string The name of the task's prompt.
---@param data string What the agent gets from `bridge poll`.
function review.hand_over(press, r, prompt, data)
  local project = { name = r.project, path = r.worktree.repo }
  local use = { act = "build", words = bridge.prompt(prompt), data = data, after = r.origin.id, project = project }
  build.pressed(press, use)
end

return review
