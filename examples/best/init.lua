-- `/best shop: add a till` runs one task as three builds. When all have reported, keep one and the others go.

local build = require("features.builds.build")
local findings = require("features.builds.findings")
local merge = require("features.builds.merge")
local review = require("features.builds.review")

local TRIES = 3

bridge.command({
  name = "best",
  help = "Build one task three times, and keep the best",
  owner = true,
  run = function(msg)
    local name, task = msg.args:match("^(.-)%s*:%s*(.+)$")
    local match = name and bridge.project.resolve(name)
    if not (match and match.exact) then
      return msg:reply("Write it as `/best project: task`, with the project's whole name.")
    end
    bridge.store.set("best:" .. msg.id, true)
    for _ = 1, TRIES do
      build.start(msg, { act = "build", words = task, project = match.project })
    end
  end,
})

bridge.on("build_finished", function(finished)
  local key, tries = "best:" .. finished.event, {}
  local lines = { "Which build is best? The others are discarded." }
  if not bridge.store.get(key) then
    return
  end
  for _, b in ipairs(assert(bridge.build.list(100))) do
    if b.event == finished.event and b.state ~= "finished" then
      return
    elseif b.event == finished.event and b.work and b.work.commits > 0 then
      tries[#tries + 1] = review.of(b)
      local size = ("+%d −%d"):format(b.work.insertions, b.work.deletions)
      lines[#lines + 1] = ("**%d** (%s) %s"):format(b.id, size, findings.check(b):match("[^\n]*"))
    end
  end
  -- Builds can end together, and only one of them may ask.
  local asker = bridge.store.update(key, function(old)
    return old == true and finished.id or old
  end)
  if asker == finished.id and #tries > 1 then
    local row = {}
    for i, try in ipairs(tries) do
      row[i] = { text = "Keep " .. try.origin.id, action = "best_keep", data = { tries = tries, i = i }, owner = true }
    end
    bridge.send({ text = table.concat(lines, "\n"), buttons = { row } })
  end
end)

bridge.action({
  name = "best_keep",
  run = function(press, data)
    for i, try in ipairs(data.tries) do
      if i ~= data.i then
        local gone, problem = bridge.worktree.discard(try.worktree)
        if not gone then
          press:reply("Build " .. try.origin.id .. " stays: " .. bridge.text.escape(problem or ""))
        end
      end
    end
    merge.plan(press, data.tries[data.i])
  end,
})
