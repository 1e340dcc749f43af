---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---What attachments and links hold. Files are removed when the handler ends.
---@class bridge.media
bridge.media = {}

---What a link gave. Strangers wrote every text in it.
---@class bridge.Link
---@field url string # The link, after redirects.
---@field kind? string # page, text, file or video.
---@field blocked? string # Why the link could not be read, such as login_wall.
---@field no_transcript? string # Why a video that was found has no transcript.
---@field detail? string # The cause behind either reason.
---@field title? string # The title.
---@field author? string # The author or uploader.
---@field published? string # The date of publication, as YYYY-MM-DD.
---@field description? string # The page's excerpt or the video's description.
---@field duration? number # A video's length in seconds.
---@field text? string # The readable text or the transcript.
---@field text_from? string # For a transcript: subtitles or audio.
---@field truncated? boolean # Whether the text was cut at the limit.
---@field path? string # Where a PDF or image was saved.

---Downloads an attachment, with several tries.
---
---The code is too_big past Telegram's limit of 20 MB.
---@param file bridge.Attachment # One of a message's attachments.
---@return string? result Its path.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.media.download(file) end

---Tells whether a link, as written, leads to a non-public host.
---
---It looks no name up, so a public name with a private address counts as public.
---@param url string # The link.
---@param allow? string[] # What counts as public all the same, as in the setting media_allow.
---@return boolean result True if so.
function bridge.media.looks_private(url, allow) end

---Reads a public page, or a video's metadata and transcript, as `bridge media` does.
---@param url string # The link.
---@return bridge.Link? result What there is, with `blocked` if the link could not be read.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.media.read(url) end
