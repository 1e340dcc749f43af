-- What the bridge itself has seen of a build, whatever its agent says, and the buttons that mend what was missing.

local build = require("features.builds.build")
local format = require("format")
local recipe = require("features.builds.recipe")

local findings = {}

local LINES_SHOWN, CHARACTERS_SHOWN = 15, 900
local SECRETS_OFFERED = 3

---@alias bridge.FindingPress { project: bridge.Project, after: integer, command: string?, file: string? }

--- Tells how a build's check went.
---@param b bridge.Build
---@return "passed"|"failed"|"not_run"|nil result Nil if there was nothing to check.
function findings.result(b)
  local result = b.check and b.check.result or "not_run"
  return (result ~= "not_run" or b.work and b.work.commits > 0) and result or nil
end

---@param output string?
---@return string?
local function last_lines(output)
  local lines = {}
  for line in (output or ""):gmatch("[^\n]*%S[^\n]*") do
    lines[#lines + 1] = line
  end
  local last = table.concat(lines, "\n", math.max(1, #lines - LINES_SHOWN + 1))
  return lines[1] and bridge.text.tail(bridge.text.visible(last), CHARACTERS_SHOWN)
end

--- Words how a project's setup or check went.
---@param name "setup"|"check"
---@param step bridge.BuildStep
---@param dir string The worktree.
---@return string
local function describe(name, step, dir)
  local how = step.timed_out and "timed_out" or step.refused and "refused" or step.result
  local command = bridge.text.truncate(bridge.text.visible(step.command), 200)
  local text = bridge.word("build_" .. name .. "_" .. how, { command = command, exit = step.exit })
  local output = last_lines(format.relative(step.output or "", dir))
  return output and text .. "\n" .. bridge.word("build_output", { output = output }) or text
end

--- Lists the secret files that a build lacked, unless it has done well without them.
---@param b bridge.Build
---@return string[]
local function withheld(b)
  local all = findings.result(b) ~= "passed" and b.supplied and b.supplied.withheld or {}
  return { unpack(all, 1, math.min(#all, SECRETS_OFFERED)) }
end

--- Words the check's result in a line, with the end of a failure's output.
---@param b bridge.Build
---@return string?
function findings.check(b)
  if findings.result(b) then
    return b.check and describe("check", b.check, b.worktree.dir) or bridge.word("build_check_none")
  end
end

--- Words all of it for a report.
---@param b bridge.Build
---@return string
function findings.describe(b)
  local lines = { findings.check(b) }
  local candidate = findings.result(b) and recipe.candidate(b)
  lines[#lines + 1] = candidate and bridge.word("build_check_offer", { command = bridge.text.visible(candidate) })
  lines[#lines + 1] = b.setup and b.setup.result ~= "passed" and describe("setup", b.setup, b.worktree.dir) or nil
  if b.supplied and b.supplied.problem then
    lines[#lines + 1] = bridge.word("build_not_copied", { error = bridge.text.truncate(b.supplied.problem, 300) })
  end
  local names = bridge.text.visible(table.concat(withheld(b), ", "))
  lines[#lines + 1] = names ~= "" and bridge.word("build_withheld", { names = names }) or nil
  return table.concat(lines, "\n")
end

--- Makes the rows of buttons that go with `describe`.
---@param b bridge.Build
---@return bridge.Button[][]
function findings.buttons(b)
  local rows, result = {}, findings.result(b)
  ---@param label string
  ---@param action string
  ---@param data table
  local function add(label, action, data)
    data.project, data.after = { name = b.project, path = b.worktree.repo }, b.id
    rows[#rows + 1] = { { text = bridge.word(label, data), action = action, data = data, owner = true, keep = true } }
  end
  local candidate = result and recipe.candidate(b)
  if candidate then
    add("button_build_adopt", "build_check", { command = candidate })
  elseif b.check and result and result ~= "passed" then
    add("button_build_check", "build_check", {})
    if recipe.is_adopted({ name = b.project, path = b.worktree.repo }) then
      add("button_build_drop_check", "build_drop_check", {})
    end
  end
  for _, file in ipairs(withheld(b)) do
    add("button_build_secret", "build_secret", { file = file, name = bridge.text.tail(bridge.text.visible(file), 30) })
  end
  return rows
end

--- Checks a branch as it is, with a command that is its project's check from now on if the button had one.
---@param press bridge.Press
---@param data bridge.FindingPress
function findings.recheck(press, data)
  if data.command then
    recipe.adopt(data.project, data.command)
  end
  local task = bridge.prompt("build_recheck")
  build.pressed(press, { act = "build", words = task, after = data.after, project = data.project, only_check = true })
end

--- Ends the check that a button adopted, so that a wrong one is not for ever.
---@param press bridge.Press
---@param data bridge.FindingPress
function findings.drop(press, data)
  recipe.adopt(data.project, nil)
  press:reply(bridge.word("build_check_dropped", { project = data.project.name }))
end

--- Gives a secret file to a project's builds, and has this one go on with it.
---@param press bridge.Press
---@param data bridge.FindingPress
function findings.give(press, data)
  assert(bridge.agent.grant({ action = "read", scope = data.file, dir = data.project.path }))
  local task = bridge.prompt("build_given")
  build.pressed(press, {
    act = "build", words = task, data = data.file, after = data.after, project = data.project, recheck = true,
  })
end

return findings
