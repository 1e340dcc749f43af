-- Puts the questions and logins of MCP servers to the owner.

local forms = {}

--- The values of the buttons that give no answer.
local DENY, SKIP = { deny = true }, { skip = true }

---@param word string
---@param value any
---@return bridge.Choice
local function button(word, value)
  return { label = bridge.word(word), value = value }
end

--- Asks the owner alone, since an answer may be their consent.
---@param asker bridge.Asker
---@param options bridge.AskOptions
---@return any answer
local function ask(asker, options)
  options.text = (asker.heading and asker.heading .. "\n" or "") .. options.text
  options.chat, options.asker, options.owner = asker.chat, asker.build, true
  return (bridge.ask(options))
end

---@param answer any
---@return bridge.AgentDecision
local function refusal(answer)
  return { unanswered = answer == nil }
end

---@param question bridge.AgentQuestion
---@return bridge.Choice[]
local function choices_of(question)
  local choices = question.type == "boolean" and { button("button_yes", "true"), button("button_no", "false") } or {}
  for _, option in ipairs(question.options) do
    choices[#choices + 1] = { label = option.label }
  end
  if not question.multi_select then
    choices[#choices + 1] = question.optional and button("button_skip", SKIP) or nil
    choices[#choices + 1] = button("button_deny", DENY)
  end
  return choices
end

--- What typed text must look like, by the type of its field.
local SHAPES = { text = "", number = "^%-?%d+%.?%d*$", integer = "^%-?%d+$" }

--- Asks for one field until the answer fits.
---@param question bridge.AgentQuestion
---@param text string What goes above it.
---@param asker bridge.Asker
---@return string|table|nil answer Its text, DENY or SKIP.
local function field(question, text, asker)
  local shape, about = SHAPES[question.type], { question = question.question, about = question.header or "" }
  text = text .. "\n\n" .. bridge.word("form_field", about)
  text = shape and text .. "\n" .. bridge.word("form_hint_" .. question.type) or text
  while true do
    local many = question.multi_select
    local answer = ask(asker, { text = text, choices = choices_of(question), many = many, typed = shape ~= nil })
    if many and answer then
      return answer[1] and table.concat(answer, "\n") or question.optional and SKIP or DENY
    elseif type(answer) ~= "string" or not shape or answer:find(shape) then
      return answer
    end
  end
end

--- A server asks for some values, for a yes, or for a page to be opened.
---@param request bridge.AgentRequest
---@param asker bridge.Asker
---@return bridge.AgentDecision
function forms.form(request, asker)
  local message = bridge.text.truncate(bridge.text.visible(request.subject), 2000)
  local text, answers = bridge.word("form", { server = request.tool, message = message }), {}
  if not request.questions then
    text = request.detail and text .. "\n\n" .. bridge.word("form_page", { page = request.detail }) or text
    local choices = { button(request.detail and "button_done" or "button_allow", true), button("button_deny", DENY) }
    local answer = ask(asker, { text = text, choices = choices })
    return answer == true and { allow = true } or refusal(answer)
  end
  for _, question in ipairs(request.questions) do
    local answer = field(question, text, asker)
    if answer == nil or answer == DENY then
      return refusal(answer)
    end
    answers[question.question] = answer ~= SKIP and answer or nil
  end
  return { allow = true, answers = answers }
end

--- A server needs a login. Its page ends on an address that only the computer can load, so the owner sends that.
---@param request bridge.AgentRequest
---@param asker bridge.Asker
---@return bridge.AgentDecision
function forms.login(request, asker)
  local text = bridge.word("login", { server = request.tool, page = request.detail })
  local choices = { button("button_done", true), button("button_skip", SKIP) }
  while true do
    local answer = ask(asker, { text = text, choices = choices, typed = true })
    if type(answer) ~= "string" then
      return answer == true and { allow = true } or refusal(answer)
    elseif answer:find("^%S+[?&]code=%S+$") then
      return { allow = true, answers = { login = answer:find("^https?://") and answer or "http://" .. answer } }
    end
    text = bridge.word("login_again")
  end
end

return forms
