// Package stdlib embeds the Lua library that scripts build on. It holds no policy and no wording.
package stdlib

import "embed"

// Files are the library's modules, without the prefix "stdlib." that require gives them.
//
//go:embed *.lua
var Files embed.FS

// Testing is the folder testing: the test framework and the doubles, which the daemon never loads.
//
//go:embed testing
var Testing embed.FS

// Types is the folder types: the generated stubs of the host's functions.
//
//go:embed types
var Types embed.FS
