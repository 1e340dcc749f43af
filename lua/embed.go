// Package lua embeds the shipped behaviour: routes, commands, prompts, words and settings.
package lua

import "embed"

// Files are the shipped modules and their tests.
//
//go:embed *.lua */*.lua */*/*.lua
var Files embed.FS

// Tables are the modules that a user's own version is laid over, so that one from before an upgrade lacks nothing.
//
//go:embed settings.lua words.lua prompts.lua
var Tables embed.FS
