-- Projects, worktrees and builds. A build runs until the test finishes or stops it.

local harness = require("stdlib.testing.harness")

---@class bridge.testing.Bot
---@field projects bridge.testing.Projects
---@field builds bridge.testing.Builds

--- A build that a script started.
---@class bridge.testing.Build
---@field data bridge.Build
---@field options bridge.build.StartOptions
---@field answers bridge.AgentDecision[] To its requests, in order.
---@field steps table[] What the test has yet to have it do.

---@param names string[]
---@param query string
---@return table
local function resolve(names, query)
  local text, wanted = bridge.text, bridge.text.lower(query)
  local tests = { rawequal, text.starts_with, text.contains }
  for rank, fits in ipairs(tests) do
    local found = {}
    for _, name in ipairs(names) do
      found[#found + 1] = fits(text.lower(name), wanted) and { name = name, path = "/projects/" .. name } or nil
    end
    if #found == 1 then
      return { status = "found", query = query, project = found[1], exact = rank == 1 }
    elseif #found > 1 then
      return { status = "ambiguous", query = query, candidates = found }
    end
  end
  return { status = "unknown", query = query }
end

---@type bridge.testing.Double
local function projects(fake, bot)
  ---@class bridge.testing.Projects
  ---@field names string[]? The projects, each at /projects/NAME. Nil means that no root is set.
  ---@field sessions bridge.ProjectSession[] What every folder has.
  ---@field adopted table[] The options of each bridge.agent.adopt.
  bot.projects = { sessions = {}, adopted = {} }

  ---@param double fun(names: string[], text: string): any
  ---@return function
  local function rooted(double)
    return function(text)
      if not bot.projects.names then
        return nil, "no project roots", "no_roots"
      end
      return double(bot.projects.names, text)
    end
  end

  fake.project.resolve = rooted(resolve)
  fake.project.list = rooted(function(names)
    local list = {}
    for i, name in ipairs(names) do
      list[i] = { name = name, path = "/projects/" .. name }
    end
    return list
  end)
  fake.project.split = rooted(function(names, text)
    local name, lower = text:match("^%S*"), bridge.text.lower
    for _, whole in ipairs(names) do
      if #whole > #name and bridge.text.starts_with(lower(text) .. " ", lower(whole) .. " ") then
        name = whole
      end
    end
    return { match = resolve(names, name), rest = bridge.text.trim(text:sub(#name + 1)) }
  end)

  function fake.project.sessions()
    return bot.projects.sessions
  end
end

---@type bridge.testing.Double
local function worktrees(fake, bot, world)
  local branches = bot.builds.branches

  function fake.worktree.check()
    if bot.builds.refusal then
      return nil, "the folder cannot be built in", bot.builds.refusal
    end
  end

  function fake.worktree.plan(dir, _, start)
    start = start ~= "" and start or nil
    if bot.builds.refusal then
      return fake.worktree.check()
    elseif start and not branches[start] then
      return nil, "there is no such branch", "no_start"
    end
    local name = "work-" .. world.id()
    return {
      repo = dir, git_dir = dir .. "/.git", dir = "/worktrees/" .. name, branch = "bridge/" .. name,
      base = ("a"):rep(40), from = start and (start:gsub("^origin/", "")) or "main", start = start,
    }
  end

  function fake.worktree.create(worktree)
    branches[worktree.branch] = true
  end

  function fake.worktree.reopen(worktree)
    if not branches[worktree.branch] then
      return nil, "the branch no longer exists", "no_branch"
    end
  end

  function fake.worktree.finish(worktree)
    branches[worktree.branch] = nil
    return { removed = true }
  end

  function fake.worktree.work(worktree)
    if not branches[worktree.branch] then
      return fake.worktree.reopen(worktree)
    end
    return bot.builds.work[worktree.branch] or {}
  end

  function fake.worktree.diff(worktree)
    if not branches[worktree.branch] then
      return fake.worktree.reopen(worktree)
    end
    fake.fs.write("/media/work.diff", "the diff of " .. worktree.branch)
    return "/media/work.diff"
  end

  function fake.worktree.discard(worktree)
    branches[worktree.branch] = nil
  end
end

---@param fake table
---@param builds bridge.testing.Builds
---@param world bridge.testing.World
local function running(fake, builds, world)
  ---@param id integer
  ---@return bridge.testing.Build
  local function get(id)
    builds.started[id] = builds.started[id] or { answers = {}, steps = {} }
    return builds.started[id]
  end

  function world.watch.build.start(options)
    return function(data)
      world.merge(get(data.id), { data = data, options = options })
    end
  end

  --- The host calls this to carry a build out.
  function fake.world.build(id, worktree)
    local build = get(id)
    while true do
      local step, ended = world.wait(function()
        return build.steps[1]
      end)
      table.remove(build.steps, 1)
      if ended or step.run then
        local work = not ended and step.work or { removed = true }
        builds.branches[worktree.branch] = not work.removed or nil
        if (work.commits or 0) > 0 then
          work = world.merge({ commit = ("c" .. id):rep(20):sub(1, 40), since = worktree.base }, work)
        end
        builds.work[worktree.branch] = work
        local run = world.merge({ started = true }, ended and { code = "stopped" } or step.run)
        return { run = run, work = work, findings = not ended and step.findings or nil }
      end
      table.insert(build.answers, harness.request(step.request))
    end
  end

  ---@class bridge.testing.Builds
  local steer = builds

  --- Ends a build. By default it succeeded and changed nothing.
  ---@param id integer
  ---@param run? table Fields of bridge.Run.
  ---@param work? table Fields of bridge.Work.
  ---@param findings? table The fields check, setup, supplied and commands of bridge.Build.
  function steer.finish(id, run, work, findings)
    table.insert(builds.started[id].steps, { run = run or {}, work = work, findings = findings })
    world.settle()
  end

  --- Has a build ask something of the owner. By default that is a shell command.
  ---@param id integer
  ---@param request table Fields of bridge.AgentRequest.
  function steer.ask(id, request)
    table.insert(builds.started[id].steps, { request = world.request(request) })
    world.settle()
  end
end

---@type bridge.testing.Double
return function(fake, bot, world)
  ---@class bridge.testing.Builds
  ---@field started bridge.testing.Build[] By number.
  ---@field branches table<string, boolean> The branches that exist.
  ---@field refusal? string The code with which every folder is refused, such as "no_commit".
  ---@field work table<string, table> What is on each branch: fields of bridge.Work.
  bot.builds = { started = {}, branches = {}, work = {} }
  projects(fake, bot, world)
  worktrees(fake, bot, world)
  running(fake, bot.builds, world)

  function world.watch.agent.adopt(options)
    return function()
      table.insert(bot.projects.adopted, options)
    end
  end
end
