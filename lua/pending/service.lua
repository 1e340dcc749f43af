return {
  words = {
    -- Upkeep

    database_damaged = "My database is damaged, so I am stopping. Run `bridge doctor` on the computer. Telegram keeps "
      .. "what you send meanwhile for 24 hours.",
  },
  settings = {
    -- Upkeep

    --- Days to keep finished messages, runs and downloaded media: at least 2. `false` or 0 keeps them for ever.
    ---@type number|false
    retention_days = 90,
  },
  prompts = {},
}
