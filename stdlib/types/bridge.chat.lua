---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Messages from the bot. They are stored when the handler next waits or ends, and then sent in order; handling an event again after a crash sends none of them twice.
---@class bridge.chat
bridge.chat = {}

---A table used by `bridge.chat.send`.
---@class bridge.chat.SendOptions
---@field text? string # Markdown, at most 1 MB. A long text is split. With a file, its caption.
---@field plain? boolean # Show the text as it is, not as Markdown.
---@field rich? boolean # Show tables and headings as such, where Telegram can. An edit then replaces more than the last part.
---@field chat? integer # An allowed chat. By default where the event came from, or the owner's.
---@field thread? integer # A topic in that chat.
---@field silent? boolean # Do not ring the phone.
---@field reply_to? integer # The message_id of a message to quote.
---@field buttons? bridge.Button[][] # Rows of buttons, at most 100 in all.
---@field reply_box? boolean # Open the reply box on the phone. Not with buttons.
---@field origin? any # Plain data that comes back with a swipe-reply. Its kind names a bridge.origin.
---@field file? bridge.chat.SendOptionsFile # A file to send, at most 50 MB.
---@field await? boolean # Open the message for chat.answer, until chat.wait is done with it.

---A table used by `bridge.chat.SendOptions`.
---@class bridge.chat.SendOptionsFile
---@field path? string # The file to read now.
---@field content? string # Its content, instead of a path.
---@field name? string # Its name in the chat. By default the path's.
---@field as? "document"|"photo"|"voice"|"auto" # How to show it. By default as a document; with auto, a picture as a photo.

---A table used by `bridge.chat.edit`.
---@class bridge.chat.EditOptions
---@field id integer # What chat.send returned.
---@field text? string # New Markdown that fits in one message. By default the text stays.
---@field plain? boolean # Show the text as it is, not as Markdown.
---@field buttons? bridge.Button[][] # New rows of buttons. By default the buttons go.
---@field progress? boolean # It only shows that work goes on, so it waits for room in the chat, and a later edit replaces it.

---A table used by `bridge.chat.create_topic`.
---@class bridge.chat.CreateTopicOptions
---@field name string # Plain text. It is cut at 120 characters.
---@field mark? string # One emoji. It is the topic's icon if Telegram has that one, and otherwise goes before the name.
---@field chat? integer # An allowed chat. By default where the event came from.

---A message from an allowed user.
---@class bridge.MessageData
---@field id integer # The number under which the message is stored.
---@field time number # When it was sent.
---@field from bridge.User # Who sent it to the bot.
---@field kind "text"|"photo"|"document"|"video"|"audio"|"voice"|"sticker"|"location"|"contact"|"poll"|"checklist"|"dice"|"invoice"|"game"|"giveaway"|"story"|"widget"|"other" # What it holds.
---@field text string # The text or caption, less a leading mention of the bot. A sticker's emoji. A poll or the like, written out.
---@field formatting? bridge.MessageDataFormatting # How the text is formatted, for bridge.text.markdown.
---@field urls bridge.URL[] # The links in it.
---@field attachments bridge.Attachment[] # The files in it.
---@field forward? bridge.MessageDataForward # Set when the words are someone else's.
---@field location? bridge.MessageDataLocation # A shared place.
---@field contact? bridge.MessageDataContact # A shared contact.
---@field quote? bridge.MessageDataQuote # What it replies to.
---@field chat integer # The chat's id.
---@field thread integer # The topic's id, or 0.
---@field message_id integer # Telegram's id for the message.
---@field owner boolean # The owner sent it.
---@field typed string # The sender's own words: the text, less anything forwarded.
---@field command? string # The word of a /command, in lower case.
---@field args string # What follows the command, trimmed.
---@field parts? bridge.Content[] # Each message of an album, a burst of forwards or a long paste.
---@field edited? boolean # It is a new version of an earlier message.
---@field again? boolean # It is being retried, or it is an edit that took the place of a waiting message.
---@field opened? boolean # It was typed outside any topic, so Telegram opened its topic for it.
---@field route? string # The route that a retry asked for.
---@field swiped? bridge.Sent # The bot's message that it replies to.
---@field previous? bridge.Sent # The bot's latest message here before it, or in any topic if it opened its own.
---@field lead? any # For a forward, what the handler of the text just before it gave to inbox.claim.
---@field stopped? integer # For /stop and PAUSE, how many runs it has already ended.

