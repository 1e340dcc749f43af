-- Projects, worktrees and builds. A build runs until the test finishes or stops it.

---@class bridge.testing.Bot
---@field projects bridge.testing.Projects
---@field builds bridge.testing.Builds

--- A build that a script started.
---@class bridge.testing.Build
---@field data bridge.Build
---@field options bridge.build.StartOptions
---@field answers table<integer, bridge.BuildAnswer> By the number of the request.
---@field asked integer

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

---@param fake table
---@param bot bridge.testing.Bot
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

---@param fake table
---@param bot bridge.testing.Bot
local function hand_off(fake, bot)
  ---@param conversation string
  ---@return boolean
  local function is_busy(conversation)
    for _, run in ipairs(bot.agent.active) do
      if run.conversation == conversation then
        return true
      end
    end
    return false
  end

  function fake.agent.release(conversation)
    local old = fake.agent.conversation(conversation)
    if is_busy(conversation) or not old then
      return nil, "the conversation cannot be released", is_busy(conversation) and "busy" or "none"
    end
    fake.agent.reset(conversation)
    return { session = old.session, dir = old.dir or "/workspace", command = "claude --resume " .. old.session }
  end

  function fake.agent.adopt(options)
    if is_busy(options.conversation) then
      return nil, "the conversation has a run", "busy"
    end
    fake.agent.reset(options.conversation)
    table.insert(bot.projects.adopted, options)
  end
end

---@param fake table
---@param bot bridge.testing.Bot
---@param world bridge.testing.World
local function worktrees(fake, bot, world)
  local branches = bot.builds.branches

  function fake.worktree.check()
    if bot.builds.refusal then
      return nil, "the folder cannot be built in", bot.builds.refusal
    end
  end

  function fake.worktree.plan(dir)
    if bot.builds.refusal then
      return fake.worktree.check()
    end
    local name = "work-" .. world.id()
    return {
      repo = dir, git_dir = dir .. "/.git", dir = "/worktrees/" .. name, branch = "bridge/" .. name,
      base = ("a"):rep(40), from = "main",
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

---@param build bridge.testing.Build
---@param world bridge.testing.World
---@param expired? boolean
local function close_request(build, world, expired)
  local data = build.data
  if data.asking then
    world.post("build_request_closed", { build = data.id, number = data.asking, expired = expired }, data)
    data.asking = nil
  end
end

---@param bot bridge.testing.Bot
---@param world bridge.testing.World
local function steering(bot, world)
  ---@class bridge.testing.Builds
  local builds = bot.builds

  --- Ends a build. By default it succeeded and changed nothing.
  ---@param id integer
  ---@param run? table Fields of bridge.Run.
  ---@param work? table Fields of bridge.Work.
  function builds.finish(id, run, work)
    local build = builds.started[id]
    local data = build.data
    close_request(build, world)
    data.state, data.finished = "finished", world.now
    data.run = world.merge({ text = "", started = true, seconds = world.now - data.queued, usage = {} }, run)
    data.work = work or { removed = true }
    builds.branches[data.worktree.branch] = not data.work.removed or nil
    world.post("build_finished", world.copy(data), data)
    world.settle()
  end

  --- Has a build ask something of the owner. By default that is a shell command.
  ---@param id integer
  ---@param request table Fields of bridge.AgentRequest.
  function builds.ask(id, request)
    local build = builds.started[id]
    local data, number = build.data, build.asked + 1
    build.asked, data.asking = number, number
    request = world.merge({ kind = "tool", tool = "Bash", subject = "" }, request)
    world.post("build_request", { build = world.copy(data), number = number, request = request }, data)
    world.at(world.now + (build.options.ask_timeout or math.huge), function()
      return data.asking == number and close_request(build, world, true)
    end)
    world.settle()
  end
end

---@param fake table
---@param builds bridge.testing.Builds
---@param world bridge.testing.World
local function requests(fake, builds, world)
  function fake.build.answer(id, number, answer)
    local build = builds.started[id]
    if not world.job.owner then
      return nil, "only the owner may answer a build", "owner_only"
    elseif not build or build.data.asking ~= number then
      return false
    end
    build.answers[number] = answer
    close_request(build, world)
    return true
  end

  function fake.build.attend(id, number, ask)
    local job = world.job
    job.withdrawn = function()
      return builds.started[id].data.asking ~= number
    end
    if not job.withdrawn() then
      ask()
    end
    job.withdrawn = nil
  end
end

---@param fake table
---@param builds bridge.testing.Builds
---@param world bridge.testing.World
local function running(fake, builds, world)
  function fake.build.start(options)
    local job, earlier = world.job, builds.started[options.after]
    if not job.owner then
      return nil, "only the owner may build", "owner_only"
    elseif options.after and not earlier then
      return nil, "that build is no longer stored", "gone"
    elseif builds.refusal then
      return fake.worktree.check()
    elseif options.replaces then
      if builds.started[options.replaces].data.state == "finished" then
        return nil, "no such build is running or waiting", "gone"
      end
      builds.finish(options.replaces, { code = "replaced" })
    end
    local data = {
      id = #builds.started + 1, event = job.id, chat = job.chat, thread = job.thread, queued = world.now,
      project = options.project, task = options.task, after = options.after,
      state = world.paused and "waiting" or "running", started = not world.paused and world.now or nil,
      worktree = earlier and earlier.data.worktree or fake.worktree.plan(options.dir),
    }
    builds.started[data.id] = { data = data, options = options, answers = {}, asked = 0 }
    return data
  end

  function fake.build.list(finished)
    local list, left = {}, finished or 0
    for id = #builds.started, 1, -1 do
      local data = builds.started[id].data
      left = left - (data.state == "finished" and 1 or 0)
      if data.state ~= "finished" or left >= 0 then
        table.insert(list, 1, data)
      end
    end
    return list
  end

  function fake.build.stop(id)
    if not builds.started[id] or builds.started[id].data.state == "finished" then
      return nil, "no such build is running or waiting", "gone"
    end
    builds.finish(id, { code = "stopped" })
  end

  table.insert(world.pausing, function()
    local count = 0
    for _, data in ipairs(fake.build.list()) do
      if data.state == "running" then
        builds.finish(data.id, { code = "paused" })
        count = count + 1
      end
    end
    return count
  end)
end

---@param fake table
---@param bot bridge.testing.Bot
---@param world bridge.testing.World
return function(fake, bot, world)
  ---@class bridge.testing.Builds
  ---@field started bridge.testing.Build[] By number.
  ---@field branches table<string, boolean> The branches that exist.
  ---@field refusal? string The code with which every folder is refused, such as "no_commit".
  bot.builds = { started = {}, branches = {} }
  projects(fake, bot)
  hand_off(fake, bot)
  worktrees(fake, bot, world)
  steering(bot, world)
  requests(fake, bot.builds, world)
  running(fake, bot.builds, world)
end
