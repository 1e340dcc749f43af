// Package access decides whom the bot obeys.
package access

import (
	"slices"
	"sync/atomic"

	"bridge/host/config"
)

// List is the current owner and allowed ids. It is safe for concurrent use.
type List struct {
	current atomic.Pointer[ids]
	share   func() []string
}

type ids struct {
	owner, home int64
	others      []int64
}

// New returns the list that cfg describes. share says what is shared at the moment.
func New(cfg *config.Config, share func() []string) *List {
	list := &List{share: share}
	list.Replace(cfg)
	return list
}

// Replace takes the ids from a newer configuration.
func (l *List) Replace(cfg *config.Config) {
	l.current.Store(&ids{owner: cfg.OwnerID, home: cfg.ChatID, others: cfg.Allowed})
}

// Home is the chat where the owner is reached.
func (l *List) Home() int64 { return l.current.Load().home }

// Owner is the owner's user id, and so that of their private chat.
func (l *List) Owner() int64 { return l.current.Load().owner }

// IsOwner reports whether user is the owner.
func (l *List) IsOwner(user int64) bool { return user != 0 && user == l.current.Load().owner }

// Has reports whether a chat or user is allowed. A private chat has its user's id.
func (l *List) Has(id int64) bool {
	ids := l.current.Load()
	return id != 0 && (id == ids.owner || id == ids.home || slices.Contains(ids.others, id))
}

// Allows reports whether user may speak in chat: both must be allowed.
func (l *List) Allows(chat, user int64) bool { return l.Has(chat) && l.Has(user) }

// All returns every allowed id once.
func (l *List) All() []int64 {
	ids := l.current.Load()
	all := append([]int64{ids.owner, ids.home}, ids.others...)
	slices.Sort(all)
	return slices.Compact(all)
}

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

// Unshared lists the files and folders that are closed to another user, for whom may says what is shared. The folder of
// all users is among them, though it holds that user's own.
func Unshared(cfg *config.Config, may func(what string) bool) []string {
	closed := []string{cfg.Users()}
	owners := map[string][]string{
		Workspace: {cfg.Workspace}, Notes: {cfg.NotesDir}, Projects: cfg.ProjectRoots, Directives: {cfg.Directives}, Builds: {cfg.Worktrees()},
	}
	for _, what := range Shareable {
		if !may(what) {
			closed = append(closed, owners[what]...)
		}
	}
	return closed
}
