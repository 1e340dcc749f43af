package access

import "slices"

// What the setting `share` can open to the other allowed users.
const (
	Workspace  = "workspace"
	Notes      = "notes"
	Projects   = "projects"
	Directives = "directives"
	Builds     = "builds"
	Sessions   = "sessions"
	Extensions = "extensions"
)

// Shareable lists every value that the setting `share` may hold.
var Shareable = []string{Workspace, Notes, Projects, Directives, Builds, Sessions, Extensions}

// May reports whether user may reach something of the owner's.
func (l *List) May(user int64, what string) bool {
	return l.IsOwner(user) || l.Has(user) && slices.Contains(l.share(), what)
}
