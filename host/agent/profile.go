package agent

import "slices"

// Leave is permission to do something: never, once the owner has allowed it, or freely.
type Leave int

// The kinds of leave.
const (
	Never Leave = iota
	Asked       // on the owner's button
	Free
)

// Profile is what an agent may do. Each engine translates it, or refuses it. Its zero value allows nothing.
type Profile struct {
	Name string

	Reads      bool  // its working folder and attachments. With neither this nor Asks, its calls are its only tools.
	Notes      bool  // it reads the notes folder
	Projects   bool  // it reads the projects
	Edits      Leave // in its working folder
	EditsOther Leave // anywhere else; at most Asked
	Asks       bool  // it may ask for the shell, the web and other files. Otherwise they are refused.
	Trusted    bool  // it searches the web, and runs commands in the sandbox, unasked
	Repository bool  // its folder is a project, whose instructions for agents it gets
	Extensions bool  // it has the owner's instructions, and their and the project's skills, subagents, MCP servers and hooks

	Calls []string // our calls that need no button
	Files bool     // it files one capture: all that `poll` names fits its context, and `note` completes that note and no other
}

// The profiles.
var (
	Chat = Profile{
		Name: "chat", Reads: true, Notes: true, Projects: true, Edits: Free, EditsOther: Asked, Asks: true, Trusted: true, Extensions: true,
		Calls: slices.Concat(Project.Calls, []string{"note", "remind", "find"}),
	}
	Project = Profile{
		Name: "project", Reads: true, Asks: true, Trusted: true, Repository: true, Extensions: true,
		Calls: []string{"poll", "media", "directives", "send", "notify", "remember"},
	}
	Work    = Project.editing("work", Asked)
	Build   = Project.editing("build", Never)
	Capture = Profile{Name: "capture", Calls: []string{"poll", "note"}, Files: true}

	Profiles = map[string]Profile{Chat.Name: Chat, Project.Name: Project, Work.Name: Work, Build.Name: Build, Capture.Name: Capture}
)

func (p Profile) editing(name string, other Leave) Profile {
	p.Name, p.Edits, p.EditsOther = name, Free, other
	return p
}

// Rules are the owner's and the project's own limits. They give the leave for a command, a link, or an action on a file
// under the name that is given.
type Rules func(action, target string) Leave
