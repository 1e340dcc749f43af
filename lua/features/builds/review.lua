-- A build's branch at the commit that the owner was shown, and what all the ways of landing it share.

local build = require("features.builds.build")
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
---@field body string For a pull request, as Markdown.
---@field doubts string[] The names of words that each confirmation adds, such as that the check failed.

---@param b bridge.Build A finished build with commits.
---@return bridge.Review
function review.of(b)
  local work, run = b.work --[[@as bridge.Work]], b.run --[[@as bridge.Run]]
  local subjects, parts = work.subjects or {}, { bridge.text.tail(bridge.text.trim(run.text), SUMMARY_KEPT) }
  if #subjects > 1 then -- the summary may be of the last follow-up alone
    parts[2] = bridge.text.truncate("- " .. table.concat(subjects, "\n- "), SUMMARY_KEPT)
  end
  local check, doubts = b.check, { run.code and "land_unfinished" or nil }
  if check then
    parts[#parts + 1] = bridge.word("land_body_" .. check.result, check)
    doubts[#doubts + 1] = check.result ~= "passed" and "land_check_" .. check.result or nil
  end
  return {
    worktree = b.worktree, project = b.project, commit = work.commit, since = work.since, origin = build.origin(b),
    title = bridge.text.truncate(subjects[1] or b.worktree.branch, 200),
    body = bridge.text.trim(table.concat(parts, "\n\n")),
    doubts = doubts,
  }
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
  local now = tables.merge(tables.merge({}, r), { commit = work.commit, since = work.since })
  now.doubts = { "land_unreported" }
  for _, b in ipairs(assert(bridge.build.list(100))) do
    if b.work and b.work.commit == work.commit and b.worktree.branch == r.worktree.branch then
      now = review.of(b)
      break
    end
  end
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
