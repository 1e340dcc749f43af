-- Quick looks at the computer, which answer at once even while an agent runs.

for _, name in ipairs({ "now", "tasks", "changes", "system", "disk", "loops", "directives" }) do
  bridge.command({
    name = name,
    run = function(msg)
      msg:reply(require("palette")[name](msg))
    end,
  })
end
