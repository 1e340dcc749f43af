-- Landing a build's branch. By default it merges by fast-forward, and there is no remote.

---@class bridge.testing.Land
---@field offer table Fields of bridge.LandOffer.
---@field plan table Fields of bridge.MergePlan or bridge.PushPlan, for every plan.
---@field conflicts? string What bringing a branch up to date leaves to settle.
---@field checks table Fields of bridge.PullChecks. By default one is pending.
---@field refusals table<string, string> The code with which a function fails, by its name.
---@field done table[] Each act, as its function's name and its arguments.

---@class bridge.testing.Bot
---@field land bridge.testing.Land

---@type bridge.testing.Double
return function(fake, bot, world)
  bot.land = { offer = { merge = true }, plan = {}, checks = { pending = 1 }, refusals = {}, done = {} }
  local pushed

  ---@param name string
  ---@param acts boolean
  ---@param result fun(first: any, second: any): any
  local function double(name, acts, result)
    fake.land[name] = function(first, second)
      local work = first.worktree and bot.builds.work[first.worktree.branch]
      local moved = work and work.commit ~= first.commit and name ~= "undo" and name ~= "update" and "moved"
      local code = not world.job.owner and "owner_only" or bot.land.refusals[name] or moved
      if code then
        return nil, "refused as " .. code, code
      end
      bot.land.done[#bot.land.done + 1] = acts and { name, first, second } or nil
      return result(first, second)
    end
  end

  double("fetch", true, function() end)
  double("offer", false, function()
    return bot.land.offer
  end)
  double("plan_merge", false, function(branch)
    local plan = { commits = 1, fast_forward = true, onto = branch.worktree.base, checkout = branch.worktree.repo }
    return world.merge(world.merge(plan, branch), bot.land.plan)
  end)
  double("merge", true, function(plan)
    return { worktree = plan.worktree, commit = plan.commit, before = plan.onto, after = plan.commit }
  end)
  double("undo", true, function() end)
  double("update", true, function(branch)
    local work = world.merge(bot.builds.work[branch.worktree.branch], { commit = ("d"):rep(40) })
    return { commit = work.commit, conflicts = bot.land.conflicts }
  end)
  double("plan_push", false, function(branch, pull_request)
    local plan = world.merge({ commits = 1, remote = "origin", url = "https://example.com/shop.git" }, branch)
    plan.github = pull_request and { repo = "example.com/me/shop", base = "main", head = branch.worktree.branch } or nil
    return world.merge(plan, bot.land.plan)
  end)
  double("push", true, function(plan)
    pushed = plan.commit
  end)
  double("pull_request", true, function(plan)
    pushed = plan.commit
    return "https://example.com/me/shop/pull/1"
  end)
  double("checks", false, function()
    return world.merge({ open = true, commit = pushed, failed = {} }, bot.land.checks)
  end)
end
