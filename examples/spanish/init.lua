-- The bot in Spanish. words.lua holds what it says; this file adds what it understands, and tells the agent.

for _, word in ipairs({ "vale", "gracias", "de acuerdo", "perfecto" }) do
  table.insert(bridge.settings.acknowledgements, word)
end

bridge.prompts.chat = bridge.prompts.chat .. "\n\nAnswer in Spanish."
