package agent

// An Engine implements those of these interfaces that apply to it.

// Configured is an Engine whose login or provider may be set in the environment.
type Configured interface {
	// Variables names those that it needs of env, as patterns of path.Match in capitals.
	Variables(env []string) []string
}
