-- Puts an agent's requests to the owner as buttons that show exactly what is asked.

local build = require("features.builds.build")
local forms = require("features.agent.forms")

local approval = {}

--- A request of more bytes goes as a file, with its start in the chat.
local SHOWN = 2500

---@class bridge.Asker
---@field chat? integer Where to ask, if not where the event came from.
---@field name? string The user that the agent works for, if not the owner.
---@field dir? string Where the agent works, if not in the workspace.
---@field heading? string Markdown that goes above a question, to say who asks.
---@field run? boolean It is one of our runs, which can be given leave for a whole turn.
---@field owner? boolean Only the owner may answer a question.
---@field build? table The origin of the build that asks, which may be given the shell for good.

---@param code string?
---@param prompt string
---@return bridge.AgentDecision
local function denial(code, prompt)
  return { message = bridge.prompt(code == "timeout" and "denied_timeout" or prompt), unanswered = code ~= nil }
end

--- Adds where and for whom a request is made.
---@param text string
---@param asker bridge.Asker
---@return string
local function signed(text, asker)
  local lines = { asker.heading and asker.heading .. "\n" .. text or text }
  lines[#lines + 1] = asker.dir and bridge.word("request_folder", asker)
  lines[#lines + 1] = asker.name and bridge.word("request_by_other", asker)
  return table.concat(lines, "\n")
end

--- Chooses the word that a tool request begins with.
---@param request bridge.AgentRequest
---@return string
local function heading(request)
  if request.action == "shell" then
    return request.sandbox == "leaves" and "request_escape" or "request_command"
  elseif request.action == "start" then
    return "request_start"
  elseif request.sandbox == "leaves" then
    return request.grant and "request_host" or "request_private_host"
  end
  return request.tool:find("^mcp__") and "request_mcp" or "request_tool"
end

--- Words a tool request. One that is too long to show is first sent as a file.
---@param request bridge.AgentRequest
---@param asker bridge.Asker
---@return string
local function describe(request, asker)
  local text = bridge.text
  local subject, detail = text.visible(request.subject), text.visible(request.diff or request.detail or "")
  if request.action == "shell" then
    detail = text.trim((detail:gsub("dangerouslyDisableSandbox: true", ""))) -- the heading says that in words
  end
  local too_long = #subject + #detail > SHOWN
  if too_long then
    local file = { name = bridge.word("request_file_name"), content = subject .. "\n\n" .. detail }
    bridge.send({ file = file, chat = asker.chat, silent = true })
    subject, detail = text.truncate(subject, 400), text.truncate(detail, 400)
  end
  local name = request.tool:gsub("^mcp__(.-)__", "%1: ")
  local lines = { bridge.word(heading(request), { tool = name, subject = subject }) }
  if detail ~= "" then
    lines[#lines + 1] = bridge.word("request_detail", { detail = detail })
  end
  if request.diff and (request.detail or ""):find("replace_all: true", 1, true) then
    lines[#lines + 1] = bridge.word("request_everywhere")
  end
  if too_long then
    lines[#lines + 1] = bridge.word("request_file")
  end
  if request.description then
    local description = text.truncate(text.squeeze(text.visible(request.description)), 200)
    lines[#lines + 1] = bridge.word("request_purpose", { description = description })
  end
  return signed(table.concat(lines, "\n"), asker)
end

--- Has the owner choose between decisions. The first allows. The second, whose value is false, denies,
--- and so does a swiped reply.
---@param text string
---@param choices bridge.Choice[]
---@param asker bridge.Asker
---@param denied string The name of the prompt for a denial.
---@return bridge.AgentDecision
local function choose(text, choices, asker, denied)
  choices[1].style, choices[2].style = "success", "danger"
  local decision, _, code = bridge.ask({
    text = text, choices = choices, owner = true, chat = asker.chat, asker = asker.build,
    -- In strict mode the reason would reach the model outside `bridge poll`.
    reasons = not bridge.settings.strict,
  })
  if type(decision) == "string" then
    local because = denied == "plan_rejected" and "plan_rejected_because" or "denied_because"
    return { message = bridge.prompt(because, { reason = decision }) }
  end
  return decision or denial(code, denied)
end

--- How each kind of request is put to the owner.
---@type table<string, fun(request: bridge.AgentRequest, asker: bridge.Asker): bridge.AgentDecision>
local kinds = { form = forms.form, login = forms.login }

function kinds.tool(request, asker)
  local choices = {
    { label = bridge.word("button_allow"), value = { allow = true } },
    { label = bridge.word("button_deny"), value = false },
  }
  local text, grant = describe(request, asker), not asker.name and request.grant
  if request.action == "shell" and not request.sandbox and not request.ruled and asker.run and not asker.name then
    text = asker.build and text .. "\n" .. bridge.word("build_shell_hint") or text
    local label = bridge.word(asker.build and "button_build_shell" or "button_turn_shell")
    choices[3] = { label = label, value = { allow = true, shell = true } }
  end
  if grant and request.sandbox == "leaves" then -- a host is asked about once
    choices[1].value.always = true
  elseif grant then
    local scopes = bridge.text.visible(grant):gsub("\n", ", ")
    local label = request.action == "tool" and "button_always_tool"
      or request.action == "shell" and "button_always_command" or "button_always_host"
    if request.action == "shell" and grant ~= request.subject then
      text = text .. "\n" .. bridge.word("request_grant", { grant = scopes })
    end
    choices[#choices + 1] = { label = bridge.word(label, request), value = { allow = true, always = true } }
  end
  return choose(text, choices, asker, "denied")
end

function kinds.start(request, asker)
  local choices = {
    { label = bridge.word("button_allow"), value = { allow = true, always = true } },
    { label = bridge.word("button_deny"), value = { always = true } },
  }
  local text = describe(request, asker)
  return bridge.ask({ text = text, choices = choices, owner = true, chat = asker.chat, asker = asker.build })
    or { unanswered = true }
end

function kinds.plan(request, asker)
  local text = signed(bridge.word("request_plan", { plan = bridge.text.visible(request.subject) }) .. "\n", asker)
  return choose(text, {
    { label = bridge.word("button_approve"), value = { allow = true } },
    { label = bridge.word("button_reject"), value = false },
  }, asker, "plan_rejected")
end

function kinds.question(request, asker)
  local answers = {}
  for _, question in ipairs(request.questions) do
    local lines, choices = { bridge.word("question", question) }, {}
    for i, option in ipairs(question.options) do
      choices[i] = option.label
      if option.description then
        lines[#lines + 1] = bridge.word("question_option", option)
      end
    end
    -- In strict mode a typed answer would reach the model outside `bridge poll`.
    local typed = not bridge.settings.strict
    if typed then
      lines[#lines + 1] = "\n" .. bridge.word(question.multi_select and "question_hint_many" or "question_hint")
    end
    local answer, _, code = bridge.ask({
      text = (asker.heading and asker.heading .. "\n" or "") .. table.concat(lines, "\n"),
      choices = choices,
      owner = asker.owner,
      asker = asker.build,
      many = question.multi_select,
      typed = typed,
    })
    if not answer then
      return denial(code, "denied")
    end
    answers[question.question] = question.multi_select and table.concat(answer, ", ") or answer
  end
  return { allow = true, answers = answers }
end

--- Puts a request to the owner, whatever the `request` filters would say.
---@param request bridge.AgentRequest
---@param asker bridge.Asker
---@return bridge.AgentDecision
function approval.ask(request, asker)
  return kinds[request.kind](request, asker)
end

--- Decides what a run asks: by the `request` filters if one has a decision, and otherwise by asking. Only the owner
--- approves, so a request that was made in another user's private chat goes to the owner's.
---@param event bridge.RequestEvent
---@param request bridge.AgentRequest|{ project: string?, build: integer? }
---@return bridge.AgentDecision
local function decide(event, request)
  local run, home = event.run, bridge.chat.home()
  local asker = { dir = event.dir, name = event.name, owner = not event.name, run = true }
  asker.chat = event.name and home ~= run.chat and home or nil
  for _, b in ipairs(run.build and assert(bridge.build.list()) or {}) do
    if b.id == run.build then
      request.project, request.build = b.project, b.id
      asker = { heading = bridge.word("build_asks", b), owner = true, run = true, build = build.origin(b) }
    end
  end
  return bridge.apply("request", request) or request.unasked and { allow = true } or approval.ask(request, asker)
end

---@param event bridge.RequestEvent
bridge.on("request", function(event)
  bridge.agent.decide(event.id, function(request)
    return decide(event, request)
  end)
end)

return approval
