// Package hooks serves Claude Code sessions that the bridge did not start: it relays their permission prompts, and
// notices when one ends its turn without replying to a message that it took.
package hooks
