-- The snapshots of a checkout. A scripted turn's `edits` are its changes.

---@class bridge.testing.Bot
---@field work bridge.testing.Work

---@class bridge.testing.World
---@field changes fun(run: bridge.testing.Run): bridge.Changes? # Records what a turn has changed.

---@type bridge.testing.Double
return function(fake, bot, world)
  ---@class bridge.testing.Work
  ---@field turns { changes: bridge.Changes, conversation: string, undone: boolean? }[] Those that changed something.
  ---@field changed_since table<string, boolean> The files that an undo must leave alone.
  ---@field refusal? string The code with which every call fails, such as "busy".
  local work = { turns = {}, changed_since = {} }
  bot.work = work

  function world.changes(run)
    if run.profile ~= "work" or not run.edits then
      return nil
    end
    local files, id = {}, "turn-" .. #work.turns + 1
    for i, path in ipairs(run.edits) do
      files[i] = { path = path, number = i, insertions = 1, deletions = 0, binary = false, secret = false }
    end
    local changes = {
      id = id, began = world.now, range = { dir = "/snapshots", from = "before-" .. id, to = id },
      listing = { total = #files, insertions = #files, deletions = 0, files = files }, beyond = { count = 0 },
    }
    table.insert(work.turns, { changes = changes, conversation = run.conversation })
    return changes
  end

  ---@param double fun(turn: table, options: table): any, string?, string?
  ---@return function
  local function for_turn(double)
    return function(options)
      for i = work.refusal and 0 or #work.turns, 1, -1 do
        local turn = work.turns[i]
        local latest = not options.id and not turn.undone and turn.conversation == options.conversation
        if latest or turn.changes.id == options.id then
          return double(turn, options)
        end
      end
      return nil, "there is no such turn", work.refusal or "none"
    end
  end

  function fake.work.prepare()
    if work.refusal then
      return nil, "the folder cannot be stored", work.refusal
    end
  end

  fake.work.changes = for_turn(function(turn)
    return turn.changes
  end)

  fake.work.undo = for_turn(function(turn, options)
    if (turn.undone == true) ~= (options.redo == true) then
      return nil, "that has been done already", "done"
    end
    local done = world.merge({ restored = { count = 0, names = {} }, kept = { count = 0, names = {} } }, turn.changes)
    for _, file in ipairs(turn.changes.listing.files) do
      local list = work.changed_since[file.path] and done.kept or done.restored
      list.count, list.names[list.count + 1] = list.count + 1, file.path
    end
    turn.undone = not options.redo
    return done
  end)
end
