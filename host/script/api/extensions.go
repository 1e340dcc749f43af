package api

import (
	"bridge/host/agent"
	"bridge/host/chat/access"
)

func agentCommands(c call, a struct {
	Dir string `json:"dir,omitempty" at:"folder" doc:"The project's folder."`
	engineArg
}) (_ []agent.Command, err error) {
	all := []agent.Command{}
	if !c.Job.May(access.Extensions) {
		return all, nil
	}
	spec := agent.Spec{Engine: a.Engine, Profile: agent.Chat, Dir: c.Config.Workspace, Home: c.Config.Home}
	if a.Dir != "" && c.Job.May(access.Projects) {
		if spec.Dir, err = c.openPath(a.Dir); err != nil {
			return nil, err
		}
		spec.Profile = agent.Project
	}
	return append(all, c.Engine.Commands(spec)...), nil
}
