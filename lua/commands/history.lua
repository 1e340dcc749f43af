-- Lists the earlier conversations of this chat or topic, and reopens one.

local format = require("format")
local latest = require("features.projects.latest")

local PAGE = 8

---@param at bridge.Message|bridge.Press
---@param page { words: string, skip: integer }
local function list(at, page)
  local text, buttons, count = bridge.text, {}, 0
  for _, past in ipairs(assert(bridge.agent.history())) do
    local thread = type(past.about) == "table" and past.about.key and past.about
    local title = thread and (thread.project and thread.project .. ": " or "") .. past.title
    if title and (page.words == "" or text.contains(text.lower(title), page.words)) then
      count = count + 1
      local age = format.duration(bridge.time.now() - past.last)
      buttons[#buttons + 1] = count > page.skip and #buttons < PAGE and { {
        text = bridge.word("button_continue", { title = text.truncate(title, 48), age = age }),
        action = "history_open",
        data = { thread = thread, session = past.session, title = title },
        owner = at.owner,
        keep = true,
      } } or nil
    end
  end
  if count > page.skip + PAGE then
    local further = { words = page.words, skip = page.skip + PAGE }
    buttons[#buttons + 1] = {
      { text = bridge.word("button_more_found"), action = "history", data = further, owner = at.owner, keep = true },
    }
  end
  at:reply({ text = bridge.word(#buttons > 0 and "history_choose" or "history_none"), buttons = buttons })
end

bridge.action({ name = "history", run = list })
bridge.command({
  name = "history",
  run = function(msg)
    list(msg, { words = bridge.text.lower(msg.args), skip = 0 })
  end,
})

bridge.action({
  name = "history_open",
  ---@param past { thread: bridge.Thread, session: string, title: string }
  run = function(press, past)
    local reopened, _, code = bridge.agent.reopen(past.thread.key, past.session)
    if not reopened then
      return press:reply(bridge.word(code == "busy" and "handoff_busy" or "history_gone"))
    end
    latest.note(press --[[@as bridge.Message]], past.thread)
    press:reply({
      text = bridge.word("history_opened", past),
      origin = { kind = "conversation", thread = past.thread, session = past.session },
    })
  end,
})
