package api

import (
	"bridge/host/agent"
	"bridge/host/script"
	"bridge/host/sys/fault"
)

type terminalArg struct {
	ID string `json:"id" doc:"The terminal's id."`
}

var errOwnersTerminal = fault.New("owner_only", "terminals are the owner's alone")

var terminalModule = module("terminal",
	"People and agents at this computer's keyboard. For another user no terminal is listed, and the code is owner_only.",
	script.DeclareClass[agent.Terminal]("Terminal", "An agent's session that someone has open on the computer."),
	declare("unanswered", script.Effect, "Counts the messages that `bridge poll` took and that wait for a reply.\n\n"+
		"Returns the number.",
		func(c call, _ none) (int, error) { return len(c.Sessions.Unanswered()), nil }),
	declare("list", script.Effect, "Lists the live terminals, which need no hook for that.\n\nReturns them, oldest first.",
		func(c call, _ none) ([]agent.Terminal, error) {
			if !c.Job.ByOwner() {
				return []agent.Terminal{}, nil
			}
			return c.Sessions.Terminals(), nil
		}),
	declare("last_answer", script.Effect, "Reads the latest text of a terminal's agent, also after it has closed.\n\n"+
		"Returns it, which may be empty.",
		func(c call, a terminalArg) (string, error) {
			if !c.Job.ByOwner() {
				return "", errOwnersTerminal
			}
			return c.Engine.LastAnswer(a.ID), nil
		}),
	declare("tell", script.Effect, "Leaves a note that the hooks add to the next prompt typed in a terminal.\n\n"+
		"Of all its notes, the prompt gets the latest 10 KB.",
		func(c call, a struct {
			terminalArg
			Text string `json:"text" doc:"What its agent is told."`
		}) (none, error) {
			if !c.Job.ByOwner() {
				return none{}, errOwnersTerminal
			}
			return none{}, c.Sessions.Tray.Note(a.ID, c.Job.ID, a.Text)
		}).AtMost(maxMessages),
)