---The sender of a message or a press.
---@class bridge.User
---@field id integer # Telegram's id for the user.
---@field name string # The name that the user chose.

---A table used by `bridge.MessageData`.
---@class bridge.MessageDataFormatting
---@field text string # The text as it came.
---@field spans bridge.MessageDataFormattingSpans[] # Its formatted stretches.

---A table used by `bridge.MessageDataFormatting`.
---@class bridge.MessageDataFormattingSpans
---@field kind string # Telegram's name for it, such as code, pre, strikethrough or text_link.
---@field from integer # How many bytes come before it.
---@field to integer # How many bytes come before its end.
---@field value? string # A link's address, a code block's language, a time, or what starts a line.

---A link in a message.
---@class bridge.URL
---@field url string # The address as written, which may lack a scheme.
---@field hidden? boolean # The address is behind link text, not in the text.

---A table used by `bridge.MessageData`.
---@class bridge.MessageDataForward
---@field kind string # user, hidden_user, chat, channel, or bot for a message sent through another bot.
---@field name string # The author's name, where Telegram gives one.
---@field time? number # When the author sent it.
---@field link? string # The t.me address of the message, or else of its author, if there is one.

---A table used by `bridge.MessageData`.
---@class bridge.MessageDataLocation
---@field latitude number # Degrees north.
---@field longitude number # Degrees east.
---@field name? string # A venue's name and address.

---A table used by `bridge.MessageData`.
---@class bridge.MessageDataContact
---@field name string # The contact's name.
---@field phone string # The phone number.
---@field vcard? string # All else about the contact, as a vCard.

---A table used by `bridge.MessageData`.
---@class bridge.MessageDataQuote
---@field kind? string # What it holds, as for a message.
---@field text string # The part that was selected, or else the whole text.
---@field partial? boolean # Only a part of it was selected.
---@field from? string # Its author's name.
---@field from_this_bot? boolean # This bot sent it.
---@field message_id? integer # Telegram's id for it, when it is in this chat.
---@field formatting? bridge.MessageDataFormatting # How the text is formatted, for bridge.text.markdown.
---@field urls? bridge.URL[] # The links in it.
---@field attachments? bridge.Attachment[] # The files in it.
---@field forward? bridge.MessageDataForward # Where it comes from, if it is a forward or in another chat.
---@field location? bridge.MessageDataLocation # A shared place.
---@field contact? bridge.MessageDataContact # A shared contact.

---What one Telegram message holds.
---@class bridge.Content
---@field id integer # The number under which the message is stored.
---@field time number # When it was sent.
---@field from bridge.User # Who sent it to the bot.
---@field kind "text"|"photo"|"document"|"video"|"audio"|"voice"|"sticker"|"location"|"contact"|"poll"|"checklist"|"dice"|"invoice"|"game"|"giveaway"|"story"|"widget"|"other" # What it holds.
---@field text string # The text or caption, less a leading mention of the bot. A sticker's emoji. A poll or the like, written out.
---@field formatting? bridge.MessageDataFormatting # How the text is formatted, for bridge.text.markdown.
---@field urls bridge.URL[] # The links in it.
---@field attachments bridge.Attachment[] # The files in it.
---@field forward? bridge.MessageDataForward # Set when the words are someone else's.
---@field location? bridge.MessageDataLocation # A shared place.
---@field contact? bridge.MessageDataContact # A shared contact.
---@field quote? bridge.MessageDataQuote # What it replies to.

