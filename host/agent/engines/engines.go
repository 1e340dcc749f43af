// Package engines is the one list of the engines that the bridge has.
package engines

import (
	"bridge/host/agent"
	"bridge/host/agent/claude"
)

// New returns them. programs has each one's program by the engine's name, and env says where the owner's settings are.
func New(programs map[string]string, env []string) agent.Engines {
	return agent.Engines{Engine: claude.Engine{Executable: programs["claude"], Env: env}}
}
