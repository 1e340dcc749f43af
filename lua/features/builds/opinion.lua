-- Has another engine read a build's change.

local agent = require("features.agent.agent")
local computers = require("features.computers.computers")
local conversation = require("conversation")
local engines = require("features.agent.engines")
local message = require("stdlib.message")

local opinion = {}

--- Makes a button for each engine but the build's own.
---@param b bridge.Build
---@return bridge.Button[]?
function opinion.buttons(b)
  local row, own = {}, engines.on(computers.of(b.worktree.repo), b.run.engine)
  for i, engine in ipairs(b.work.commits > 0 and engines.besides(own) or {}) do
    local from = b.work.since or b.worktree.base
    local data = { engine = engine.name, dir = b.worktree.repo, from = from, to = b.work.commit }
    local text = bridge.word("button_review_by", { agent = engine.title })
    row[i] = { text = text, action = "build_opinion", data = data, owner = true, keep = true }
  end
  return row[1] and row
end

--- The review goes under the build's origin, so a swipe on it hands it to the build.
---@param msg bridge.Message
---@param origin table
---@param run bridge.Run?
---@param problem string?
function agent.finish.opinion(msg, origin, run, problem)
  local text = run and engines.word("build_opinion", run.engine, { review = run.text }) or problem --[[@as string]]
  conversation.deliver(text, { origin = origin, reply_to = msg.message_id })
end

bridge.action({
  name = "build_opinion",
  run = function(press, data)
    local msg = message.wrap({
      id = press.id, chat = press.chat, thread = press.thread, message_id = press.message_id, owner = press.owner,
      time = bridge.time.now(), kind = "text", text = "", typed = "", urls = {}, attachments = {},
    })
    local prompt = bridge.prompt("build_review", data)
    local options = {
      prompt = prompt, profile = "project", dir = data.dir, engine = data.engine, lane = "review", msg = msg,
    }
    agent.start(options, "opinion", press.message.origin)
  end,
})

return opinion
