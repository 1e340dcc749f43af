// Package engines is the one list of the engines that the bridge has.
package engines

import (
	"bridge/host/agent"
	"bridge/host/agent/acp"
	"bridge/host/agent/claude"
	"bridge/host/agent/codex"
)

// ToolsCommand is the hidden command through which an agent reaches our tools.
const ToolsCommand = acp.ToolsCommand

// New returns them. programs has each one's program by the engine's name, env says where the owner's settings are, and
// state is the bridge's state folder.
func New(programs map[string]string, env []string, state string) agent.Engines {
	all := agent.Engines{
		Engine:  claude.Engine{Executable: programs["claude"], Env: env},
		Others:  []agent.Engine{codex.Engine{Executable: programs["codex"], Env: env, State: state}},
		Declare: func(choice agent.Choice) agent.Engine { return acp.Engine{Choice: choice, Env: env, State: state} },
	}
	for _, name := range acp.Presets() {
		all.Others = append(all.Others, all.Declare(agent.Choice{Name: name}))
	}
	return all
}
