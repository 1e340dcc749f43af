package agent

import "time"

// The states of a Terminal.
const (
	Idle    = "idle"
	Busy    = "busy"
	Waiting = "waiting"
)

// Terminal is a live session that a person has open on this computer.
type Terminal struct {
	ID       string    `json:"id" doc:"The agent's session id."`
	Name     string    `json:"name" doc:"The name that it was given, or else its folder's. A suffix tells it from others of that name."`
	Dir      string    `json:"dir" at:"folder" doc:"Its folder."`
	State    string    `json:"state" enum:"idle,busy,waiting" doc:"waiting means that it shows a prompt, such as for permission."`
	Since    time.Time `json:"since" doc:"When it came into that state."`
	Started  time.Time `json:"started" doc:"When it was opened."`
	Prompted time.Time `json:"prompted,omitempty,omitzero" doc:"When a person last typed a prompt there."`
	Aliases  []string  `json:"aliases,omitempty" doc:"All the names that may mean it, in lower case."`
}

// EndedTurn is a turn that has just ended in a terminal.
type EndedTurn struct {
	Text       string  `json:"text" doc:"Its last text, or the error."`
	Failed     bool    `json:"failed,omitempty" doc:"It ended in an error."`
	Seconds    float64 `json:"seconds" doc:"How long it ran."`
	Background bool    `json:"background,omitempty" doc:"It reports on background work, all of which has now ended."`
}
