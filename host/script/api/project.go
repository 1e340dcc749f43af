package api

import (
	"bridge/host/agent"
	"bridge/host/agent/project"
	"bridge/host/script"
)

var projectModule = module("project",
	"The folders directly under BRIDGE_PROJECT_ROOTS and the repositories directly in those, as they are now. Without that setting the code is no_roots.",
	script.DeclareClass[project.Project]("Project", "One folder under a root."),
	script.DeclareClass[project.Match]("ProjectMatch", "What a name stands for."),
	script.DeclareClass[agent.Resumable]("ProjectSession", "An agent's session that can be resumed."),
	declare("list", script.Effect, "Lists the projects.\n\nReturns them sorted by name.",
		func(c call, _ none) ([]project.Project, error) {
			return project.List(c.Config.ProjectRoots, c.otherProjects(true)...)
		}),
	declare("resolve", script.Effect, "Looks a name up: whole, then as a prefix, then as a part, ignoring case.\n\n"+
		"Returns what it stands for.",
		func(c call, a struct {
			Name string `json:"name" doc:"The name as it was typed."`
		}) (project.Match, error) {
			return findProject(c, func(others ...project.Project) (project.Match, error) {
				return project.Resolve(c.Config.ProjectRoots, a.Name, others...)
			})
		}),
	declare("split", script.Effect, "Finds the project that a text starts with, whose name may have spaces.\n\n"+
		"Returns what the name stands for, and the text after it.", splitProject),
	declare("sessions", script.Effect, "Lists the agent's sessions that were started in a folder.\n\n"+
		"Returns them, latest first.", projectSessions),
)

type projectSplit struct {
	Match project.Match `json:"match" doc:"What the name stands for."`
	Rest  string        `json:"rest" doc:"The text after the name."`
}

func splitProject(c call, a oneText) (split projectSplit, err error) {
	split.Match, err = findProject(c, func(others ...project.Project) (match project.Match, err error) {
		match, split.Rest, err = project.Split(c.Config.ProjectRoots, a.Text, others...)
		return match, err
	})
	return split, err
}

func projectSessions(c call, a struct {
	Dir   string `json:"dir" at:"folder" doc:"The folder."`
	Limit int    `json:"limit" doc:"How many to list at most, up to 500."`
}) ([]agent.Resumable, error) {
	dir, err := c.openPath(a.Dir)
	if err != nil {
		return nil, err
	}
	return c.Engine.Resumable(dir, min(max(a.Limit, 1), 500))
}
