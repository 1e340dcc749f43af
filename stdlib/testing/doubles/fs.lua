-- Files in memory. Paths are taken as they are written.

local tables = require("stdlib.tables")

---@class bridge.testing.Bot
---@field files table<string, string> The content of each file, by path.

---@param path string
---@return nil, string, string
local function missing(path)
  return nil, path .. ": no such file or directory", "not_found"
end

---@type bridge.testing.Double
return function(fake, bot, world)
  local folders = {}
  bot.files = {}

  ---@param folder string
  ---@return string[]
  local function names_in(folder)
    local prefix, names = folder == "." and "" or folder:gsub("/$", "") .. "/", {}
    for path in pairs(tables.merge(tables.merge({}, bot.files), folders)) do
      local name = path:sub(1, #prefix) == prefix and path:match("^[^/]+", #prefix + 1)
      if name then
        names[name] = true
      end
    end
    return tables.keys(names)
  end

  function fake.fs.read(path)
    if not bot.files[path] then
      return missing(path)
    end
    return bot.files[path]
  end

  function fake.fs.write(path, content)
    bot.files[path] = content
  end

  function fake.fs.append(path, content)
    bot.files[path] = (bot.files[path] or "") .. content
  end

  function fake.fs.mkdir(path)
    folders[path] = true
  end

  function fake.fs.stat(path)
    local content = bot.files[path]
    if not content and not folders[path] and path ~= "." and #names_in(path) == 0 then
      return missing(path)
    end
    local kind = content and "file" or "folder"
    return { name = path:match("[^/]*$"), path = path, type = kind, size = #(content or ""), modified = world.now }
  end

  function fake.fs.list(path)
    if bot.files[path] then
      return nil, path .. " is not a folder"
    elseif not fake.fs.stat(path) then
      return missing(path)
    end
    local entries = {}
    for i, name in ipairs(names_in(path)) do
      entries[i] = fake.fs.stat(path == "." and name or path:gsub("/$", "") .. "/" .. name)
    end
    return entries
  end

  function fake.fs.remove(path)
    if not fake.fs.stat(path) then
      return missing(path)
    elseif #names_in(path) > 0 then
      return nil, path .. ": directory not empty"
    end
    bot.files[path], folders[path] = nil, nil
  end
end
