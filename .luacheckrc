std = "lua51"
max_line_length = 120
globals = { "bridge" }
self = false
include_files = { "lua/**/*.lua", "stdlib/**/*.lua", "examples/**/*.lua" }
files["**/*_test.lua"] = { std = "+busted", globals = { "bot" } }
