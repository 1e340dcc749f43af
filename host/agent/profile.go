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

	Reads      bool  // its working folder. It can always read its attachments.
	Notes      bool  // it reads the notes folder
	Edits      Leave // in its working folder
	EditsOther Leave // anywhere else; at most Asked
	Asks       bool  // it may ask for the shell, the web and other files. Otherwise they are refused.
	AllShell   bool  // one button may grant it every command
	Plans      bool  // it may put a plan to the owner
	Repository bool  // its folder is a project, whose instructions for agents it gets
	Extensions bool  // it has the owner's own instructions and skills

	Calls []string // the `bridge` commands that run unasked
	Files bool     // it files one capture: `note` completes that note, and can write no other
}

// The profiles.
var (
	Chat = Profile{
		Name: "chat", Reads: true, Notes: true, Edits: Asked, EditsOther: Asked, Asks: true, Plans: true, Extensions: true,
		Calls: []string{"poll", "media", "directives", "send", "note", "remind", "find", "remember"},
	}
	Project = Profile{Name: "project", Reads: true, Asks: true, Repository: true, Calls: []string{"poll", "media", "directives", "send", "remember"}}
	Build   = Profile{Name: "build", Reads: true, Edits: Free, Asks: true, AllShell: true, Repository: true, Calls: Project.Calls}
	Capture = Profile{Name: "capture", Calls: []string{"poll", "media", "note"}, Files: true}

	Profiles = map[string]Profile{Chat.Name: Chat, Project.Name: Project, Build.Name: Build, Capture.Name: Capture}
)

// Has reports whether a run with this profile may use a `bridge` command. One that Asks may use any, since the owner
// approves the shell command that holds it.
func (p Profile) Has(call string) bool { return p.Asks || slices.Contains(p.Calls, call) }
