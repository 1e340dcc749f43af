-- The buttons under a diff, and a swipe on one.

local diff = require("features.builds.diff")

bridge.action({
  name = "diff_file",
  run = function(_, data)
    diff.file(data.view, data.file)
  end,
})

bridge.action({
  name = "diff_list",
  run = function(press, data)
    diff.turn(data.view, data.skip, press.message.id)
  end,
})

bridge.action({
  name = "diff_page",
  run = function(_, data)
    diff.page(data.view)
  end,
})

bridge.action({
  name = "diff_patch",
  run = function(_, data)
    diff.patch(data.view)
  end,
})

bridge.filter({ name = "swiped_diff", on = "run", run = diff.name_swiped })
