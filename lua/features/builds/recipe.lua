-- How each project is made ready and checked: its entry in the setting `projects`, and the check that a button adopted.

local recipe = {}

---@param list string[]
---@return table<string, boolean>
local function set(list)
  local all = {}
  for _, name in ipairs(list) do
    all[name] = true
  end
  return all
end

--- Programs that run tests, and those that do when an argument says so.
local RUNNERS = set({
  "pytest", "unittest", "tox", "nox", "jest", "vitest", "mocha", "ava", "rspec", "phpunit", "pest", "ctest", "bats",
})
local LAUNCHERS = set({
  "npm", "npx", "pnpm", "yarn", "bun", "bunx", "deno", "node", "go", "cargo", "make", "just", "task", "dotnet", "mvn",
  "mvnw", "gradle", "gradlew", "mix", "rake", "rails", "bundle", "swift", "composer", "php", "uv", "poetry", "pipenv",
  "hatch", "python", "python3", "py", "dart", "flutter", "zig", "bazel", "sh", "bash",
})

---@param project bridge.Project
---@return bridge.ProjectSettings
local function configured(project)
  local all = bridge.settings.projects
  local own = all[project.name] or all[project.path]
  for name, entry in pairs(all) do
    own = own or bridge.text.lower(name) == bridge.text.lower(project.name) and entry or nil
  end
  return own or {}
end

--- The options of `bridge.build.start` that make a project ready and check it.
---@param project bridge.Project
---@return table
function recipe.options(project)
  local own = configured(project)
  local check = own.check == nil and bridge.store.get("check:" .. project.path) or own.check or nil
  return {
    copy = own.copy,
    setup = own.setup or nil,
    check = check,
    setup_failed = own.setup and bridge.prompt("build_setup_failed", { command = own.setup, log = "{log}" }) or nil,
    check_failed = check and bridge.prompt("build_check_failed", { command = check, log = "{log}" }),
    step_timeout = bridge.settings.build_check_timeout,
  }
end

---@param command string
---@return boolean
local function runs_tests(command)
  local program
  if command:find(" %-%-version") or command:find(" %-%-help") then
    return false
  end
  for word in command:gsub("^.* && ", ""):gsub("^timeout %S+ ", ""):gmatch("%S+") do
    local name = word:match("[^/]*$")
    local of_tests = name:find("^%-*tests?%f[^%w]") or name:find("[._]test%.%a+$")
    if RUNNERS[name] or program and (of_tests or name == "check" or name == "nextest") then
      return true
    elseif not program and not word:find("^[%w_]+=") then
      if not LAUNCHERS[name] then
        return word ~= name and name:find("tests?%f[^%w]") ~= nil -- a script of the project's
      end
      program = name
    elseif name == "install" or name == "add" or name == "i" then
      return false
    end
  end
  return false
end

---@param command string
---@return integer
local function length(command)
  return #bridge.text.replace(command, " ./...", "") -- for go, that means everything
end

--- Finds the test command that a build's agent used, if its project has no check. The shortest is the likeliest to run
--- every test.
---@param b bridge.Build
---@return string?
function recipe.candidate(b)
  local project, best = { name = b.project, path = b.worktree.repo }, nil
  if configured(project).check == false or recipe.options(project).check then
    return nil
  end
  for _, command in ipairs(b.commands or {}) do
    best = runs_tests(command) and length(command) <= length(best or command) and command or best
  end
  return best
end

--- Makes a command a project's check, for as long as the settings name none.
---@param project bridge.Project
---@param command string? Nil ends that.
function recipe.adopt(project, command)
  assert(bridge.store.set("check:" .. project.path, command))
end

--- Tells whether a project's check came from a button.
---@param project bridge.Project
---@return boolean
function recipe.is_adopted(project)
  return configured(project).check == nil and bridge.store.get("check:" .. project.path) ~= nil
end

return recipe
