// Package skills embeds the Claude Code skills that `bridge skills install` copies out.
package skills

import "embed"

// Files holds one folder for each skill.
//
//go:embed */SKILL.md
var Files embed.FS