---A tap on one of the bot's buttons.
---@class bridge.PressData
---@field chat integer # The chat's id.
---@field thread integer # The topic's id, or 0.
---@field id integer # The number under which the press is stored.
---@field from bridge.User # Who pressed.
---@field owner boolean # The owner pressed.
---@field message_id integer # Telegram's id for the message with the button.
---@field refused? "expired"|"owner_only" # Why the press does not count.
---@field button? bridge.Button # The button, unless the press was refused.
---@field message? bridge.Sent # The message with the button, if it is still known.

---Sends a message or a file.
---@param options bridge.chat.SendOptions # What to send, and where.
---@return integer? result The id for chat.edit and chat.delete.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.chat.send(options) end

---Changes the text or buttons of a message, without ringing the phone.
---
---Of a text that was split, it changes the last part.
---@param options bridge.chat.EditOptions # The message and its new content.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.chat.edit(options) end

---Deletes one of the bot's messages, for up to 48 hours.
---@param id integer # What chat.send returned.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.chat.delete(id) end

---Puts an emoji on a message in this event's chat.
---
---Telegram takes only some, such as 👍 👌 👀 🤔 🔥 🎉 ✍ ⚡, and not ✅ or ❌. It goes behind any message.
---@param message_id integer # Telegram's id for the message.
---@param emoji string # The reaction.
---@param passing? boolean # An answer is to follow, so of a great many such reactions only the latest go.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.chat.react(message_id, emoji, passing) end

---Shows or ends "typing" where the event came from.
---
---It is refreshed every 4 seconds, and ends with the handler.
---@param on boolean # Whether to show it.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.chat.typing(on) end

---Shows work in progress in one silent message.
---
---It appears after a second, updates are coalesced, and it is deleted when the handler ends.
---@param text? string # The Markdown to show. Without it the message goes.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.chat.progress(text) end

---Answers a press with words that show for a moment, and leave nothing in the chat.
---
---It fails once the handler has waited for anything, or the press is a few seconds old.
---@param text string # Markdown, of which 200 characters show, with no formatting.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.chat.toast(text) end

---Tells whether a chat has topics: a forum, or a private chat in Threaded Mode.
---@param chat? integer # An allowed chat. By default where the event came from.
---@return boolean? result True if so.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.chat.has_topics(chat) end

---Makes a topic. In a group the bot needs the right to manage topics.
---@param options bridge.chat.CreateTopicOptions # How it looks, and where.
---@return integer? result Its id, for thread. Handling an event again after a crash finds the same topic.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.chat.create_topic(options) end

---Renames and marks a topic, once the chat has room for that.
---@param thread integer # The topic's id.
---@param options bridge.chat.CreateTopicOptions # How it looks from now on, and where it is.
---@return true? ok
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.chat.edit_topic(thread, options) end

---Finds the owner's chat.
---@return integer? result Its id.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.chat.home() end

---Waits for the answer to a message that this handler sent with await.
---
---After a restart the handler runs again and finds its question still open, with the answers that it has had. bridge.ask does all of this for the usual kinds of question.
---@param id integer # What chat.send returned.
---@param timeout bridge.Duration # How long to wait.
---@return any result The value given to chat.answer. The code is timeout, or withdrawn when an agent no longer needs it.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.chat.wait(id, timeout) end

---Hands a value to the handler that waits on a message.
---@param id integer # The message's id.
---@param value any # Plain data for chat.wait to return.
---@param more? boolean # Leave the message open for further answers.
---@return boolean? result Whether one was waiting. The code is answered if it has had its answer and is still at work.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.chat.answer(id, value, more) end

---Tells whether a handler waits on a message.
---@param id integer # The message's id.
---@return boolean? result True if so.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.chat.is_open(id) end

---Counts the messages that handlers wait on.
---@return integer? result The number.
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.chat.open_questions() end
