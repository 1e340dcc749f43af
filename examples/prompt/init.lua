-- Adds to the system prompt of conversations, and so keeps what later versions improve in it.

bridge.prompts.chat = bridge.prompts.chat .. "\n\nUse metric units, and answer in at most five sentences."
