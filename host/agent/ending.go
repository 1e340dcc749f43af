package agent

import "github.com/tidwall/gjson"

// Ending is the part of a call's result which says that the agent has nothing left to do. The call has given the turn's
// answer, so an engine that cannot end a turn there only spends one more request.
type Ending struct {
	EndsTurn bool `json:"ends_turn,omitempty"`
}

// EndsTurn reports whether a call's result has that Ending.
func EndsTurn(result string) bool { return gjson.Get(result, "ends_turn").Bool() }
