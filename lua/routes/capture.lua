-- The owner's links, files and forwards are filed in the notes, unless they belong to a conversation.

local build = require("features.builds.build")
local capture = require("features.capture.capture")
local conversation = require("conversation")
local directives = require("features.capture.directives")
local voice = require("voice")

--- Says what a message shares. Forwards that follow typed text go where that text goes.
---@param msg bridge.Message
---@return string?
local function shared(msg)
  if msg.forward then
    return "because_forward"
  elseif msg.location or msg.contact then
    return "because_place"
  end
  for _, part in ipairs(msg.parts or { msg }) do
    if not part.forward then
      for _, url in ipairs(part.urls) do
        if url.hidden or url.url:find("^%a+://") then
          return "because_link"
        end
      end
      if #part.attachments > 0 then
        return "because_attachment"
      end
    end
  end
end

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
    if shared(msg) then
      return capture.joins(msg)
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
    local what = msg.owner and shared(msg)
    return what, what or nil
  end,
  run = capture.file,
})

---@param failed bridge.DownloadFailedEvent
bridge.on("download_failed", function(failed)
  bridge.send(capture.download_failure(failed.file, failed.code, failed.error))
end)

---@param parcel bridge.ParcelEvent
bridge.on("parcel", function(parcel)
  if parcel.say then
    return voice.answer(parcel.say)
  end
  bridge.send({ file = { path = parcel.path, as = "auto" }, text = parcel.caption })
end)
