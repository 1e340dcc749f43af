return { words = {}, settings = {}, prompts = {} }
