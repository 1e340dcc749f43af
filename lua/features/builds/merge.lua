-- Merges a build's branch into the one that it began from, and takes that back.

local review = require("features.builds.review")

local merge = {}

---@param paths string[]?
---@return string
local function listed(paths)
  return bridge.text.truncate(table.concat(paths or {}, "\n"), 1000)
end

--- Says what a merge would do, or what is in its way.
---@param _ bridge.Press
---@param r bridge.Review
function merge.plan(_, r)
  local plan, problem, code = bridge.land.plan_merge(review.branch(r))
  if not plan then
    return review.refuse(r, problem, code)
  elseif plan.behind then
    local word = plan.conflicts and "land_conflicts" or "land_behind"
    local text = review.word(word, r, { paths = listed(plan.conflicts) })
    return review.say(r, text, { review.button("land_update", "land_update", r) })
  elseif plan.in_the_way then
    return review.refuse(r, listed(plan.in_the_way), "blocked")
  end
  local how = plan.fast_forward and "land_fast_forward" or plan.signed and "land_signed_commit" or "land_merge_commit"
  local where = plan.creates and "land_creates" or plan.checkout and "land_checkout" or "land_no_checkout"
  review.confirm(review.latest(r), "merge", plan, {
    review.word("land_confirm_merge", r),
    review.word(plan.commits == 1 and "land_brings_one" or "land_brings", r, plan) .. " " .. review.word(how, r),
    review.word(where, r, { checkout = plan.checkout, start = r.worktree.start }),
  })
end

--- Carries out a plan that the owner has confirmed.
---@param press bridge.Press
---@param data { review: bridge.Review, plan: bridge.MergePlan }
function merge.run(press, data)
  local r = data.review
  bridge.chat.typing(true)
  local merged, problem, code = bridge.land.merge(data.plan, bridge.prompt("land_merge_message", r.worktree))
  if code == "changed" then
    review.say(r, bridge.word("land_changed"))
    return merge.plan(press, r)
  elseif not merged then
    return review.refuse(r, problem, code)
  end
  local undo = review.button("land_undo", "land_undo", { review = r, merged = merged }, true)
  review.say(r, review.word("land_merged", r, { after = merged.after:sub(1, 7) }), { undo })
end

---@param press bridge.Press
---@param data { review: bridge.Review, merged: bridge.Merged }
function merge.undo(press, data)
  local undone, problem, code = bridge.land.undo(data.merged)
  if not undone then
    return review.refuse(data.review, problem, code)
  end
  bridge.chat.edit({ id = press.message.id })
  review.say(data.review, review.word("land_undone", data.review, { before = data.merged.before:sub(1, 7) }))
end

--- Brings the branch up to date. The agent is needed only for conflicts.
---@param press bridge.Press
---@param r bridge.Review
function merge.update(press, r)
  local updated, problem, code = bridge.land.update(review.branch(r), bridge.prompt("land_update_message", r.worktree))
  if not updated then
    return review.refuse(r, problem, code)
  elseif not updated.conflicts then
    return review.renew(r, "land_updated")
  end
  review.hand_over(press, r, "land_settle", updated.conflicts)
end

--- Hands the agent the conflicts that it has left.
---@param press bridge.Press
---@param r bridge.Review
function merge.settle(press, r)
  local offer, problem, code = bridge.land.offer(review.branch(r))
  if not offer then
    return review.refuse(r, problem, code)
  end
  review.hand_over(press, r, "land_settle", listed(offer.unresolved))
end

return merge
