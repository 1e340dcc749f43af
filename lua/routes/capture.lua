-- The owner's links, files and forwards are filed in the notes, unless they belong to a conversation.

local build = require("features.builds.build")
local capture = require("features.capture.capture")
local conversation = require("conversation")
local directives = require("features.capture.directives")
local recent = require("features.capture.recent")
local shared = require("features.capture.shared")
local voice = require("voice")

-- A forward goes where the text just before it went, if that has claimed it.
bridge.route({
  name = "follow",
  forwards = true,
  match = function(msg)
    return msg.lead and (msg.lead.note or msg.lead.directive or msg.lead.build) and msg.lead, "because_follows"
  end,
  run = function(msg, lead)
    if lead.build then
      return build.start(msg, lead.build)
    elseif lead.directive then
      return directives.follow(msg, lead.directive)
    end
    capture.save(msg, "", lead.note.path)
  end,
})

bridge.route({
  name = "join",
  forwards = true,
  match = function(msg)
    if shared.what(msg) then
      return shared.joins(msg)
    end
  end,
  run = function(msg)
    conversation.talk(msg)
  end,
})

bridge.route({
  name = "capture",
  forwards = true,
  match = function(msg)
    local what = msg.owner and shared.what(msg)
    return what, what or nil
  end,
  run = capture.file,
})

bridge.filter({ name = "just_filed", on = "run", run = recent.tell })

-- These two come in the middle of a run, whose answer rings.

---@param failed bridge.DownloadFailedEvent
bridge.on("download_failed", function(failed)
  bridge.send({ text = capture.download_failure(failed.file, failed.code, failed.error), silent = true })
end)

---@param parcel bridge.ParcelEvent
bridge.on("parcel", function(parcel)
  if parcel.say then
    return voice.answer(parcel.say, { silent = true })
  end
  bridge.send({ file = { path = parcel.path }, text = parcel.caption, silent = true })
end)
