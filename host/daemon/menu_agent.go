package daemon

import (
	"cmp"
	"slices"

	"bridge/host/agent"
	"bridge/host/chat/telegram"
)

// Telegram also refuses a menu with too much text, at a size that it does not state. These stay well below that.
const (
	maxAgentHelp = 50
	maxMenuText  = 4000
)

// withAgentCommands returns a menu with as many of the owner's own commands and skills as fit behind it.
func (d *Daemon) withAgentCommands(menu []telegram.Params) []telegram.Params {
	menu, size := slices.Clone(menu), 0
	for _, entry := range menu {
		size += len(entry["command"].(string)) + len(entry["description"].(string))
	}
	for _, command := range d.Engine.Commands(agent.Spec{Profile: agent.Chat, Dir: d.Config.Workspace, Home: d.Config.Home}) {
		help := []rune(cmp.Or(command.Description, command.Name))
		text := string(help[:min(len(help), maxAgentHelp)])
		taken := slices.ContainsFunc(menu, func(entry telegram.Params) bool { return entry["command"] == command.Word })
		if size += len(command.Word) + len(text); command.Word != "" && !taken && len(menu) < maxMenu && size <= maxMenuText {
			menu = append(menu, telegram.Params{"command": command.Word, "description": text})
		}
	}
	return menu
}
