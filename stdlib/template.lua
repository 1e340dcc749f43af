-- Fills the placeholders of words and prompts.

--- How a word's placeholder shows its value. The plain {name} is escaped, so that anyone's text stays text.
local styles = { [""] = "escape", code = "code", block = "code_block" }

---@param source table
---@param key string
---@param values table?
---@param markdown boolean
---@return string
local function fill(source, key, values, markdown)
  local template = source[key] or error("there is no word or prompt named " .. tostring(key), 3)
  if type(template) == "function" then
    return template(values or {})
  elseif not values then
    return template
  end
  return (template:gsub("{([%w_]+):?(%a*)}", function(name, style)
    local value = values[name]
    if value == nil or value == "" then
      return ""
    elseif markdown and style == "long" then
      return bridge.text.fold(bridge.text.code_block(tostring(value)))
    elseif markdown and style == "at" then
      return bridge.text.local_time(values.at or 0, tostring(value))
    elseif markdown and styles[style] then
      return bridge.text[styles[style]](tostring(value))
    end
    return tostring(value)
  end))
end

--- Words something as Markdown. In `bridge.words`, `{name}` shows a value as plain text, `{name:code}` as code,
--- `{name:block}` as a code block and `{name:raw}` as it is. `{name:long}` is a block that is folded when it is long,
--- and `{name:at}` stands for the moment in the value `at`, which the phone shows in its own zone. A word may also be
--- a function of the values.
---@param key string
---@param values? table<string, any>
---@return string
function bridge.word(key, values)
  return (fill(bridge.words, key, values, true))
end

--- Fills one of `bridge.prompts`. Values go in as they are.
---@param key string
---@param values? table<string, any>
---@return string
function bridge.prompt(key, values)
  return (fill(bridge.prompts, key, values, false))
end
