---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Markdown notes in the notes folder. Nothing here overwrites a note or leaves the folder.
---@class bridge.notes
bridge.notes = {}

---A note to save.
---@class bridge.Note
---@field key? string # Saving again under the same key writes nothing.
---@field text? string # The Markdown body.
---@field title? string # Names the file; the first line of the text does otherwise.
---@field source? string # Where it came from.
---@field tags? string[] # Tags for the front matter.
---@field time? number # When it was written; now by default.
---@field attachments? bridge.NoteFile[] # Files to copy beside the note and link.
---@field untrusted? boolean # Makes embeds, HTML and plugin code inert.

---A file to keep with a note.
---@class bridge.NoteFile
---@field path string # The file to copy.
---@field name? string # The name its sender gave it, which is made safe.

---Where a note went.
---@class bridge.SavedNote
---@field path string # Relative to the notes folder, with forward slashes.
---@field repeat boolean # The key was already saved, so this text was not written.
---@field raw? boolean # It is a capture that no run has filed yet.

---Creates a note in the inbox, or adds to the note at a path.
---
---Handling an event again after a crash writes nothing twice. The codes are bad_path, bad_attachment, empty, too_big, write_failed, and missing when the folder has vanished.
---@param note bridge.Note # What to save.
---@param path? string # A note to add to, such as Ideas/garden.md. It is created if need be.
---@return bridge.SavedNote? result Where it went.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.notes.save(note, path) end

---Saves this event's message raw, as untrusted text.
---
---It is then the one note that this handler's capture run can file. Its key is the message's.
---@param note bridge.Note # What to save.
---@return bridge.SavedNote? result Where it went.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.notes.capture(note) end

---Looks up what has become of this handler's capture.
---@return bridge.SavedNote? result Where it is now, or nil.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.notes.captured() end
