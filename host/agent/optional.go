package agent

import "time"

// An Engine implements those of these interfaces that apply to it.

// Configured is an Engine whose login or provider may be set in the environment.
type Configured interface {
	// Variables names those that it needs of env, as patterns of path.Match.
	Variables(env []string) []string
}

// Portable is an Engine whose sessions can be resumed on another computer, once their files are in its folder there.
type Portable interface {
	// Stored returns that folder, and the slash-separated names in it of the files and folders that hold these
	// sessions. Such a file only ever grows.
	Stored(sessions []string) (dir string, names []string)
}

// Pruned is an Engine that keeps its sessions in the bridge's state folder.
type Pruned interface {
	// Prune removes those that have had no turn since a time.
	Prune(before time.Time) error
}
