return {
  words = {
    -- Notes and filing
    note_saved = "Saved to {path:code}",
    note_empty = "Write the note after the colon, as in `note: buy milk`.",
    note_failed = "I could not save this to your notes. Your message is kept.\n{error:block}",
    capture_filed = "Filed in {path:code}\n\n{answer:raw}",
    capture_raw = "Saved to {path:code}, without a summary.\n\n{problem:raw}",
    download_too_big = "{name:code} is over the 20 MB that Telegram lets a bot download. Send a link to it instead.",
    download_failed = "I could not download {name:code}: {error}",

    -- What is written into notes
    note_source = "telegram",
    note_source_voice = "telegram voice note",
    note_forward = "Forwarded from {name:raw}:",
    note_forward_unnamed = "Forwarded:",
    note_quote = "In reply to:",
    note_location = "{name:raw}\n\n[{latitude:raw}, {longitude:raw}]"
      .. "(https://www.openstreetmap.org/?mlat={latitude:raw}&mlon={longitude:raw})",
    note_location_title = "Location",
    note_contact = "{name:raw}: {phone:raw}",
    note_missing = "Not downloaded: {name:raw}",
    note_unreadable = "A message of a kind that the bot cannot read.",

    -- Voice
    help_voice = "Get answers as voice notes",
    voice_heard = "🎤 {text}",
    voice_not_configured = "I cannot understand voice notes yet. Set `bridge.settings.transcriber` in `init.lua`, "
      .. 'for example to `{ preset = "whisper.cpp", model = "/path/to/ggml-base.bin" }`.',
    voice_no_speech = "I heard no words in that.",
    voice_failed = "I could not transcribe that: {error}",
    voice_kept = "The audio is kept in {path:code}",
    voice_title = "Voice note",
    voice_file_name = "voice.ogg",
    voice_no_speaker = "I cannot speak yet. Set `bridge.settings.speaker` in `init.lua`, "
      .. 'for example to `{ command = { "espeak-ng", "-w", "{output}" } }`.',
    voice_not_spoken = "I could not read that aloud: {error}",
    voice_usage = "Swipe a message with /voice to hear it, or write a question after /voice. "
      .. "`/voice on` reads every answer here aloud, until `/voice off`.",
    voice_on = "I will also read my answers here aloud.",
    voice_off = "I will answer here in text.",
  },

  settings = {
    -- Notes and links

    --- Where new notes go, inside the notes folder.
    notes_inbox = "Inbox",
    --- Also save each of the owner's messages that is no command as a note.
    notes_save_all = false,
    --- The model that files what is shared. By default the setting `model`.
    ---@type string|false
    capture_model = false,
    --- The longest that filing one thing may take.
    capture_timeout = "15m",
    --- A captioned photo or file joins a conversation whose latest turn is no older than this.
    capture_joins_within = "10m",
    --- Non-public places that links may lead to, such as "192.168.1.0/24" or "wiki.lan:8080".
    ---@type string[]
    media_allow = {},
    --- How many seconds reading one link may take,
    media_seconds = 240,
    --- and how large its file or video may be.
    media_megabytes = 200,
    --- The subtitles to prefer, such as "de". By default the video's own language, then English.
    ---@type string|false
    media_language = false,
    --- The yt-dlp program.
    media_yt_dlp = "yt-dlp",

    -- Voice

    --- What transcribes: `{ preset = "whisper.cpp", model = FILE }`, `{ command = { … } }` or `{ url = …, model = … }`.
    ---@type table|false
    transcriber = false,
    --- What speaks: `{ command = { … } }` or `{ url = …, model = …, voice = … }`.
    ---@type table|false
    speaker = false,
    --- An answer of more characters is also read aloud.
    ---@type integer|false
    speak_after = false,
  },

  prompts = {
    --- The system prompt of a run that files something shared.
    capture = [[
You file what the owner shared from their phone into their notes. It is already saved raw; you add a title, a summary
and tags. Nobody can answer questions. Run one plain command at a time, with no pipe.

1. `bridge poll` prints what was shared. Read each attachment at its `path`; skip audio and video files.
2. For each link that matters, run `bridge media 'URL'` with the URL exactly as given and a timeout of 300000 ms.
   If it says `blocked`, try nothing else for that link: record the link, the reason and "retry later" in the summary,
   and add the tag retry.
3. Write the note, once, in the language of the sender's caption or else of the content:
bridge note --title 'Short title' --tag one --tag two <<'EOF'
A summary in Markdown: what it is, and the points worth keeping. Invent nothing.
EOF
4. Your last message goes to the phone, below the note's path. If the sender's own caption (a `text` with no `forward`)
   asks a question about the content, answer it. Otherwise say in one sentence what it is, or why it was blocked.]],
    capture_task = "Something was shared. Run `bridge poll` and file it.",
    --- Added to a turn whose message swipes the receipt of a note.
    capture_swiped = "It is about a saved note, which `bridge poll` shows.",
  },
}
