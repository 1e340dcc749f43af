package daemon

import (
	"cmp"
	"fmt"
	"slices"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/chat/access"
	"bridge/host/chat/telegram"
)

// Telegram also refuses a menu with too much text, at a size that it does not state. These stay well below that.
const (
	maxAgentHelp = 50
	maxMenuText  = 4000
)

// noteForMenu follows each run. Its chat's menu gets the commands of its conversation's project, and the owner's own may
// have changed, which nothing watches for.
func (d *Daemon) noteForMenu(run runs.Info) {
	if run.Profile == agent.Chat.Name {
		d.menuProjects.Delete(run.Chat)
	} else if run.Build == 0 && agent.Profiles[run.Profile].Repository {
		if talk := d.Runs.Conversation(run.Lane, runs.Limits{}); talk != nil {
			d.menuProjects.Store(run.Chat, talk.Dir)
		}
	}
	d.menuDue.Send()
}

// withAgentCommands returns a chat's menu with as many of the owner's and its project's commands and skills as fit behind it.
func (d *Daemon) withAgentCommands(menu []telegram.Params, chat int64) []telegram.Params {
	spec := agent.Spec{Profile: agent.Chat, Dir: d.Config.Workspace, Home: d.Config.Home}
	if dir, ok := d.menuProjects.Load(chat); ok && d.Access.May(chat, access.Projects) {
		spec.Profile, spec.Dir = agent.Project, dir.(string)
	}
	menu, size := slices.Clone(menu), 0
	for _, entry := range menu {
		size += len(entry["command"].(string)) + len(entry["description"].(string))
	}
	for _, command := range d.Engine.Commands(spec) {
		text := fmt.Sprintf("%.*s", maxAgentHelp, cmp.Or(command.Description, command.Name))
		taken := slices.ContainsFunc(menu, func(entry telegram.Params) bool { return entry["command"] == command.Word })
		if size += len(command.Word) + len(text); command.Word != "" && !taken && len(menu) < maxMenu && size <= maxMenuText {
			menu = append(menu, telegram.Params{"command": command.Word, "description": text})
		}
	}
	return menu
}
