package agent

// Start is the kind and the action of a Request to start hooks and MCP servers, which run outside the sandbox. Each line
// of its Grant names a file of settings, with a digest of what that starts.
const Start = "start"

// Skip is the action of the grant that remembers a refusal to Start.
const Skip = "skip"

// The kinds of Request that are an MCP server's. Tool is the server's name, and Detail may be a page to open.
const (
	Form  = "form"  // Subject is its message, and Questions are its fields
	Login = "login" // the address on which that page ends is the answer, under the key Login
)

// Early reports whether a request comes before the agent has had any message of the turn.
func (r Request) Early() bool { return r.Kind == Start || r.Kind == Login }

// Command is one of the owner's or a project's own commands or skills.
type Command struct {
	Name        string `json:"name" doc:"What the agent's terminal calls it, without the slash."`
	Word        string `json:"word" doc:"What a chat calls it: up to 32 small letters, digits and underscores. It may be empty."`
	Description string `json:"description" doc:"What it does, in one line."`
}

// Invocation is a use of a Command.
type Invocation struct {
	Name      string `json:"name" doc:"The command's name."`
	Arguments string `json:"arguments,omitempty" doc:"The text after it, which no shell gets."`
}

// Server is the state of an MCP server.
type Server struct {
	Name   string `json:"name" doc:"Its name, or that of a file which cannot be read."`
	State  string `json:"state" enum:"ready,starting,login,failed,off" doc:"How it is. With login it needs one, and off means that it was not allowed to start."`
	Detail string `json:"detail,omitempty" doc:"Why it failed."`
}
