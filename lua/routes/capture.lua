-- The owner's links, files and forwards are filed in the notes, unless they belong to a conversation.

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

bridge.route({
  name = "follow",
  order = 69,
  forwards = true,
  match = function(msg)
    return msg.forward and require("forwards").lead(msg), "because_follows"
  end,
  run = function(msg, lead)
    require(lead.module).follow(msg, lead.data)
  end,
})

bridge.route({
  name = "join",
  order = 70,
  forwards = true,
  match = function(msg)
    if shared(msg) then
      return require("capture").joins(msg)
    end
  end,
  run = function(msg)
    require("conversation").talk(msg)
  end,
})

bridge.route({
  name = "capture",
  order = 71,
  forwards = true,
  match = function(msg)
    local what = msg.owner and shared(msg)
    return what, what or nil
  end,
  run = function(msg)
    require("capture").file(msg)
  end,
})

---@param failed bridge.DownloadFailedEvent
bridge.on("download_failed", function(failed)
  bridge.send(require("capture").download_failure(failed.file, failed.code, failed.error))
end)

---@param parcel bridge.ParcelEvent
bridge.on("parcel", function(parcel)
  if parcel.say then
    return require("voice").answer(parcel.say)
  end
  bridge.send({ file = { path = parcel.path }, text = parcel.caption })
end)
